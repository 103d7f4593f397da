#include "cpu/ops/formats.h"

#include <math.h>
#include <string.h>

static const struct format {
	int exponent_bits, fraction_bits;
	int padding;      /* zero bits below the fraction */
	uint64_t largest; /* the bits of the largest finite number */
} formats[TYPE_COUNT] = {
	[TYPE_E2M1] = { 2, 1, 0, 0x7 }, /* these three have neither infinities nor NaNs */
	[TYPE_E2M3] = { 2, 3, 0, 0x1f },       [TYPE_E3M2] = { 3, 2, 0, 0x1f },
	[TYPE_E4M3] = { 4, 3, 0, 0x7e }, /* it has no infinity, and one NaN of each sign */
	[TYPE_E5M2] = { 5, 2, 0, 0x7b },       [TYPE_F16] = { 5, 10, 0, 0x7bff },
	[TYPE_BF16] = { 8, 7, 0, 0x7f7f },     [TYPE_TF32] = { 8, 10, 13, 0x3fbff },
	[TYPE_F32] = { 8, 23, 0, 0x7f7fffff }, [TYPE_F64] = { 11, 52, 0, 0x7fefffffffffffff },
};

static int bias_of(const struct format *format)
{
	return (1 << (format->exponent_bits - 1)) - 1;
}

static int sign_place(const struct format *format)
{
	return format->exponent_bits + format->fraction_bits;
}

static uint64_t double_bits(double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

static double from_bits(uint64_t bits)
{
	double value;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

double format_read(enum type type, uint64_t bits, bool flush)
{
	const struct format *format = &formats[type == TYPE_TF32 ? TYPE_F32 : type];
	uint64_t magnitude = bits & low_bits(sign_place(format)),
		 sign = (bits >> sign_place(format) & 1) << 63;
	uint64_t exponent = magnitude >> format->fraction_bits,
		 fraction = magnitude & low_bits(format->fraction_bits);
	uint64_t widened = fraction << (52 - format->fraction_bits);
	if (magnitude > format->largest)
		return from_bits(sign | UINT64_C(0x7ff) << 52 | widened);
	if (exponent)
		return from_bits(sign | (exponent + 1023 - bias_of(format)) << 52 | widened);
	return copysign(flush || !fraction ? 0
					   : ldexp((double)fraction,
						   1 - bias_of(format) - format->fraction_bits),
			from_bits(sign));
}

static bool rounds_up(enum rounding rounding, bool negative, uint64_t kept, uint64_t rest)
{
	const uint64_t half = UINT64_C(1) << 63;
	switch (rounding) {
	case ROUND_NEAREST:
		return rest > half || (rest == half && kept & 1);
	case ROUND_AWAY:
		return rest >= half;
	case ROUND_ZERO:
		return false;
	default:
		return rest && negative == (rounding == ROUND_DOWN);
	}
}

/* The bits, less the sign, for digits * 2^scale. Past the largest number, they are that plus 1. */
static uint64_t round_magnitude(const struct format *format, bool negative, uint64_t digits,
				int scale, enum rounding rounding)
{
	if (!digits)
		return 0;
	int leading = __builtin_clzll(digits);
	int exponent = scale + 63 - leading + bias_of(format);
	int dropped = 63 - format->fraction_bits + (exponent < 1 ? 1 - exponent : 0);
	digits <<= leading;
	uint64_t kept = dropped < 64 ? digits >> dropped : 0;
	uint64_t rest = dropped <= 64 ? digits << (64 - dropped) : 1;
	uint64_t bits = ((uint64_t)(exponent < 1 ? 0 : exponent - 1) << format->fraction_bits) +
			kept + rounds_up(rounding, negative, kept, rest);
	return bits > format->largest
		       ? format->largest + rounds_up(rounding, negative, 0, UINT64_MAX)
		       : bits;
}

static uint64_t assemble(const struct format *format, bool negative, uint64_t magnitude,
			 uint64_t modifiers)
{
	uint64_t one = (uint64_t)bias_of(format) << format->fraction_bits;
	if (negative && modifiers & (MOD(sat) | MOD(relu)))
		return 0;
	if (modifiers & MOD(sat) && magnitude > one)
		magnitude = one;
	if (modifiers & MOD(satfinite) && magnitude > format->largest)
		magnitude = format->largest;
	if (modifiers & MOD(ftz) && !(magnitude >> format->fraction_bits))
		magnitude = 0;
	return ((uint64_t)negative << sign_place(format) | magnitude) << format->padding;
}

uint64_t format_write(enum type type, double value, enum rounding rounding, uint64_t modifiers)
{
	const struct format *format = &formats[type];
	uint64_t bits = double_bits(value), exponent = bits >> 52 & 0x7ff,
		 fraction = bits & low_bits(52);
	bool negative = bits >> 63;
	if (isnan(value) && modifiers & MOD(sat))
		return 0;
	if (isnan(value))
		return type == TYPE_F64 ? bits | UINT64_C(1) << 51
					: low_bits(sign_place(format)) << format->padding;
	if (isinf(value))
		return assemble(format, negative, format->largest + 1, modifiers);
	uint64_t digits = exponent ? fraction | UINT64_C(1) << 52 : fraction << 1;
	/* An f32 is flushed if it is tiny when rounded to all 24 bits, as its double is. For
	 * `cvt.rn.ftz.f32.f64`, ptxas 13.0 compares the source with 0x380ffffff0000000. */
	if (type == TYPE_F32 && modifiers & MOD(ftz) &&
	    round_magnitude(format, negative, digits, (int)exponent - 1074, rounding) <
		    UINT64_C(2) << format->fraction_bits)
		digits = 0;
	return assemble(format, negative,
			round_magnitude(format, negative, digits, (int)exponent - 1075, rounding),
			modifiers);
}

uint64_t format_write_integer(enum type type, uint64_t value, bool is_signed,
			      enum rounding rounding, uint64_t modifiers)
{
	bool negative = is_signed && (int64_t)value < 0;
	return assemble(
		&formats[type], negative,
		round_magnitude(&formats[type], negative, negative ? -value : value, 0, rounding),
		modifiers);
}

/* Rounding to odd: an inexact sum gets a last bit of 1, so it is never taken for a tie. */
double sum_for_narrowing(double a, double b)
{
	double sum = a + b, b_part = sum - a, error = (a - (sum - b_part)) + (b - b_part);
	uint64_t bits = double_bits(sum);
	if (!isfinite(sum) || error == 0 || bits & 1)
		return sum;
	return from_bits((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}
