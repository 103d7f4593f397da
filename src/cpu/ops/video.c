/* video.c - arithmetic on the bytes or halves of a register, behind CUDA's __v* functions.
 *
 * The scalar forms follow the manual. ptxas 13.0 emulates them in 32 bits on sm_90, and differs
 * from it where a value outside 0 to 2^31 goes on to .min, .max, a narrow .sat or a vmad.
 */
#include "cpu/ops/video.h"
#include "cpu/ops/row.h"

typedef int64_t part_fn(const struct instruction *ins, int64_t a, int64_t b);

enum { D, A, B, C };

static unsigned selector_of(const struct lane *x, unsigned operand)
{
	return x->e >> operand * SELECTOR_BITS & low_bits(SELECTOR_BITS);
}

static unsigned digit_count(unsigned selector)
{
	return selector >> SELECTOR_COUNT_PLACE & 7;
}

static unsigned digit(unsigned selector, unsigned i)
{
	return selector >> i * SELECTOR_DIGIT_BITS & 7;
}

/* vset names only its sources' types, and gives an unsigned result. */
static bool is_signed(const struct lane *x, unsigned operand)
{
	const enum type *types = x->ins->form.type;
	return types[2] ? type_is_signed(types[operand])
			: operand != D && type_is_signed(types[operand - 1]);
}

static int64_t clamped(__int128 value, unsigned bits, bool has_sign)
{
	int64_t highest = (int64_t)low_bits(bits - has_sign), lowest = has_sign ? -highest - 1 : 0;
	return value < lowest ? lowest : value > highest ? highest : (int64_t)value;
}

/* Part i of a source. Its selector may take any part of b:a. */
static int64_t part_of(const struct lane *x, unsigned operand, unsigned i, unsigned bits)
{
	unsigned selector = selector_of(x, operand);
	unsigned at = selector ? digit(selector, i) * bits % 64 : (operand - A) * 32 + i * bits;
	return (int64_t)extend((x->b << 32 | x->a) >> at, bits, is_signed(x, operand));
}

static bool is_written(unsigned mask, unsigned i)
{
	for (unsigned k = 0; k < digit_count(mask); k++)
		if (digit(mask, k) == i)
			return true;
	return !mask;
}

/* The results of the parts that d names, put into c or, with .add, added to it. */
static uint64_t each_part(const struct lane *x, unsigned bits, part_fn *function)
{
	uint64_t merged = x->c, sum = x->c;
	for (unsigned i = 0; i < 32 / bits; i++) {
		if (!is_written(selector_of(x, D), i))
			continue;
		int64_t value = function(x->ins, part_of(x, A, i, bits), part_of(x, B, i, bits));
		value = HAS(x->ins, sat) ? clamped(value, bits, is_signed(x, D)) : value;
		merged ^= ((merged >> i * bits ^ (uint64_t)value) & low_bits(bits)) << i * bits;
		sum += (uint64_t)value;
	}
	return HAS(x->ins, add) ? sum : merged;
}

static unsigned scalar_bits(unsigned selector)
{
	return !selector ? 32 : selector & SELECTOR_HALVES ? 16 : 8;
}

static unsigned scalar_place(unsigned selector)
{
	return digit(selector, 0) * scalar_bits(selector) % 32;
}

static int64_t scalar_source(const struct lane *x, unsigned operand)
{
	unsigned selector = selector_of(x, operand);
	return (int64_t)extend((operand == A ? x->a : x->b) >> scalar_place(selector),
			       scalar_bits(selector), is_signed(x, operand));
}

static uint64_t one_part(const struct lane *x, part_fn *function)
{
	unsigned bits = scalar_bits(selector_of(x, D)), at = scalar_place(selector_of(x, D));
	int64_t value = function(x->ins, scalar_source(x, A), scalar_source(x, B)),
		c = (int64_t)extend(x->c, 32, is_signed(x, D));
	value = HAS(x->ins, sat) ? clamped(value, bits, is_signed(x, D)) : value;
	if (HAS(x->ins, add))
		return (uint64_t)(value + c);
	if (HAS(x->ins, min) || HAS(x->ins, max))
		return (uint64_t)((value < c) == HAS(x->ins, min) ? value : c);
	return x->c ^ ((x->c >> at ^ (uint64_t)value) & low_bits(bits)) << at;
}

