/* float.c - f32 and f64 arithmetic, and the common conversions.
 *
 * The processor's own IEEE operations do the rounding. An approximate instruction gives a result
 * that is at least as close as PTX demands, but not a GPU's very bits.
 */
#include "cpu/ops/vector/strip.h"

#include <fenv.h>
#include <math.h>

/* Data reaches the operation through memory, so the barriers keep it between two of these. */
INLINE void set_rounding(enum rounding rounding)
{
	__asm__ volatile("" ::: "memory");
#if WIDTH > 4
	static const unsigned modes[] = { _MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN,
					  _MM_ROUND_UP };
	_mm_setcsr(_MM_MASK_MASK | _MM_EXCEPT_MASK | modes[rounding]);
#else
	static const int modes[] = { FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD };
	fesetround(modes[rounding]);
#endif
	__asm__ volatile("" ::: "memory");
}

INLINE void start_rounding(const struct instruction *ins)
{
	if (ins->form.rounding && !ins->form.to_integral)
		set_rounding(ins->form.rounding);
}

INLINE void stop_rounding(const struct instruction *ins)
{
	if (ins->form.rounding && !ins->form.to_integral)
		set_rounding(ROUND_NEAREST);
}

/* What is kept of a subnormal number: with .ftz, its sign. */
INLINE uint32_t subnormal_mask(const struct instruction *ins)
{
	return HAS(ins, ftz) ? 0x80000000 : 0xffffffff;
}

INLINE uint32_t flushed(uint32_t bits, uint32_t mask)
{
	return bits & 0x7f800000 ? bits : bits & mask;
}

INLINE uint32_t saturated(uint32_t bits)
{
	return MIN_OF(bits, 0x3f800000u) & -(uint32_t)(as_float(bits) > 0);
}

static void saturate(uint32_t *d)
{
	EVERY_LANE (i)
		d[i] = saturated(d[i]);
}

INLINE bool has_least_normal(const uint32_t *d)
{
	uint32_t found = 0;
	EVERY_LANE (i)
		found |= d[i] << 1 == 0x01000000;
	return found;
}

#define FLOAT_SOURCES(at, mask)                                                                    \
	UNUSED const float a = as_float(flushed(as[at], mask)),                                    \
			   b = as_float(flushed(bs[at], mask)),                                    \
			   c = as_float(flushed(cs[at], mask))

/* Computes `expression` of the floats a, b and c, under .ftz, .sat and rounding, for the operands'
 * words from `at` on. A GPU flushes what is tiny once rounded to 24 bits, where the processor's
 * coarser rounding may reach the least normal number. `doubled` tells those apart: it is twice the
 * expression, or 1 for a row whose tiny results are exact or need not be. */
#define FLOAT_32_WORDS(name, expression, doubled)                                                  \
	INLINE void name##_lanes(struct warp *warp, const struct instruction *ins, uint32_t *d,    \
				 unsigned at, uint32_t mask)                                       \
	{                                                                                          \
		const uint32_t *as = OPERAND(1) + at, *bs = OPERAND(2) + at,                       \
			       *cs = OPERAND(3) + at;                                              \
		EVERY_LANE (i) {                                                                   \
			FLOAT_SOURCES(i, mask);                                                    \
			d[i] = flushed(float_bits(expression), mask);                              \
		}                                                                                  \
		if (has_nan(d))                                                                    \
			replace_nans(d);                                                           \
	}                                                                                          \
	static __attribute__((noinline)) void name##_modified(                                     \
		struct warp *warp, const struct instruction *ins, unsigned at)                     \
	{                                                                                          \
		const uint32_t *as = OPERAND(1), *bs = OPERAND(2), *cs = OPERAND(3);               \
		uint32_t d[LANES];                                                                 \
		start_rounding(ins);                                                               \
		name##_lanes(warp, ins, d, at, subnormal_mask(ins));                               \
		if (HAS(ins, ftz) && has_least_normal(d))                                          \
			for (unsigned i = 0; i < LANES; i++) {                                     \
				FLOAT_SOURCES(at + i, 0x80000000);                                 \
				d[i] &= fabsf(doubled) < 0x1p-125f ? 0x80000000 : 0xffffffff;      \
			}                                                                          \
		memcpy(OPERAND(0) + at, d, sizeof(d));                                             \
		stop_rounding(ins);                                                                \
		if (HAS(ins, sat))                                                                 \
			saturate(OPERAND(0) + at);                                                 \
	}                                                                                          \
	INLINE void name##_words(struct warp *warp, const struct instruction *ins, unsigned at)    \
	{                                                                                          \
		if (LIKELY(!ins->is_modified))                                                     \
			name##_lanes(warp, ins, OPERAND(0) + at, at, 0xffffffff);                  \
		else                                                                               \
			name##_modified(warp, ins, at);                                            \
	}

