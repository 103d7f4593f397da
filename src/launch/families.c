#include "launch/families.h"

#include <math.h>

#include "base/hash.h"
#include "base/match.h"

#define FAMILY_NAME(id, name) [id] = (name),
const char *const family_names[FAMILY_COUNT] = { FAMILIES(FAMILY_NAME) };

/* What is large or small for a type. Sums of products of the large ones stay finite in f32. */
static const struct magnitudes {
	double large, tiny, offset, far_offset;
	int octaves, extreme_octaves; /* either side of 1 */
	int least_exponent;           /* of a normal value */
} magnitudes[DTYPE_COUNT] = {
	[DTYPE_F16] = { 120, 1e-3, 60, 1000, 11, 15, -14 },
	[DTYPE_BF16] = { 120, 1e-6, 16, 1e5, 18, 120, -126 },
	[DTYPE_F32] = { 120, 1e-6, 1000, 1e5, 18, 120, -126 },
	[DTYPE_F64] = { 1000, 1e-14, 1e7, 1e12, 40, 1000, -1022 },
};

struct element {
	const struct variation *of;
	const struct magnitudes *sizes;
	uint64_t index, random;
	uint64_t bits, previous; /* ordinarily; of the element before it, if its index is odd */
};

/* From 0 up to 1. The low bits of `random` are left for other choices. */
static double fraction(const struct element *e)
{
	return (double)(int64_t)(e->random >> 11) * 0x1p-53;
}

static double either_sign(const struct element *e, double size)
{
	return e->random & 1024 ? -size : size;
}

static bool one_in(const struct element *e, unsigned power_of_two)
{
	return !(e->random & (power_of_two - 1));
}

/* The length of a row is not known, but a long stretch holds whole rows of most lengths. */
static bool in_quarter(const struct element *e, uint64_t quarter)
{
	return e->index * 4 >= quarter * e->of->count &&
	       e->index * 4 < (quarter + 1) * e->of->count;
}

static double ordinary(const struct element *e)
{
	return dtype_to_double(e->of->dtype, e->bits);
}

/* Past where exp() overflows. */
static double large(const struct element *e)
{
	return either_sign(e, fraction(e) * e->sizes->large);
}

static double tiny(const struct element *e)
{
	return either_sign(e, fraction(e) * e->sizes->tiny);
}

static double mixed(const struct element *e)
{
	return either_sign(e, exp2((2 * fraction(e) - 1) * e->sizes->octaves));
}

static double extreme(const struct element *e)
{
	return either_sign(e, exp2((2 * fraction(e) - 1) * e->sizes->extreme_octaves));
}

/* A loop that is off by one leaves out an end of a row. The buffer's end is one, unless rows are
 * padded. */
static double spikes(const struct element *e)
{
	bool is_spike = one_in(e, 1024);

	if (!e->index || e->index + 1 == e->of->count)
		return e->sizes->large;
	for (size_t i = 0; i < MOST_LENGTHS; i++)
		is_spike |= e->index + 1 == e->of->lengths[i];
	return is_spike ? 0.75 * e->sizes->large : ordinary(e); /* so an end wins a maximum */
}

static double offset_up(const struct element *e)
{
	return e->sizes->offset + either_sign(e, 2 * fraction(e));
}

/* Below the finite values that often stand for minus infinity. */
static double offset_down(const struct element *e)
{
	return -e->sizes->far_offset + either_sign(e, 2 * fraction(e));
}

static double positive(const struct element *e)
{
	return 0.125 + 8 * fraction(e);
}

static double negative(const struct element *e)
{
	return -positive(e);
}

/* Products of neighbouring inputs, such as the scores of attention, are then all far below 0. */
static double opposed(const struct element *e)
{
	return (e->of->place % 2 ? 1 : -1) * (4 + 8 * fraction(e));
}

