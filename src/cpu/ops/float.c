/* float.c - floating-point instructions of every width that are done one lane at a time. */
#include "cpu/ops/formats.h"
#include "cpu/ops/row.h"

#include <math.h>

typedef double element_fn(const struct instruction *ins, double a, double b, double c);

/* Applies a function to the one or two elements of the sources, and rounds to nearest. */
static uint64_t each_element(const struct lane *x, element_fn *function)
{
	enum type element = type_info[x->type].element;
	bool flush = HAS(x->ins, ftz);
	uint64_t result = 0;
	for (unsigned at = 0; at < type_bits(x->type); at += type_bits(element)) {
		double value = function(x->ins, format_read(element, x->a >> at, flush),
					format_read(element, x->b >> at, flush),
					format_read(element, x->c >> at, flush));
		result |= format_write(element, value, ROUND_NEAREST, x->ins->form.modifiers) << at;
	}
	return result;
}

/* A row whose elements are `expression` of the doubles a, b and c. */
#define ELEMENTWISE(name, syntax, signature, expression)                                           \
	static double name##_element(const struct instruction *ins, double a, double b, double c)  \
	{                                                                                          \
		(void)ins, (void)a, (void)b, (void)c;                                              \
		return expression;                                                                 \
	}                                                                                          \
	SCALAR(name, FLOAT, syntax, signature)                                                     \
	{                                                                                          \
		return each_element(x, name##_element);                                            \
	}                                                                                          \
	struct requires_semicolon

static double extreme(const struct instruction *ins, double a, double b, bool wants_larger)
{
	if (HAS(ins, NaN) && (isnan(a) || isnan(b)))
		return NAN;
	double sign = !signbit(a) == !signbit(b) ? 1 : -1;
	if (HAS(ins, xorsign))
		a = fabs(a), b = fabs(b);
	bool a_is_larger = a == b ? !signbit(a) : a > b;
	/* Of two NaNs, ptxas 13.0's DSETP.MIN and SEL for an f64 give the second. */
	double chosen = !isnan(a) && (isnan(b) || a_is_larger == wants_larger) ? a : b;
	return HAS(ins, xorsign) ? copysign(chosen, sign) : chosen;
}

ELEMENTWISE(add_half, "add rn? ftz? sat? HALF", "d0 s0 s0", sum_for_narrowing(a, b));
ELEMENTWISE(sub_half, "sub rn? ftz? sat? HALF", "d0 s0 s0", sum_for_narrowing(a, -b));
ELEMENTWISE(mul_half, "mul rn? ftz? sat? HALF", "d0 s0 s0", (a * b));
ELEMENTWISE(fma_half, "fma rn ftz? sat|relu? HALF", "d0 s0 s0 s0", sum_for_narrowing((a * b), c));
ELEMENTWISE(neg_float, "neg ftz? HALF|f64", "d0 s0", -a);
ELEMENTWISE(abs_float, "abs ftz? HALF|f64", "d0 s0", fabs(a));
ELEMENTWISE(min_three, "min ftz? NaN? f32 {three}", "d0 s0 s0 s0",
	    extreme(ins, extreme(ins, a, b, false), c, false));
ELEMENTWISE(max_three, "max ftz? NaN? f32 {three}", "d0 s0 s0 s0",
	    extreme(ins, extreme(ins, a, b, true), c, true));
ELEMENTWISE(min_three_abs, "min ftz? NaN? abs f32 {three}", "d0 s0 s0 s0",
	    min_three_element(ins, fabs(a), fabs(b), fabs(c)));
ELEMENTWISE(max_three_abs, "max ftz? NaN? abs f32 {three}", "d0 s0 s0 s0",
	    max_three_element(ins, fabs(a), fabs(b), fabs(c)));
ELEMENTWISE(min_float, "min ftz? NaN? xorsign? abs? HALF|f32|f64", "d0 s0 s0",
	    extreme(ins, a, b, false));
ELEMENTWISE(max_float, "max ftz? NaN? xorsign? abs? HALF|f32|f64", "d0 s0 s0",
	    extreme(ins, a, b, true));
ELEMENTWISE(ex2_half, "ex2 approx ftz? HALF", "d0 s0", exp2(a));
ELEMENTWISE(hyperbolic_tangent, "tanh approx HALF", "d0 s0", tanh(a));

/* An f32 sum of which the first term comes from half precision. Its product is exact. */
static uint64_t mixed_sum(const struct lane *x, double factor, uint64_t addend, double sign)
{
	const struct form *form = &x->ins->form;
	double a = format_read(form->type[1], x->a, false) * factor,
	       c = sign * format_read(TYPE_F32, addend, false);
	/* Rounded down, terms that cancel give a negative zero. */
	double sum = a == -c && form->rounding == ROUND_DOWN ? -(-a - c) : sum_for_narrowing(a, c);
	return format_write(TYPE_F32, sum, form->rounding, form->modifiers);
}

SCALAR(add_mixed, FLOAT, "add RND? sat? f32 f16|bf16", "d0 s1 s0")
{
	return mixed_sum(x, 1, x->b, 1);
}
SCALAR(sub_mixed, FLOAT, "sub RND? sat? f32 f16|bf16", "d0 s1 s0")
{
	return mixed_sum(x, 1, x->b, -1);
}
SCALAR(fma_mixed, FLOAT, "fma RND sat? f32 f16|bf16", "d0 s1 s1 s0")
{
	return mixed_sum(x, format_read(x->ins->form.type[1], x->b, false), x->c, 1);
}

/* These two see and give only the upper word of a double: the start for Newton's method. */
static uint64_t upper_word_of(const struct lane *x, bool takes_root)
{
	const uint64_t upper = ~low_bits(32);
	double a = format_read(TYPE_F64, x->a & upper, true),
	       result = 1 / (takes_root ? sqrt(a) : a);
	return isnan(result) || isnan(format_read(TYPE_F64, x->a, false))
		       ? INT64_MAX & upper
		       : format_write(TYPE_F64, result, ROUND_NEAREST, MOD(ftz)) & upper;
}

SCALAR(rcp_approx_f64, FLOAT, "rcp approx ftz f64", "d0 s0")
{
	return upper_word_of(x, false);
}
SCALAR(rsqrt_approx_f64, FLOAT, "rsqrt approx ftz f64", "d0 s0")
{
	return upper_word_of(x, true);
}

/* The sign of a, on b. */
SCALAR(copy_sign, FLOAT, "copysign f32|f64", "d0 s0 s0")
{
	uint64_t magnitude = low_bits(type_bits(x->type) - 1);
	return (x->a & ~magnitude) | (x->b & magnitude);
}

/* PTX counts zero as normal. */
SCALAR(testp, FLOAT, "testp finite|infinite|number|notanumber|normal|subnormal f32|f64", "dp s0")
{
	const struct instruction *ins = x->ins;
	double a = format_read(x->type, x->a, false);
	bool is_subnormal = a != 0 && format_read(x->type, x->a, true) == 0;
	if (HAS(ins, number) || HAS(ins, notanumber))
		return isnan(a) ? HAS(ins, notanumber) : HAS(ins, number);
	if (HAS(ins, finite) || HAS(ins, infinite))
		return HAS(ins, finite) ? isfinite(a) != 0 : isinf(a) != 0;
	return HAS(ins, normal) ? isfinite(a) && !is_subnormal : is_subnormal;
}
