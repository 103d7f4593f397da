/* half.c - the common f16 and bf16 instructions, done in f32 on both halves of each word.
 *
 * An f32 has more than twice their digits, so rounding a sum or a product twice gives the same as
 * rounding it once.
 */
#include "cpu/ops/vector/strip.h"

#include "cpu/ops/formats.h"

struct pair {
	float_strip low, high;
};

INLINE struct pair widened(const uint32_t *words, enum type type)
{
	strip s = strip_load(words);
	struct pair pair = { (float_strip)(s << 16), (float_strip)(s & 0xffff0000) };
	if (type == TYPE_F16)
		strip_from_halves(s, &pair.low, &pair.high);
	return pair;
}

INLINE strip choose(strip truth, strip yes, strip no)
{
	return (truth & yes) | (~truth & no);
}

/* In the high half of each word. */
INLINE strip rounded_to_bfloat(float_strip value)
{
	strip bits = (strip)value;
	return choose(strip_unordered(value, value), (strip){ 0 } + 0x7fff0000,
		      bits + 0x7fff + (bits >> 16 & 1));
}

INLINE strip narrowed(float_strip low, float_strip high, enum type type)
{
	return type == TYPE_F16
		       ? strip_to_halves(low, high)
		       : rounded_to_bfloat(low) >> 16 | (rounded_to_bfloat(high) & 0xffff0000);
}

INLINE float_strip magnitude(float_strip value)
{
	return (float_strip)((strip)value & 0x7fffffff);
}

/* A NaN loses against a number, and -0 is less than +0. */
INLINE float_strip extreme(float_strip a, float_strip b, bool wants_larger)
{
	strip tie = wants_larger ? (strip)a & (strip)b : (strip)a | (strip)b;
	strip a_wins = (strip)(wants_larger ? a > b : a < b) | strip_unordered(b, b);
	return (float_strip)choose((strip)(a == b), tie, choose(a_wins, (strip)a, (strip)b));
}

/* a * b + c, where an inexact sum gets an odd last bit. That keeps it off the ties of the narrow
 * format. The product is exact unless it leaves the range of f32, as only one of bf16 can. */
INLINE float_strip fused(float_strip a, float_strip b, float_strip c, enum type type)
{
	float_strip product = a * b, sum = product + c, part = sum - product;
	float_strip error = (product - (sum - part)) + (c - part);
	strip is_moved = (strip)(magnitude(error) > 0) & (((strip)sum & 1) - 1);
	sum = (float_strip)((strip)sum +
			    (is_moved & (1 - (((strip)sum ^ (strip)error) >> 31 << 1))));
	strip is_out_of_range = (strip)(magnitude(product) > 0x1p126f) |
				(strip)(magnitude(c) > 0x1p126f) |
				(strip)((magnitude(product) < 0x1p-100f) & (a != 0) & (b != 0));
	if (type == TYPE_F16 || LIKELY(!strip_any(is_out_of_range)))
		return sum;
	_Pragma("GCC unroll 1") for (unsigned i = 0; i < STRIP; i++) sum[i] = as_float(
		(uint32_t)format_write(TYPE_BF16, sum_for_narrowing((double)a[i] * b[i], c[i]),
				       ROUND_NEAREST, 0)
		<< 16);
	return sum;
}

#define EVERY_STRIP(i) _Pragma("GCC unroll 1") for (unsigned i = 0; (i) < LANES; (i) += STRIP)

#define HALF_ROW(name, element, syntax, signature, function)                                       \
	WARPWIDE(name, FLOAT, syntax, signature, .flags = ROW_PURE)                                \
	{                                                                                          \
		uint32_t *d = OPERAND(0);                                                          \
		const uint32_t *as = OPERAND(1), *bs = OPERAND(2), *cs = OPERAND(3);               \
		EVERY_STRIP (i) {                                                                  \
			struct pair a = widened(as + i, element), b = widened(bs + i, element),    \
				    c = widened(cs + i, element);                                  \
			strip_store(d + i,                                                         \
				    narrowed(function(a.low, b.low, c.low, element),               \
					     function(a.high, b.high, c.high, element), element)); \
		}                                                                                  \
	}                                                                                          \
	struct requires_semicolon

/* Rows whose elements are `expression` of a, b and c. */
#define HALVES(name, syntax, signature, expression)                                                \
	INLINE float_strip name##_of(UNUSED float_strip a, UNUSED float_strip b,                   \
				     UNUSED float_strip c, UNUSED enum type type)                  \
	{                                                                                          \
		return expression;                                                                 \
	}                                                                                          \
	HALF_ROW(name##_f16, TYPE_F16, syntax " f16|f16x2", signature, name##_of);                 \
	HALF_ROW(name##_bf16, TYPE_BF16, syntax " bf16|bf16x2", signature, name##_of)

HALVES(add, "add rn?", "d0 s0 s0", a + b);
HALVES(sub, "sub rn?", "d0 s0 s0", a - b);
HALVES(mul, "mul rn?", "d0 s0 s0", (a * b));
HALVES(fma, "fma rn", "d0 s0 s0 s0", fused(a, b, c, type));
HALVES(neg, "neg", "d0 s0", -a);
HALVES(abs, "abs", "d0 s0", magnitude(a));
HALVES(min, "min", "d0 s0 s0", extreme(a, b, false));
HALVES(max, "max", "d0 s0 s0", extreme(a, b, true));

WARPWIDE(setp_f16, FLOAT, "setp FCMP f16|bf16", "dp s0 s0", .flags = ROW_PURE)
{
	_Alignas(64) uint32_t sides[2][LANES];
	for (unsigned side = 0; side < 2; side++)
		EVERY_STRIP (i)
			strip_store(sides[side] + i,
				    (strip)widened(OPERAND(1 + side) + i, ins->form.type[0]).low);
	*OPERAND(0) = compare_floats(ins->form.relation, sides[0], sides[1]);
}

WARPWIDE(cvt_f32_f16, OTHER, "cvt f32 f16", "d0 s1", .flags = ROW_PURE)
{
	uint32_t *d = OPERAND(0);
	const uint32_t *a = OPERAND(1);
	strip nans = { 0 };
	FOR_UNROLLED (unsigned i = 0; i < LANES; i += STRIP) {
		float_strip value = widened(a + i, TYPE_F16).low;
		strip_store(d + i, (strip)value);
		nans |= strip_unordered(value, value);
	}
	if (UNLIKELY(strip_any(nans)))
		replace_nans(d);
}

/* The last source goes to the low half. */
INLINE void narrow_sources(struct warp *warp, const struct instruction *ins, unsigned count)
{
	uint32_t *d = OPERAND(0);
	const uint32_t *high = OPERAND(1), *low = OPERAND(count);
	FOR_UNROLLED (unsigned i = 0; i < LANES; i += STRIP)
		strip_store(d + i, strip_to_halves((float_strip)strip_load(low + i),
						   count == 2 ? (float_strip)strip_load(high + i)
							      : (float_strip){ 0 }));
}

WARPWIDE(cvt_f16_f32, OTHER, "cvt rn f16 f32", "d0 s1", .flags = ROW_PURE)
{
	narrow_sources(warp, ins, 1);
}

WARPWIDE(cvt_f16x2_f32, OTHER, "cvt rn f16x2 f32", "d0 s1 s1", .flags = ROW_PURE)
{
	narrow_sources(warp, ins, 2);
}
