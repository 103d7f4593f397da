/* elementary.c - logarithms, sines and hyperbolic tangents of f32.
 *
 * Taylor series in double, good to about 10^-10, so results are nearly always correctly rounded.
 */
#include "cpu/ops/vector/simd.h"

#include "cpu/run/quad.h"

#include <math.h>

INLINE double polynomial(double x, const double *coefficients, unsigned count)
{
	double sum = coefficients[count - 1];
	FOR_UNROLLED (unsigned i = 2; i <= count; i++)
		sum = sum * x + coefficients[count - i];
	return sum;
}

#define SERIES(x, ...)                                                                             \
	polynomial(x, (const double[]){ __VA_ARGS__ },                                             \
		   sizeof((double[]){ __VA_ARGS__ }) / sizeof(double))

/* The source, under .ftz. */
INLINE float argument(const struct instruction *ins, uint32_t bits)
{
	uint32_t kept = HAS(ins, ftz) ? 0x80000000 : 0xffffffff;
	return as_float(bits & 0x7f800000 ? bits : bits & kept);
}

/* x is m * 2^e with m near 1, and ln(m) is twice the inverse hyperbolic tangent of s. */
INLINE float logarithm(float x)
{
	const uint32_t root_of_half = 0x3f3504f3;
	uint32_t bits = float_bits(x < 1 ? x * 0x1p24f : x) - root_of_half;
	int32_t e = ((int32_t)bits >> 23) - (x < 1 ? 24 : 0);
	double m = as_float((bits & 0x7fffff) + root_of_half), s = (m - 1) / (m + 1);
	float usual =
		(float)(e +
			2 / M_LN2 * s * SERIES(s * s, 1, 1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11));
	return x > 0 ? (x < INFINITY ? usual : x) : x == 0 ? -INFINITY : NAN;
}

/* Doubles the argument of e^y - 1 five times, which keeps the digits of a small one. */
INLINE float hyperbolic_tangent(float x)
{
	double y = (fabsf(x) > 10 ? 10 : fabsf(x)) / 16.;
	double e = y * SERIES(y, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040,
			      1. / 40320, 1. / 362880);
	FOR_UNROLLED (unsigned i = 0; i < 5; i++)
		e *= e + 2;
	return copysignf((float)(e / (e + 2)), x);
}

LANEWISE(lg2, FLOAT, "lg2 approx ftz? f32", "d0 s0", float_result(logarithm(argument(ins, a))));
LANEWISE(tanh_f32, FLOAT, "tanh approx f32", "d0 s0",
	 float_result(hyperbolic_tangent(as_float(a))));

#define LARGEST_ANGLE 0x1p20f

/* sin(x + shift * pi). The first part of pi has so few digits that its multiples are exact. */
INLINE float shifted_sine(float x, double shift)
{
	double turns = x * M_1_PI + shift + 0x1.8p52 - 0x1.8p52;
	double r = x - (turns - shift) * 0x1.921fb54p1 - (turns - shift) * 0x1.10b4611a62633p-29;
	double sine = r * SERIES(r * r, 1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880,
				 -1. / 39916800, 1. / 6227020800, -1. / 1307674368000);
	return as_float(float_bits((float)sine) ^ float_bits((float)turns + 0x1.8p23f) << 31);
}

static void take_sines(struct warp *warp, const struct instruction *ins, bool is_cosine)
{
	uint32_t *d = OPERAND(0), any_large = 0;
	const uint32_t *a = OPERAND(1);
	float angles[LANES];
	EVERY_LANE (i) {
		angles[i] = argument(ins, a[i]);
		any_large |= fabsf(angles[i]) > LARGEST_ANGLE;
	}
	EVERY_LANE (i)
		d[i] = float_result(shifted_sine(angles[i], is_cosine ? 0.5 : 0));
	EACH_LANE (lane, any_large ? warp->active : 0)
		if (fabsf(angles[lane]) > LARGEST_ANGLE)
			d[lane] = float_result((float)(is_cosine ? cos : sin)(angles[lane]));
}

WARPWIDE(sine, FLOAT, "sin approx ftz? f32", "d0 s0", .flags = ROW_PURE)
{
	take_sines(warp, ins, false);
}

WARPWIDE(cosine, FLOAT, "cos approx ftz? f32", "d0 s0", .flags = ROW_PURE)
{
	take_sines(warp, ins, true);
}