static bool is_zeroed(const struct element *e)
{
	return in_quarter(e, 0) || (in_quarter(e, 1) && one_in(e, 2));
}

static double some_zeros(const struct element *e)
{
	return !is_zeroed(e) ? ordinary(e) : in_quarter(e, 0) ? 0 : either_sign(e, 0);
}

/* A guard may ask whether one input is zero while another is not. */
static double zeros_in_turn(const struct element *e)
{
	return in_quarter(e, e->of->place % 4) ? 0 : ordinary(e);
}

static double all_zeros(const struct element *e)
{
	(void)e;
	return 0;
}

/* Halves are also where ways of rounding part. Their sums are exact in any order. */
static double halves(const struct element *e)
{
	return in_quarter(e, 3) ? 1.5 : floor(fraction(e) * 13) / 2 - 3;
}

/* A quantiser that scales a block's largest value to 127, 7 or 8 then has a scale of 1, so halves
 * are still halves when it rounds them. */
static double halves_of_codes(const struct element *e)
{
	double largest = in_quarter(e, 2) ? 7 : in_quarter(e, 3) ? 8 : 127;

	return either_sign(e, one_in(e, 4) ? largest : floor(fraction(e) * largest) + 0.5);
}

static double all_ones(const struct element *e)
{
	(void)e;
	return 1;
}

/* Some rows get many, some get one, and half get none, so that not every result is spoilt. */
static bool is_special(const struct element *e)
{
	return in_quarter(e, 0)
		       ? one_in(e, 4)
		       : in_quarter(e, 1) && (one_in(e, 256) || e->index == (e->of->count + 3) / 4);
}

static double some_nans(const struct element *e)
{
	return is_special(e) || e->of->count < 2 ? NAN : ordinary(e);
}

/* As in padding that nothing wrote. So few that most results which ignore it stay finite. */
static double rare_nans(const struct element *e)
{
	return one_in(e, 256) || e->index + 1 == e->of->count ? NAN : ordinary(e);
}

static double some_infinities(const struct element *e)
{
	return is_special(e) || e->of->count < 2 ? INFINITY : ordinary(e);
}

/* As a mask has them: whole rows too. */
static double masked(const struct element *e)
{
	return is_special(e) || in_quarter(e, 3) ? -INFINITY : ordinary(e);
}

static double denormal(const struct element *e)
{
	return either_sign(e, ldexp(0.125 + 0.75 * fraction(e), e->sizes->least_exponent));
}

static double a_constant(const struct element *e)
{
	return e->of->constants[(e->random >> 32) * e->of->constant_count >> 32];
}

/* The constant itself, a neighbour, or a value some way to either side. */
static double near_constant(const struct element *e)
{
	static const double factors[] = { 1, 1, -1, 0.5, 0.98, 1.02, 1.5, 3 };
	double constant = a_constant(e),
	       step = ldexp(constant, -dtypes[e->of->dtype].fraction_bits);

	if (fabs(constant) > ldexp(1, e->sizes->extreme_octaves - 1))
		return ordinary(e);
	if (!in_quarter(e, 3))
		return one_in(e, 4) ? constant + either_sign(e, step)
				    : constant * factors[e->random >> 2 & 7];
	/* A whole stretch beside one constant, for a test of a row's sum or maximum. */
	return e->of->constants[(e->index * 4 - 3 * e->of->count) * e->of->constant_count /
				e->of->count];
}

static unsigned value_bits(const struct element *e)
{
	return 8 * dtypes[e->of->dtype].size - (dtypes[e->of->dtype].class == CLASS_SIGNED);
}

static uint64_t largest_integer(const struct element *e)
{
	return UINT64_MAX >> (64 - value_bits(e));
}

/* From 0 at the first element to `last` at the last. */
static uint64_t ramp(const struct element *e, uint64_t last)
{
	return (uint64_t)((__uint128_t)last * e->index / MAX_OF(e->of->count - 1, 1));
}