#define ROUNDED_32(name, class, syntax, signature, expression, doubled)                            \
	FLOAT_32_WORDS(name, expression, doubled)                                                  \
	WARPWIDE(name, class, syntax, signature, .flags = ROW_PURE)                                \
	{                                                                                          \
		name##_words(warp, ins, 0);                                                        \
	}                                                                                          \
	struct requires_semicolon
#define FLOAT_32(...) ROUNDED_32(__VA_ARGS__, 1.0f)

/* The row of `name` for pairs, whose two words lie apart as those of any 64-bit value do. */
#define FLOAT_32_PAIR(name, opcode, signature)                                                     \
	WARPWIDE(name##x2, FLOAT, opcode " ftz? f32x2", signature, .flags = ROW_PURE)              \
	{                                                                                          \
		name##_words(warp, ins, 0);                                                        \
		name##_words(warp, ins, LANES);                                                    \
	}                                                                                          \
	struct requires_semicolon

/* A NaN loses against a number, and -0 is less than +0. */
INLINE float smaller(float a, float b)
{
	return a == b ? as_float(float_bits(a) | float_bits(b)) : ((a < b) | (b != b)) ? a : b;
}

INLINE float larger(float a, float b)
{
	return a == b ? as_float(float_bits(a) & float_bits(b)) : ((a > b) | (b != b)) ? a : b;
}

/* The Taylor series of 2^f from its last term on, which is within 1 ulp for |f| <= 1/2. */
static const float power_series[] = { 1.5252733804e-5f, 1.5403530393e-4f,
				      1.3333558146e-3f, 9.6181291076e-3f,
				      5.5504108665e-2f, 2.4022650696e-1f,
				      6.9314718056e-1f, 1 };

INLINE float two_to_the_fraction(float f)
{
	float sum = power_series[0];
	FOR_UNROLLED (unsigned i = 1; i < COUNT_OF(power_series); i++)
		sum = fmaf(sum, f, power_series[i]);
	return sum;
}

INLINE float_vec two_to_the_fractions(float_vec f)
{
	float_vec sum = (float_vec)vec_all(float_bits(power_series[0]));
	FOR_UNROLLED (unsigned i = 1; i < COUNT_OF(power_series); i++)
		sum = vec_fused(sum, f, (float_vec)vec_all(float_bits(power_series[i])));
	return sum;
}

/* Scaled in two steps, to reach subnormals. */
INLINE float two_to_the(float x)
{
	/* From -160 to 129. Bounding the bits keeps the compiler from making branches of it. */
	int32_t bits = (int32_t)MIN_OF(float_bits(x), 0xc3200000u);
	float bounded = as_float((uint32_t)MIN_OF(bits, 0x43010000));
	float shifted = bounded + 0x1.8p23f, f = bounded - (shifted - 0x1.8p23f);
	uint32_t whole = float_bits(shifted) - float_bits(0x1.8p23f),
		 half = (uint32_t)((int32_t)whole >> 1);
	float power = two_to_the_fraction(f) * as_float((half + 127) << 23) *
		      as_float((whole - half + 127) << 23);
	return as_float(float_bits(power) | -(uint32_t)(x != x));
}

/* It multiplies by the reciprocal, which is flushed to zero for the largest divisors. */
INLINE float approximate_quotient(float a, float b)
{
	return a / (fabsf(b) > 0x1p126f ? copysignf(INFINITY, b) : b);
}

FLOAT_32(add_f32, FLOAT, "add RND? ftz? sat? f32", "d0 s0 s0", a + b);
FLOAT_32(sub_f32, FLOAT, "sub RND? ftz? sat? f32", "d0 s0 s0", a - b);
ROUNDED_32(mul_f32, FLOAT, "mul RND? ftz? sat? f32", "d0 s0 s0", (a * b), (2 * a * b));
FLOAT_32_WORDS(fma_f32, fmaf(a, b, c), fmaf(2 * a, b, 2 * c))

/* Every expf() rounds down a sum that stays in the binade of its positive addend. That addend less
 * the nearest sum is exact, which tells the error's sign without a change of the rounding mode. */
WARPWIDE(fma_down_f32, FLOAT, "fma rm f32", "d0 s0 s0 s0", .flags = ROW_PURE)
{
	const uint32_t *as = OPERAND(1), *bs = OPERAND(2), *cs = OPERAND(3);
	vec results[LANES / WIDTH], unusual = { 0 };
	EVERY_VECTOR (i) {
		float_vec a = (float_vec)vec_load(as + i), b = (float_vec)vec_load(bs + i),
			  c = (float_vec)vec_load(cs + i), nearest = vec_fused(a, b, c);
		unusual |= ((vec)nearest ^ (vec)c) >> 23 |
			   (vec)((signed_vec)((vec)c + 0x00800000) < 0x01000000);
		results[i / WIDTH] = (vec)nearest - ((vec)vec_fused(a, b, c - nearest) >> 31);
	}
	if (!vec_is_zero(unusual)) {
		fma_f32_modified(warp, ins, 0);
		return;
	}
	uint32_t *d = OPERAND(0);
	EVERY_VECTOR (i)
		vec_store(d + i, results[i / WIDTH]);
}

WARPWIDE(fma_f32, FLOAT, "fma|mad RND ftz? sat? f32", "d0 s0 s0 s0", .flags = ROW_PURE)
{
	fma_f32_words(warp, ins, 0);
}

ROUNDED_32(div_f32, FLOAT, "div RND|full ftz? f32", "d0 s0 s0", a / b, 2 * a / b);
FLOAT_32(div_approx_f32, FLOAT, "div approx ftz? f32", "d0 s0 s0", approximate_quotient(a, b));
ROUNDED_32(rcp_f32, FLOAT, "rcp RND|approx ftz? f32", "d0 s0", 1 / a, 2 / a);
FLOAT_32(sqrt_f32, FLOAT, "sqrt RND|approx ftz? f32", "d0 s0", sqrtf(a));
FLOAT_32(rsqrt_f32, FLOAT, "rsqrt approx ftz? f32", "d0 s0", (float)(1 / sqrt(a)));
FLOAT_32_WORDS(any_power, two_to_the(a), 1.0f)

/* Nearly all powers are normal numbers, whose exponent can simply be added, or else zeros. Those
 * are common under a mask, and a processor is very slow to reach one by multiplying. */
WARPWIDE(ex2_f32, FLOAT, "ex2 approx ftz? f32", "d0 s0", .flags = ROW_PURE)
{
	uint32_t *d = OPERAND(0);
	const uint32_t *a = OPERAND(1);
	vec usual = vec_all(UINT32_MAX);
	EVERY_VECTOR (i) {
		float_vec x = (float_vec)vec_load(a + i);
		usual &= (vec)((float_vec)((vec)x & 0x7fffffff) <= 125) | (vec)(x <= -151);
	}
	if (UNLIKELY(!vec_is_zero(~usual))) {
		any_power_words(warp, ins, 0);
		return;
	}
	EVERY_VECTOR (i) {
		float_vec x = (float_vec)vec_load(a + i), shifted = x + 0x1.8p23f;
		float_vec power = two_to_the_fractions(x - (shifted - 0x1.8p23f));
		vec_store(d + i, ((vec)power + ((vec)shifted << 23)) & (vec)(x > -151));
	}
}

/* Without a NaN, the processor's own minimum or maximum does, taken both ways round for zeros. */
INLINE void choose_extremes(struct warp *warp, const struct instruction *ins, bool wants_larger)
{
	uint32_t *d = OPERAND(0);
	const uint32_t *as = OPERAND(1), *bs = OPERAND(2);
	strip nans = { 0 };
	FOR_UNROLLED (unsigned i = 0; i < LANES; i += STRIP)
		nans |= strip_unordered((float_strip)strip_load(as + i),
					(float_strip)strip_load(bs + i));
	if (UNLIKELY(strip_any(nans))) {
		EVERY_LANE (i)
			d[i] = float_result((wants_larger ? larger : smaller)(as_float(as[i]),
									      as_float(bs[i])));
		return;
	}
	FOR_UNROLLED (unsigned i = 0; i < LANES; i += STRIP) {
		float_strip a = (float_strip)strip_load(as + i),
			    b = (float_strip)strip_load(bs + i);
		strip one = strip_extreme(a, b, wants_larger),
		      other = strip_extreme(b, a, wants_larger);
		strip_store(d + i, wants_larger ? one & other : one | other);
	}
}

WARPWIDE(min_f32, FLOAT, "min f32", "d0 s0 s0", .flags = ROW_PURE)
{
	choose_extremes(warp, ins, false);
}
WARPWIDE(max_f32, FLOAT, "max f32", "d0 s0 s0", .flags = ROW_PURE)
{
	choose_extremes(warp, ins, true);
}
FLOAT_32(min_ftz_f32, FLOAT, "min ftz f32", "d0 s0 s0", smaller(a, b));
FLOAT_32(max_ftz_f32, FLOAT, "max ftz f32", "d0 s0 s0", larger(a, b));
FLOAT_32(abs_f32, FLOAT, "abs ftz? f32", "d0 s0", fabsf(a));
FLOAT_32(neg_f32, FLOAT, "neg ftz? f32", "d0 s0", -a);
/* ptxas 13.0 makes this a move, and the one from bf16 a shift, so a NaN keeps its bits. */
LANEWISE(cvt_f32_same, OTHER, "cvt f32 f32", "d0 s1", a);
LANEWISE(cvt_f32_bf16, OTHER, "cvt f32 bf16", "d0 s1", a << 16);
LANEWISE(cvt_sat_f32, OTHER, "cvt sat f32 f32", "d0 s1", saturated(a));
FLOAT_32(cvt_f32_f32, OTHER, "cvt ftz? sat? f32 f32", "d0 s1", a);
FLOAT_32(cvt_rni_f32, OTHER, "cvt rni ftz? sat? f32 f32", "d0 s1", rintf(a));
FLOAT_32_PAIR(add_f32, "add RND?", "d0 s0 s0");
FLOAT_32_PAIR(sub_f32, "sub RND?", "d0 s0 s0");
FLOAT_32_PAIR(mul_f32, "mul RND?", "d0 s0 s0");
FLOAT_32_PAIR(fma_f32, "fma RND", "d0 s0 s0 s0");
FLOAT_32(cvt_rzi_f32, OTHER, "cvt rzi ftz? sat? f32 f32", "d0 s1", truncf(a));
FLOAT_32(cvt_rmi_f32, OTHER, "cvt rmi ftz? sat? f32 f32", "d0 s1", floorf(a));

WARPWIDE(setp_f32, FLOAT, "setp FCMP ftz? f32", "dp s0 s0", .flags = ROW_PURE)
{
	const uint32_t *a = OPERAND(1), *b = OPERAND(2);
	_Alignas(64) uint32_t kept[2][LANES];
	if (HAS(ins, ftz)) {
		EVERY_LANE (i) {
			kept[0][i] = flushed(a[i], 0);
			kept[1][i] = flushed(b[i], 0);
		}
		a = kept[0], b = kept[1];
	}
	*OPERAND(0) = compare_floats(ins->form.relation, a, b);
}

INLINE double as_double(uint64_t bits)
{
	double value;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* An f64 NaN keeps the payload of the first source that is one. */
INLINE uint64_t double_result(double value, const double *sources, unsigned count)
{
	uint64_t bits, nan = UINT64_C(0xfff8) << 48;
	while (count--) {
		memcpy(&bits, &sources[count], sizeof(bits));
		nan = sources[count] != sources[count] ? bits | UINT64_C(1) << 51 : nan;
	}
	memcpy(&bits, &value, sizeof(bits));
	return value != value ? nan : bits;
}

#define FLOAT_64(name, syntax, signature, expression)                                              \
	WARPWIDE(name, FLOAT, syntax, signature, .flags = ROW_PURE)                                \
	{                                                                                          \
		uint32_t *d = OPERAND(0);                                                          \
		const uint32_t *as = OPERAND(1), *bs = OPERAND(2), *cs = OPERAND(3);               \
		start_rounding(ins);                                                               \
		EVERY_LANE (i) {                                                                   \
			const double a = as_double(joined(as[i], as[LANES + i])),                  \
				     b = as_double(joined(bs[i], bs[LANES + i])),                  \
				     c = as_double(joined(cs[i], cs[LANES + i]));                  \
			uint64_t result = double_result(expression, (const double[]){ a, b, c },   \
							sizeof(signature) / 3 - 1);                \
			d[i] = (uint32_t)result;                                                   \
			d[LANES + i] = (uint32_t)(result >> 32);                                   \
		}                                                                                  \
		stop_rounding(ins);                                                                \
	}                                                                                          \
	struct requires_semicolon

FLOAT_64(add_f64, "add RND? f64", "d0 s0 s0", a + b);
FLOAT_64(sub_f64, "sub RND? f64", "d0 s0 s0", a - b);
FLOAT_64(mul_f64, "mul RND? f64", "d0 s0 s0", (a * b));
FLOAT_64(fma_f64, "fma|mad RND f64", "d0 s0 s0 s0", fma(a, b, c));
FLOAT_64(div_f64, "div RND f64", "d0 s0 s0", a / b);
FLOAT_64(rcp_f64, "rcp RND f64", "d0 s0", 1 / a);
FLOAT_64(sqrt_f64, "sqrt RND f64", "d0 s0", sqrt(a));
FLOAT_64(rsqrt_f64, "rsqrt approx f64", "d0 s0", 1 / sqrt(a));

INLINE uint32_t truncated(float value)
{
	float bounded = fabsf(value) < 0x1p31f ? value : 0;
	return value >= 0x1p31f    ? INT32_MAX
	       : value <= -0x1p31f ? 0x80000000
				   : (uint32_t)(int32_t)bounded;
}

LANEWISE(cvt_f32_s32, OTHER, "cvt rn f32 s32", "d0 s1", float_bits((float)(int32_t)a));
LANEWISE(cvt_f32_u32, OTHER, "cvt rn f32 u32", "d0 s1", float_bits((float)a));
LANEWISE(copysign_f32, FLOAT, "copysign f32", "d0 s0 s0", (a & 0x80000000) | (b & 0x7fffffff));
LANEWISE(cvt_s32_f32, OTHER, "cvt rzi ftz? s32 f32", "d0 s1", truncated(as_float(a)));
LANEWISE(cvt_bf16_f32, OTHER, "cvt rn bf16 f32", "d0 s1", float_to_bfloat(as_float(a)));

LANEWISE(cvt_bf16x2_f32, OTHER, "cvt rn bf16x2 f32", "d0 s1 s1",
	 float_to_bfloat(as_float(a)) << 16 | float_to_bfloat(as_float(b)));
