/* integer.c - integer arithmetic in all its forms, one lane at a time. */
#include "cpu/ops/row.h"

typedef __int128 wide;

static wide value_of(enum type type, uint64_t extended)
{
	return type_is_signed(type) ? (wide)(int64_t)extended : (wide)extended;
}

static uint64_t saturated_s32(wide value)
{
	return (uint64_t)(value < INT32_MIN ? INT32_MIN : value > INT32_MAX ? INT32_MAX : value);
}

static uint64_t product(const struct lane *x)
{
	unsigned __int128 whole = (unsigned __int128)value_of(x->type, x->a) *
				  (unsigned __int128)value_of(x->type, x->b);
	return (uint64_t)(HAS(x->ins, hi) ? whole >> type_bits(x->type) : whole);
}

static uint64_t product_24(const struct lane *x)
{
	uint64_t whole = extend(x->a, 24, type_is_signed(x->type)) *
			 extend(x->b, 24, type_is_signed(x->type));
	return type_extend(x->type, HAS(x->ins, hi) ? whole >> 16 : whole);
}

SCALAR(add_sat, INTEGER, "add sat s32", "d0 s0 s0")
{
	return saturated_s32((int64_t)(x->a + x->b));
}
SCALAR(sub_sat, INTEGER, "sub sat s32", "d0 s0 s0")
{
	return saturated_s32((int64_t)(x->a - x->b));
}
SCALAR(add_pair, INTEGER, "add u16x2|s16x2", "d0 s0 s0")
{
	return ((x->a + x->b) & 0xffff) | ((x->a >> 16) + (x->b >> 16)) << 16;
}
SCALAR(neg_64, INTEGER, "neg s64", "d0 s0")
{
	return -x->a;
}
SCALAR(abs_int, INTEGER, "abs SINT", "d0 s0")
{
	return (int64_t)x->a < 0 ? -x->a : x->a;
}
SCALAR(mul_hi, INTEGER, "mul hi s16|u16|s64|u64", "d0 s0 s0")
{
	return product(x);
}
SCALAR(mul_wide_s16, INTEGER, "mul wide s16", "dx s0 s0")
{
	return product(x);
}
SCALAR(mad_int, INTEGER, "mad hi|lo INT", "d0 s0 s0 s0")
{
	return product(x) + x->c;
}
SCALAR(mad_wide, INTEGER, "mad wide s16|u16", "dx s0 s0 sx")
{
	return product(x) + x->c;
}
SCALAR(mad_sat, INTEGER, "mad hi sat s32", "d0 s0 s0 s0")
{
	return saturated_s32((int64_t)(product(x) + x->c));
}
SCALAR(mul24, INTEGER, "mul24 hi|lo s32|u32", "d0 s0 s0")
{
	return product_24(x);
}
SCALAR(mad24, INTEGER, "mad24 hi|lo s32|u32", "d0 s0 s0 s0")
{
	return product_24(x) + x->c;
}
SCALAR(mad24_sat, INTEGER, "mad24 hi sat s32", "d0 s0 s0 s0")
{
	return saturated_s32((int64_t)(product_24(x) + x->c));
}

SCALAR(sad, INTEGER, "sad INT", "d0 s0 s0 s0")
{
	return x->c +
	       (value_of(x->type, x->a) < value_of(x->type, x->b) ? x->b - x->a : x->a - x->b);
}

/* PTX leaves division by zero to the machine. Here it gives all ones. */
SCALAR(div_int, INTEGER, "div INT", "d0 s0 s0")
{
	if (!x->b)
		return UINT64_MAX;
	if (!type_is_signed(x->type))
		return x->a / x->b;
	return x->b == UINT64_MAX ? -x->a : (uint64_t)((int64_t)x->a / (int64_t)x->b);
}

SCALAR(rem_int, INTEGER, "rem INT", "d0 s0 s0")
{
	return x->b ? x->a - div_int(x) * x->b : UINT64_MAX;
}