static uint64_t any_bits(const struct element *e)
{
	return e->of->ascending ? ramp(e, largest_integer(e)) : e->random;
}

/* Each power of two is as likely as the next, and so are the ends of the range. */
static uint64_t any_magnitude(const struct element *e)
{
	uint64_t size =
		(hash_mix(e->random, 0) & largest_integer(e)) >> (e->random >> 32) % value_bits(e);

	if (e->of->ascending)
		return ramp(e, largest_integer(e) >> value_bits(e) / 2);
	size = one_in(e, 32) ? largest_integer(e) : size;
	return e->random & 1024 && dtypes[e->of->dtype].class == CLASS_SIGNED ? ~size : size;
}

static uint64_t negative_integer(const struct element *e)
{
	if (e->of->may_be_offsets || dtypes[e->of->dtype].class != CLASS_SIGNED)
		return e->bits;
	return ~(e->of->ascending ? 99 - ramp(e, 99) : (e->random >> 32) % 100);
}

static uint64_t some_integer_zeros(const struct element *e)
{
	return (e->of->ascending ? in_quarter(e, 0) : is_zeroed(e)) ? 0 : e->bits;
}

/* Repeats a neighbour, which keeps an index valid and offsets in order. */
static uint64_t pairs(const struct element *e)
{
	return e->of->ascending && e->index + 1 == e->of->count ? e->bits : e->previous;
}

/* Down from the last valid one. They are all different if they can be, as a scatter needs. */
static uint64_t any_index(const struct element *e)
{
	const uint64_t prime = 2305843009213693951;
	uint64_t range = e->of->range, count = e->of->count;
	uint64_t place = (uint64_t)((__uint128_t)e->index * prime % count);

	if (e->of->ascending)
		return ramp(e, range - 1);
	if (e->of->role == ROLE_INTEGERS) /* a guard may hide the range, so every scale is tried */
		return (uint64_t)pow((double)range, fraction(e));
	if (range < count)
		return range - 1 - place % range;
	return range - 1 - (uint64_t)((__uint128_t)place * (range - 1) / MAX_OF(count - 1, 1));
}

/* Offsets in even steps would give all rows one length, and perhaps a round one. */
static uint64_t uneven_steps(const struct element *e)
{
	uint64_t last = e->of->range - 1, step = last / MAX_OF(e->of->count - 1, 1);
	bool is_end = !e->index || e->index + 1 == e->of->count;

	return ramp(e, last) - (is_end || !step ? 0 : e->random % step);
}

static uint64_t last_index(const struct element *e)
{
	return e->of->ascending ? ramp(e, e->of->range - 1) : e->of->range - 1;
}

static uint64_t near_integer(const struct element *e)
{
	uint64_t constant = (uint64_t)(int64_t)a_constant(e);

	if (e->of->role == ROLE_INDEXES)
		return e->of->ascending || (e->index && !one_in(e, 4)) ? e->bits : constant;
	return e->of->ascending ? e->bits
	       : one_in(e, 2)   ? constant + (e->random & 2) - 1
				: constant;
}

double variation_sentinel(const struct variation *variation)
{
	double least = 0;

	for (size_t i = 0; !variation->ascending && i < variation->constant_count; i++)
		least = fmin(least, variation->constants[i]);
	return least;
}

/* Indexes that repeat make a scatter race, but values that stand for no index may repeat. */
static uint64_t some_sentinels(const struct element *e)
{
	for (size_t i = 0; e->index % 4 == 0 && i < e->of->constant_count; i++) {
		double constant = e->of->constants[(e->index / 4 + i) % e->of->constant_count];

		if (constant < 0)
			return (uint64_t)(int64_t)constant;
	}
	return e->bits;
}

/* As in a batch that is all padding. */
static uint64_t only_sentinels(const struct element *e)
{
	return (uint64_t)(int64_t)variation_sentinel(e->of);
}