#define OPERATION(name, expression)                                                                \
	static int64_t name(const struct instruction *ins, int64_t a, int64_t b)                   \
	{                                                                                          \
		(void)ins;                                                                         \
		return expression;                                                                 \
	}
#define PACKED(name, modifiers)                                                                    \
	SCALAR(name##_halves, INTEGER, #name "2 u32|s32 u32|s32 " modifiers, "dw sw sw sw sl")     \
	{                                                                                          \
		return each_part(x, 16, name);                                                     \
	}                                                                                          \
	SCALAR(name##_bytes, INTEGER, #name "4 u32|s32 u32|s32 " modifiers, "dw sw sw sw sl")      \
	{                                                                                          \
		return each_part(x, 8, name);                                                      \
	}
#define SINGLE(name, modifiers)                                                                    \
	SCALAR(name##_single, INTEGER, #name " u32|s32 u32|s32 " modifiers " add|min|max?",        \
	       "dw sw sw sw? sl")                                                                  \
	{                                                                                          \
		return one_part(x, name);                                                          \
	}
#define ARITHMETIC(name, expression)                                                               \
	OPERATION(name, expression)                                                                \
	PACKED(name, "u32|s32 sat|add?")                                                           \
	SINGLE(name, "u32|s32 sat?")

static int64_t shift_of(const struct instruction *ins, int64_t amount)
{
	return HAS(ins, clamp) ? (amount < 32 ? amount : 32) : amount % 32;
}

static bool holds(const struct instruction *ins, int64_t a, int64_t b)
{
	return ins->form.relation & (a < b ? IS_LESS : a == b ? IS_EQUAL : IS_GREATER);
}

/* clang-format off */
ARITHMETIC(vadd, a + b)
ARITHMETIC(vsub, a - b)
ARITHMETIC(vabsdiff, a > b ? a - b : b - a)
ARITHMETIC(vmin, a < b ? a : b)
ARITHMETIC(vmax, a > b ? a : b)
OPERATION(vavrg, (a + b + (a + b >= 0)) >> 1)
PACKED(vavrg, "u32|s32 sat|add?")
OPERATION(vset, holds(ins, a, b))
PACKED(vset, "ICMP add?")
SINGLE(vset, "ICMP")
/* A result has 34 bits. */
OPERATION(vshl, (int64_t)extend((uint64_t)a << shift_of(ins, b), 34, true))
SINGLE(vshl, "u32 sat? clamp|wrap")
OPERATION(vshr, a >> shift_of(ins, b))
SINGLE(vshr, "u32 sat? clamp|wrap")
/* clang-format on */

/* The result has a sign if any source has one or is negated, whatever the first type says. */
static uint64_t multiply_add(const struct lane *x, unsigned plus_one, unsigned shift)
{
	bool negates_product = !(x->e & SELECTOR_MINUS(A)) != !(x->e & SELECTOR_MINUS(B)),
	     negates_c = x->e & SELECTOR_MINUS(C),
	     has_sign = is_signed(x, A) || is_signed(x, B) || negates_product || negates_c;
	__int128 product = (__int128)scalar_source(x, A) * scalar_source(x, B),
		 c = (int64_t)extend(x->c, 32, has_sign),
		 sum = ((negates_product ? -product : product) + (negates_c ? -c : c) + plus_one) >>
		       shift;
	return (uint64_t)(HAS(x->ins, sat) ? clamped(sum, 32, has_sign) : sum);
}

#define VMAD(name, modifiers, plus_one, shift)                                                     \
	SCALAR(name, INTEGER, "vmad u32|s32 u32|s32 u32|s32 sat?" modifiers, "dw sw sw sw sl")     \
	{                                                                                          \
		return multiply_add(x, plus_one, shift);                                           \
	}                                                                                          \
	struct requires_semicolon

VMAD(vmad, "", 0, 0);
VMAD(vmad_shr7, " shr7", 0, 7);
VMAD(vmad_shr15, " shr15", 0, 15);
VMAD(vmad_po, " po", 1, 0);
VMAD(vmad_po_shr7, " po shr7", 1, 7);
VMAD(vmad_po_shr15, " po shr15", 1, 15);
