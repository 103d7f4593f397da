/* video.c - arithmetic on the bytes or halves of a register, behind CUDA's __v* functions.
 *
 * Operands that select their own parts, such as %r1.b0, are not supported.
 */
#include "cpu/ops/row.h"

typedef int64_t part_fn(const struct instruction *ins, int64_t a, int64_t b);

static int64_t part_of(uint64_t word, unsigned at, unsigned bits, enum type type)
{
	return (int64_t)extend(word >> at, bits, type_is_signed(type));
}

/* The parts' results side by side or, with .add, added to c. */
static uint64_t each_part(const struct lane *x, unsigned bits, part_fn *function)
{
	const enum type *sources = x->ins->form.type + (x->ins->form.type[2] != TYPE_NONE);
	int64_t highest = (int64_t)low_bits(bits - type_is_signed(x->type)),
		lowest = type_is_signed(x->type) ? -highest - 1 : 0;
	uint64_t packed = 0, sum = x->c;
	for (unsigned at = 0; at < 32; at += bits) {
		int64_t value = function(x->ins, part_of(x->a, at, bits, sources[0]),
					 part_of(x->b, at, bits, sources[1]));
		if (HAS(x->ins, sat))
			value = value < lowest ? lowest : value > highest ? highest : value;
		packed |= ((uint64_t)value & low_bits(bits)) << at;
		sum += (uint64_t)value;
	}
	return HAS(x->ins, add) ? sum : packed;
}

#define VIDEO(name, modifiers, expression)                                                         \
	static int64_t name(const struct instruction *ins, int64_t a, int64_t b)                   \
	{                                                                                          \
		(void)ins;                                                                         \
		return expression;                                                                 \
	}                                                                                          \
	SCALAR(name##_halves, INTEGER, #name "2 u32|s32 u32|s32 " modifiers, "dw sw sw sw")        \
	{                                                                                          \
		return each_part(x, 16, name);                                                     \
	}                                                                                          \
	SCALAR(name##_bytes, INTEGER, #name "4 u32|s32 u32|s32 " modifiers, "dw sw sw sw")         \
	{                                                                                          \
		return each_part(x, 8, name);                                                      \
	}                                                                                          \
	struct requires_semicolon

#define ARITHMETIC "u32|s32 sat|add?"
VIDEO(vadd, ARITHMETIC, a + b);
VIDEO(vsub, ARITHMETIC, a - b);
VIDEO(vavrg, ARITHMETIC, (a + b + (a + b >= 0)) >> 1);
VIDEO(vabsdiff, ARITHMETIC, a > b ? a - b : b - a);
VIDEO(vmin, ARITHMETIC, a < b ? a : b);
VIDEO(vmax, ARITHMETIC, a > b ? a : b);
VIDEO(vset, "ICMP add?",
      (ins->form.relation & (a < b    ? IS_LESS
			     : a == b ? IS_EQUAL
				      : IS_GREATER)) != 0);
