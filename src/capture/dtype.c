#include "capture/dtype.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define DTYPE_INFO(id, ...) { __VA_ARGS__ },
const struct dtype_info dtypes[DTYPE_COUNT] = { DTYPES(DTYPE_INFO) };

enum dtype dtype_named(struct span name)
{
	enum dtype dtype = 0;

	if (!name.size)
		return DTYPE_COUNT;
	while (dtype < DTYPE_COUNT &&
	       (*name.data != *dtypes[dtype].name || !span_is(name, dtypes[dtype].name)))
		dtype++;
	return dtype;
}

/* A copy of a constant size is one move, and any other is a call. */
static inline void copy_element(void *to, const void *from, unsigned size)
{
	if (size == 4)
		memcpy(to, from, 4);
	else if (size == 2)
		memcpy(to, from, 2);
	else if (size == 8)
		memcpy(to, from, 8);
	else
		memcpy(to, from, 1);
}

uint64_t dtype_load(enum dtype dtype, const void *elements, size_t index)
{
	unsigned size = dtypes[dtype].size;
	/* Reading a wide variable after a narrow store stalls, so each size has its own. */
	union {
		uint8_t u8;
		uint16_t u16;
		uint32_t u32;
		uint64_t u64;
	} bits;

	copy_element(&bits, (const char *)elements + index * size, size);
	return size == 4 ? bits.u32 : size == 2 ? bits.u16 : size == 8 ? bits.u64 : bits.u8;
}

void dtype_store(enum dtype dtype, void *elements, size_t index, uint64_t bits)
{
	copy_element((char *)elements + index * dtypes[dtype].size, &bits, dtypes[dtype].size);
}

static uint64_t all_bits(enum dtype dtype)
{
	return UINT64_MAX >> (64 - 8 * dtypes[dtype].size);
}

static int64_t sign_extended(enum dtype dtype, uint64_t bits)
{
	return (int64_t)(bits > all_bits(dtype) / 2 ? bits | ~all_bits(dtype) : bits);
}

/* ldexp() would cost more than all the rest of a conversion. */
static double power_of_two(int exponent)
{
	uint64_t bits = (uint64_t)(exponent + 1023) << 52;
	double power;

	memcpy(&power, &bits, sizeof power);
	return power;
}

/* f16 and bf16 differ only in where the exponent ends. */
static double half_to_double(int fraction_bits, unsigned bits)
{
	int top = (1 << (15 - fraction_bits)) - 1, bias = top / 2;
	int exponent = (int)(bits & 0x7fff) >> fraction_bits;
	unsigned fraction = bits & ((1U << fraction_bits) - 1);
	double size;

	if (exponent == top)
		size = fraction ? NAN : INFINITY;
	else if (exponent)
		size = (fraction | 1U << fraction_bits) *
		       power_of_two(exponent - bias - fraction_bits);
	else
		size = fraction * power_of_two(1 - bias - fraction_bits);
	return bits & 0x8000 ? -size : size;
}

static unsigned half_from_double(int fraction_bits, double value)
{
	int top = (1 << (15 - fraction_bits)) - 1, bias = top / 2;
	unsigned sign = signbit(value) ? 0x8000 : 0, infinity = (unsigned)top << fraction_bits;
	uint64_t bits;

	memcpy(&bits, &value, sizeof bits);
	int exponent = (int)(bits >> 52 & 0x7ff) - 1023;

	if (isnan(value))
		return 0x7fff;
	if (exponent > bias)
		return sign | infinity;
	exponent = exponent < 1 - bias ? 1 - bias : exponent;
	/* The leading 1 is added into the exponent field, and so is a carry from rounding. */
	unsigned significand = (unsigned)rint(fabs(value) * power_of_two(fraction_bits - exponent));

	return sign | (((unsigned)(exponent + bias - 1) << fraction_bits) + significand);
}

double dtype_to_double(enum dtype dtype, uint64_t bits)
{
	float single;
	double wide;

	switch (dtype) {
	case DTYPE_F16:
	case DTYPE_BF16:
		return half_to_double(dtypes[dtype].fraction_bits, (unsigned)bits);
	case DTYPE_F32:
		memcpy(&single, &bits, sizeof single);
		return single;
	case DTYPE_F64:
		memcpy(&wide, &bits, sizeof wide);
		return wide;
	default:
		return dtypes[dtype].class == CLASS_SIGNED ? (double)sign_extended(dtype, bits)
							   : (double)bits;
	}
}

uint64_t dtype_from_double(enum dtype dtype, double value)
{
	float single = (float)value;

	if (dtype == DTYPE_F64)
		return dtype_load(dtype, &value, 0);
	if (dtype == DTYPE_F32)
		return dtype_load(dtype, &single, 0);
	return half_from_double(dtypes[dtype].fraction_bits, value);
}

static bool parse_digits(const char *text, int base, uint64_t *out)
{
	if (!*text || text[strspn(text, base == 16 ? "0123456789abcdefABCDEF" : "0123456789")])
		return false;
	errno = 0;
	*out = strtoull(text, NULL, base);
	return errno == 0;
}

static bool parse_integer(enum dtype dtype, const char *text, uint64_t *bits)
{
	bool negative = *text == '-';
	uint64_t size, limit = all_bits(dtype);

	if (dtypes[dtype].class == CLASS_SIGNED)
		limit = limit / 2 + negative;
	else if (negative)
		limit = 0;
	else if (dtype == DTYPE_BOOL)
		limit = 1;
	if (!parse_digits(text + negative, 10, &size) || size > limit)
		return false;
	*bits = (negative ? -size : size) & all_bits(dtype);
	return true;
}

bool dtype_parse(enum dtype dtype, const char *text, uint64_t *bits)
{
	char *end;

	if (text[0] == '0' && tolower((unsigned char)text[1]) == 'x')
		return parse_digits(text + 2, 16, bits) && *bits <= all_bits(dtype);
	if (dtypes[dtype].class != CLASS_FLOAT)
		return parse_integer(dtype, text, bits);
	double value = strtod(text, &end);

	*bits = dtype_from_double(dtype, value);
	return end != text && !*end && isfinite(value) == isfinite(dtype_to_double(dtype, *bits));
}

void dtype_format(enum dtype dtype, uint64_t bits, struct strbuf *out)
{
	double value = dtype_to_double(dtype, bits);
	size_t start = out->size;

	if (dtypes[dtype].class == CLASS_SIGNED) {
		strbuf_printf(out, "%" PRId64, sign_extended(dtype, bits));
	} else if (dtypes[dtype].class != CLASS_FLOAT) {
		strbuf_printf(out, "%" PRIu64, bits);
	} else if (isnan(value)) {
		strbuf_puts(out, "NaN");
	} else {
		for (int digits = 6; digits <= 17; digits++) {
			strbuf_set_size(out, start);
			strbuf_printf(out, "%.*g", digits, value);
			if (dtype_from_double(dtype, strtod(out->data + start, NULL)) == bits)
				break;
		}
	}
}