enum { ANY_FLOATS = ROLE_FLOATS | ROLE_WEIGHTS, ANY_INTEGERS = ROLE_INTEGERS | ROLE_INDEXES };

const struct round rounds[] = {
	{ FAMILY_WIDE, ANY_FLOATS, ROUND_SMOOTH, large, NULL },
	{ FAMILY_ZEROS, ANY_FLOATS | ROLE_FLAGS, 0, some_zeros, some_integer_zeros },
	{ FAMILY_INTEGERS, ROLE_INTEGERS, 0, NULL, any_bits },
	{ FAMILY_INDEXES, ANY_INTEGERS, 0, NULL, any_index },
	{ FAMILY_TIES, ANY_FLOATS, 0, halves, NULL },
	{ FAMILY_ONE_SIGN, ROLE_FLOATS | ROLE_INTEGERS, ROUND_SMOOTH, negative, negative_integer },
	{ FAMILY_OFFSET, ROLE_FLOATS, ROUND_SMOOTH, offset_up, NULL },
	{ FAMILY_NON_FINITE, ROLE_FLOATS, ROUND_INFINITE | ROUND_NAN, some_nans, NULL },
	{ FAMILY_CONSTANTS, ANY_FLOATS | ANY_INTEGERS, 0, near_constant, near_integer },
	{ FAMILY_DENORMALS, ROLE_FLOATS, ROUND_SMOOTH | ROUND_TINY, denormal, NULL },
	{ FAMILY_NON_FINITE, ROLE_FLOATS, ROUND_INFINITE | ROUND_MASKED, masked, NULL },
	{ FAMILY_WIDE, ROLE_FLOATS, ROUND_SMOOTH | ROUND_TINY, tiny, NULL },
	{ FAMILY_WIDE, ANY_FLOATS, ROUND_SMOOTH, mixed, NULL },
	{ FAMILY_WIDE, ROLE_FLOATS, ROUND_SMOOTH | ROUND_PEAKS, spikes, NULL },
	{ FAMILY_ONE_SIGN, ANY_FLOATS, ROUND_SMOOTH, opposed, NULL },
	{ FAMILY_INTEGERS, ROLE_INTEGERS, 0, NULL, any_magnitude },
	{ FAMILY_ZEROS, ROLE_FLOATS, 0, all_zeros, NULL },
	{ FAMILY_ZEROS, ANY_INTEGERS, 0, NULL, some_integer_zeros },
	{ FAMILY_TIES, ANY_INTEGERS, 0, NULL, pairs },
	{ FAMILY_TIES, ANY_INTEGERS, 0, NULL, last_index },
	{ FAMILY_INDEXES, ANY_INTEGERS, ROUND_ASCENDING, NULL, uneven_steps },
	{ FAMILY_NON_FINITE, ROLE_WEIGHTS, ROUND_MASKED | ROUND_LOGITS, masked, NULL },
	{ FAMILY_CONSTANTS, ROLE_INDEXES, ROUND_SENTINELS, NULL, some_sentinels },
	{ FAMILY_CONSTANTS, ANY_INTEGERS, ROUND_SENTINELS, NULL, only_sentinels },
	{ FAMILY_ZEROS, ANY_FLOATS, ROUND_SEVERAL, zeros_in_turn, NULL },
	{ FAMILY_TIES, ROLE_FLOATS, ROUND_QUANTISED, halves_of_codes, NULL },
	{ FAMILY_TIES, ROLE_FLOATS, 0, all_ones, NULL },
	{ FAMILY_ONE_SIGN, ANY_FLOATS, ROUND_SMOOTH, positive, NULL },
	{ FAMILY_OFFSET, ROLE_FLOATS, ROUND_SMOOTH, offset_down, NULL },
	{ FAMILY_NON_FINITE, ROLE_FLOATS, ROUND_INFINITE, some_infinities, NULL },
	{ FAMILY_NON_FINITE, ROLE_WEIGHTS, ROUND_LOGITS, some_infinities, NULL },
	{ FAMILY_WIDE, ROLE_FLOATS, ROUND_SMOOTH | ROUND_ALONE, extreme, NULL },
	{ FAMILY_NON_FINITE, ANY_FLOATS, ROUND_SEVERAL | ROUND_IN_TURN, rare_nans, NULL },
	{ FAMILY_ONE_SIGN, ANY_FLOATS, ROUND_SMOOTH | ROUND_SEVERAL | ROUND_IN_TURN, negative,
	  NULL },
};
const size_t round_count = COUNT_OF(rounds);
const struct round round_of_last_index = { FAMILY_INDEXES, ANY_INTEGERS, 0, NULL, last_index };