static uint64_t extreme(const struct lane *x, bool wants_larger)
{
	enum type element = type_info[x->type].element;
	uint64_t result = 0;
	for (unsigned at = 0; at < type_bits(x->type); at += type_bits(element)) {
		wide a = value_of(element, type_extend(element, x->a >> at)),
		     b = value_of(element, type_extend(element, x->b >> at));
		wide chosen = (a > b) == wants_larger ? a : b;
		result |= (HAS(x->ins, relu) && chosen < 0
				   ? 0
				   : (uint64_t)chosen & low_bits(type_bits(element)))
			  << at;
	}
	return result;
}

SCALAR(min_int, INTEGER, "min relu? INT|u16x2|s16x2", "d0 s0 s0")
{
	return extreme(x, false);
}
SCALAR(max_int, INTEGER, "max relu? INT|u16x2|s16x2", "d0 s0 s0")
{
	return extreme(x, true);
}

/* a + b + carry, leaving the new carry as the second result. A subtraction adds ~b, so after one
 * the flag means "no borrow", where the manual says "borrow". ptxas 13.0 turns `sub.cc; addc` into
 * `IADD3 RZ, P0, a, -b; IADD3.X d, c, RZ, P0`, and never inverts P0. */
static uint64_t carrying(struct lane *x, uint64_t a, uint64_t b, uint64_t carry)
{
	uint64_t mask = low_bits(type_bits(x->type));
	wide total = (wide)(a & mask) + (b & mask) + carry;
	x->second = (uint64_t)(total >> type_bits(x->type));
	return (uint64_t)total;
}

#define CARRY_TYPES " u32|s32|u64|s64"
SCALAR(add_cc, INTEGER, "add cc" CARRY_TYPES, "d0 k s0 s0")
{
	return carrying(x, x->a, x->b, 0);
}
SCALAR(addc, INTEGER, "addc" CARRY_TYPES, "d0 s0 s0 K")
{
	return x->a + x->b + x->c;
}
SCALAR(addc_cc, INTEGER, "addc cc" CARRY_TYPES, "d0 k s0 s0 K")
{
	return carrying(x, x->a, x->b, x->c);
}
SCALAR(sub_cc, INTEGER, "sub cc" CARRY_TYPES, "d0 k s0 s0")
{
	return carrying(x, x->a, ~x->b, 1);
}
SCALAR(subc, INTEGER, "subc" CARRY_TYPES, "d0 s0 s0 K")
{
	return x->a + ~x->b + x->c;
}
SCALAR(subc_cc, INTEGER, "subc cc" CARRY_TYPES, "d0 k s0 s0 K")
{
	return carrying(x, x->a, ~x->b, x->c);
}
SCALAR(mad_cc, INTEGER, "mad hi|lo cc" CARRY_TYPES, "d0 k s0 s0 s0")
{
	return carrying(x, product(x), x->c, 0);
}
SCALAR(madc, INTEGER, "madc hi|lo" CARRY_TYPES, "d0 s0 s0 s0 K")
{
	return product(x) + x->c + x->e;
}
SCALAR(madc_cc, INTEGER, "madc hi|lo cc" CARRY_TYPES, "d0 k s0 s0 s0 K")
{
	return carrying(x, product(x), x->c, x->e);
}

/* c, plus the products of a's halves with two bytes of b. */
SCALAR(dp2a, INTEGER, "dp2a lo|hi u32|s32 u32|s32", "dw sw sw sw")
{
	uint64_t sum = x->c, b = HAS(x->ins, hi) ? x->b >> 16 : x->b;
	for (unsigned i = 0; i < 2; i++)
		sum += extend(x->a >> 16 * i, 16, type_is_signed(x->type)) *
		       extend(b >> 8 * i, 8, type_is_signed(x->ins->form.type[1]));
	return sum;
}
