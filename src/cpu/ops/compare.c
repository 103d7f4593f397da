/* compare.c - comparisons in all their forms, one lane at a time. */
#include "cpu/ops/formats.h"
#include "cpu/ops/row.h"

static enum relation order_of(const struct instruction *ins, enum type type, uint64_t a, uint64_t b)
{
	if (type_is_float(type)) {
		double x = format_read(type, a, HAS(ins, ftz)),
		       y = format_read(type, b, HAS(ins, ftz));
		return x < y ? IS_LESS : x == y ? IS_EQUAL : x > y ? IS_GREATER : IS_UNORDERED;
	}
	return a == b                                                     ? IS_EQUAL
	       : (type_is_signed(type) ? (int64_t)a < (int64_t)b : a < b) ? IS_LESS
									  : IS_GREATER;
}

/* Compares the elements of a and b that start at bit `at`. */
static bool holds(const struct lane *x, enum type type, unsigned at)
{
	return x->ins->form.relation &
	       order_of(x->ins, type_info[type].element, x->a >> at, x->b >> at);
}

static bool combined(const struct lane *x, bool truth)
{
	return HAS(x->ins, and)   ? truth && x->c
	       : HAS(x->ins, or)  ? truth || x->c
	       : HAS(x->ins, xor) ? truth != x->c
				  : truth;
}

/* The second result is the opposite comparison or, for a pair, that of the upper elements. */
static uint64_t set_predicates(struct lane *x)
{
	x->second = combined(x, type_info[x->type].kind == KIND_PAIR ? holds(x, x->type, 16)
								     : !holds(x, x->type, 0));
	return combined(x, holds(x, x->type, 0));
}

/* True is 1.0 in a floating-point result and all ones in an integer. */
static uint64_t set_register(const struct lane *x)
{
	enum type source = x->ins->form.type[1];
	unsigned bits = type_info[source].kind == KIND_PAIR ? 16 : type_bits(x->type);
	uint64_t truth = type_is_float(x->type)
				 ? format_write(type_info[x->type].element, 1, ROUND_NEAREST, 0)
				 : low_bits(bits),
		 result = 0;
	for (unsigned at = 0; at < type_bits(x->type); at += bits)
		result |= (combined(x, holds(x, source, at)) ? truth : 0) << at;
	return result;
}

SCALAR(setp_int, INTEGER, "setp UCMP BOOL? BITS|INT {pair}?", "dp qp s0 s0 sp?")
{
	return set_predicates(x);
}
SCALAR(setp_float, FLOAT, "setp FCMP BOOL? ftz? HALF|f32|f64 {pair}?", "dp qp s0 s0 sp?")
{
	return set_predicates(x);
}
SCALAR(set_int, INTEGER, "set UCMP BOOL? u32|s32|f32|f16|bf16 BITS|INT", "d0 s1 s1 sp?")
{
	return set_register(x);
}
SCALAR(set_float, FLOAT, "set FCMP BOOL? ftz? u16|s16|u32|s32|f32|f16|bf16 FLOAT", "d0 s1 s1 sp?")
{
	return set_register(x);
}
SCALAR(set_pair, FLOAT, "set FCMP BOOL? ftz? u32|s32|f16x2|bf16x2 f16x2|bf16x2", "d0 s1 s1 sp?")
{
	return set_register(x);
}

SCALAR(slct, OTHER, "slct ftz? BITS|INT|f32|f64 s32|f32", "d0 s0 s0 s1")
{
	return order_of(x->ins, x->ins->form.type[1], x->c, 0) & (IS_EQUAL | IS_GREATER) ? x->a
											 : x->b;
}