/* Up or down by one step of a 16-bit type, or by up to eight of a wider one. */
static uint64_t nudged(enum dtype dtype, uint64_t bits, uint64_t random)
{
	uint64_t steps = dtypes[dtype].size == 2 ? 1 : 1 + random % 8;
	uint64_t moved = random & 1024 ? bits + steps : bits - steps;

	return isfinite(dtype_to_double(dtype, bits)) && isfinite(dtype_to_double(dtype, moved))
		       ? moved
		       : bits;
}

/* The NaN that a GPU computes has all its bits set, so rounding it by an integer sum overflows. */
static uint64_t float_bits(enum dtype dtype, double value)
{
	return isnan(value) ? UINT64_MAX >> (65 - 8 * dtypes[dtype].size)
			    : dtype_from_double(dtype, value);
}

void variation_apply(const struct variation *variation, uint64_t offset, void *bytes, size_t size)
{
	enum dtype dtype = variation->dtype;
	uint64_t start = offset / dtypes[dtype].size, end = start + size / dtypes[dtype].size;
	struct element e = { .of = variation, .sizes = &magnitudes[dtype] };

	for (e.index = MAX_OF(start, variation->first & ~(uint64_t)1);
	     e.index < MIN_OF(end, variation->end); e.index++) {
		uint64_t bits;

		e.bits = dtype_load(dtype, bytes, e.index - start);
		e.previous = e.index & 1 ? e.previous : e.bits;
		if (e.index < variation->first)
			continue;
		e.random = hash_mix(variation->key, e.index);
		bits = variation->role & ANY_FLOATS
			       ? float_bits(dtype, variation->round->make_float(&e))
			       : variation->round->make_integer(&e);
		if (variation->nudge && variation->role & ANY_FLOATS)
			bits = nudged(
				dtype, bits,
				hash_mix(variation->nudge,
					 variation->round->traits & ROUND_PEAKS ? bits : e.random));
		dtype_store(dtype, bytes, e.index - start, bits);
	}
}

bool families_parse(unsigned *families, const char *list, struct error *error)
{
	*families = 0;
	while (*(list += strspn(list, ", \t\r\n"))) {
		size_t size = strcspn(list, ", \t\r\n");
		struct strbuf pattern = STRBUF_INIT;
		unsigned matches = 0;

		strbuf_add(&pattern, list, size);
		for (enum family family = FAMILY_NONE + 1; family < FAMILY_COUNT; family++)
			matches |= (unsigned)pattern_matches(pattern.data, family_names[family])
				   << family;
		strbuf_release(&pattern);
#define LISTED(id, name) name ", "
		if (!matches && !span_is((struct span){ list, size }, "none"))
			return error_set(error,
					 "'%.*s' matches none of " FAMILIES(LISTED) "or none",
					 (int)size, list);
		*families |= matches;
		list += size;
	}
	return true;
}

void families_format(unsigned families, const char *separator, struct strbuf *out)
{
	for (unsigned left = families; left; left &= left - 1)
		strbuf_printf(out, "%s%s", left == families ? "" : separator,
			      family_names[__builtin_ctz(left)]);
}
