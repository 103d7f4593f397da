/* convert.c - conversions between all types, one lane at a time. */
#include "cpu/ops/formats.h"
#include "cpu/ops/row.h"

#include <math.h>

static enum type source_type(const struct lane *x)
{
	return x->ins->form.type[1];
}

static uint64_t largest_of(enum type type)
{
	return low_bits(type_bits(type) - type_is_signed(type));
}

static uint64_t smallest_of(enum type type)
{
	return type_is_signed(type) ? ~largest_of(type) : 0;
}

static uint64_t saturated(enum type type, uint64_t value, bool is_signed)
{
	if (is_signed && (int64_t)value < 0)
		return (int64_t)value < (int64_t)smallest_of(type) ? smallest_of(type) : value;
	return value > largest_of(type) ? largest_of(type) : value;
}

/* In a conversion, .ftz concerns only the side that is an f32. ptxas
 * 13.0 drops it before an f16: `cvt.rp.ftz.f16.f32` is a plain `F2F.F16.F32.RP`. */
static double read_float(const struct lane *x, uint64_t bits)
{
	enum type type = type_info[source_type(x)].element;
	double value = format_read(type, bits,
				   HAS(x->ins, ftz) && type == TYPE_F32 && x->type != TYPE_F16);
	if (!x->ins->form.to_integral)
		return value;
	enum rounding rounding = x->ins->form.rounding;
	return rounding == ROUND_NEAREST ? nearbyint(value)
	       : rounding == ROUND_ZERO  ? trunc(value)
	       : rounding == ROUND_DOWN  ? floor(value)
					 : ceil(value);
}

static uint64_t convert_float(const struct lane *x, uint64_t bits)
{
	enum type type = type_info[x->type].element;
	uint64_t modifiers = x->ins->form.modifiers & ~(type == TYPE_F32 ? 0 : MOD(ftz));
	return format_write(type, read_float(x, bits), x->ins->form.rounding, modifiers);
}

static uint64_t convert_pair(const struct lane *x, uint64_t upper, uint64_t lower)
{
	return convert_float(x, upper) << type_bits(x->type) / 2 | convert_float(x, lower);
}

SCALAR(cvt_int_int, OTHER, "cvt sat? ANYINT ANYINT", "d0 s1")
{
	return HAS(x->ins, sat) ? saturated(x->type, x->a, type_is_signed(source_type(x))) : x->a;
}

SCALAR(cvt_float_int, OTHER, "cvt RND ftz? sat? FLOAT ANYINT", "d0 s1")
{
	return format_write_integer(x->type, x->a, type_is_signed(source_type(x)),
				    x->ins->form.rounding, x->ins->form.modifiers);
}

/* Clamps. A NaN gives zero, or only the top bit if either side has 64 bits. */
SCALAR(cvt_int_float, OTHER, "cvt IRND ftz? sat? ANYINT FLOAT", "d0 s1")
{
	double value = read_float(x, x->a);
	if (isnan(value))
		return (uint64_t)(source_type(x) == TYPE_F64 || type_bits(x->type) == 64)
		       << (type_bits(x->type) - 1);
	if (value >= (double)largest_of(x->type))
		return largest_of(x->type);
	if (value <= (double)(int64_t)smallest_of(x->type))
		return smallest_of(x->type);
	return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

SCALAR(cvt_float_float, OTHER, "cvt RND|IRND? ftz? sat|relu? satfinite? FLOAT FLOAT", "d0 s1")
{
	return convert_float(x, x->a);
}
/* For .rna, ptxas 13.0 adds half a unit unless `FSETP.GEU |a|, +INF`, and then masks the low bits.
 * So a NaN keeps its other bits, and may become an infinity. */
SCALAR(cvt_tf32, OTHER, "cvt rna|rn|rz relu? satfinite? tf32 f32", "d0 s1")
{
	if (x->ins->form.rounding == ROUND_AWAY && !HAS(x->ins, satfinite) &&
	    isnan(read_float(x, x->a)))
		return x->a & ~low_bits(13);
	return convert_float(x, x->a);
}
SCALAR(cvt_half_pair, OTHER, "cvt rn|rz relu? satfinite? f16x2|bf16x2 f32", "d0 s1 s1")
{
	return convert_pair(x, x->a, x->b);
}

#define SMALL_PAIRS "e4m3x2|e5m2x2|e2m3x2|e3m2x2|e2m1x2"
SCALAR(cvt_fp8_f32, OTHER, "cvt rn satfinite relu? " SMALL_PAIRS " f32", "d0 s1 s1")
{
	return convert_pair(x, x->a, x->b);
}
SCALAR(cvt_fp8_f16, OTHER, "cvt rn satfinite relu? e4m3x2|e5m2x2 f16x2", "d0 s1")
{
	return convert_pair(x, x->a >> 16, x->a);
}
SCALAR(cvt_f16_fp8, OTHER, "cvt rn relu? f16x2 " SMALL_PAIRS, "d0 s1")
{
	return convert_pair(x, x->a >> type_bits(source_type(x)) / 2, x->a);
}

/* A ue8m0 is 2^(bits - 127), or NaN for 255. It has no sign, no zero and no infinity. */
static uint64_t scale_of(const struct lane *x, uint64_t f32)
{
	uint64_t exponent = f32 >> 23 & 0xff, fraction = f32 & low_bits(23);
	if (exponent == 0xff && fraction)
		return 0xff;
	exponent += x->ins->form.rounding == ROUND_UP && fraction > (exponent ? 0 : 1u << 22);
	return HAS(x->ins, satfinite) && exponent == 0xff ? 0xfe : exponent;
}

static uint64_t bfloat_of_scale(uint64_t scale)
{
	return scale == 0xff ? 0x7fff : scale ? scale << 7 : 0x40;
}

SCALAR(cvt_scale_f32, OTHER, "cvt rz|rp satfinite? ue8m0x2 f32", "d0 s1 s1")
{
	return scale_of(x, x->a) << 8 | scale_of(x, x->b);
}
SCALAR(cvt_scale_bf16, OTHER, "cvt rz|rp satfinite? ue8m0x2 bf16x2", "d0 s1")
{
	return scale_of(x, x->a & ~low_bits(16)) << 8 | scale_of(x, x->a << 16);
}
SCALAR(cvt_bf16_scale, OTHER, "cvt rn bf16x2 ue8m0x2", "d0 s1")
{
	return bfloat_of_scale(x->a >> 8) << 16 | bfloat_of_scale(x->a & 0xff);
}

/* b in the lowest place, a above it, and c's low bits in what is left. */
SCALAR(cvt_pack, OTHER, "cvt pack sat u16|s16|u8|s8|u4|s4 s32 b32?", "dw s1 s1 sw?")
{
	uint64_t mask = low_bits(type_bits(x->type)), packed = x->c;
	packed = packed * (mask + 1) + (saturated(x->type, x->a, true) & mask);
	return packed * (mask + 1) + (saturated(x->type, x->b, true) & mask);
}
