#include "compare/run/elements.h"

#include <float.h>
#include <math.h>

#include "base/hash.h"

/* Up to this size a value counts in full towards the typical one. A value that is this many times
 * larger again is taken for a mask, such as -1e30, which must not hide all else. */
#define ORDINARY_SIZE 100.0
/* A difference of this share of the values, or of 1, is not put down to rounding. */
#define GROSS_SHARE 0.5
/* Nor is one this many times the rounding that has been seen so far. */
#define GROSS_FACTOR 30.0
/* This share of rtol is more than rounding a common factor to the results' type can add. */
#define BIAS_SHARE 0.2

enum { LEAST_BIAS_COUNT = 16, STANDARD_ERRORS = 4 };

static double value_at(const struct stretch *stretch, enum side side, size_t index)
{
	enum dtype dtype = stretch->dtypes[side];

	return dtype_to_double(dtype, dtype_load(dtype, stretch->elements[side], index));
}

static double initial_at(const struct stretch *stretch, size_t index)
{
	enum dtype dtype = stretch->dtypes[BASE];

	return dtype_to_double(dtype, dtype_load(dtype, stretch->initial, index));
}

/* The distance between neighbouring floats of about that size. */
static double spacing(enum dtype dtype, double size)
{
	int least = dtype == DTYPE_F16 ? -14 : (dtype == DTYPE_F64 ? DBL_MIN_EXP : FLT_MIN_EXP) - 1;

	return ldexp(1,
		     (size > 0 ? MAX_OF(ilogb(size), least) : least) - dtypes[dtype].fraction_bits);
}

/* Masks are alike on both sides, so the elements that differ show how large real values get. */
static double largest_ordinary(const struct stretch *stretch)
{
	double exponents = 0, count = 0;

	for (size_t i = 0; i < stretch->count; i++) {
		double base = value_at(stretch, BASE, i);

		if (isnormal(base) && base != value_at(stretch, HEAD, i)) {
			exponents += ilogb(base) + 1;
			count++;
		}
	}
	return fmax(ORDINARY_SIZE, exp2(exponents / fmax(count, 1)));
}

struct bounds {
	double relative, absolute;
	enum dtype loosest;   /* BYTES unless a side has floats */
	double size;          /* the mean of what base wrote, zeros aside; 1 if that is nothing */
	double update;        /* the mean change, if elements are judged by theirs; else 0 */
	bool has_normals;     /* base wrote some float that is neither zero nor a denormal */
	double most_rounding; /* of the slack for it, what is allowed */
};

static void measure_sizes(const struct stretch *stretch, struct bounds *bounds)
{
	double ceiling = largest_ordinary(stretch), sizes = 0, updates = 0, count = 0;

	for (size_t i = 0; i < stretch->count; i++) {
		double base = value_at(stretch, BASE, i), initial = initial_at(stretch, i);

		if (base == initial || base == 0 || !(fabs(base) <= ceiling * ORDINARY_SIZE))
			continue;
		sizes += fmin(fabs(base), ceiling);
		updates += fmin(fabs(base - initial), ceiling);
		bounds->has_normals |= fabs(base) >= FLT_MIN;
		count++;
	}
	bounds->size = count ? sizes / count : 1;
	bounds->update = count && stretch->is_update ? updates / count : 0;
}

/* Of two dtypes, the looser decides. */
static struct bounds bounds_of(const struct stretch *stretch, const struct tolerance *rtol,
			       const struct tolerance *atol)
{
	struct bounds bounds = { .most_rounding = INFINITY };

	measure_sizes(stretch, &bounds);
	for (int side = 0; side < SIDES; side++) {
		enum dtype dtype = stretch->dtypes[side];
		const struct dtype_info *info = &dtypes[dtype];
		/* A sum can end near zero and still carry the rounding errors of its terms. */
		double absolute = info->atol * bounds.size;

		if (info->class != CLASS_FLOAT)
			continue;
		if (info->size == 2) /* real results are small enough to be its denormals */
			absolute += spacing(dtype, 0);
		if (atol->given[dtype])
			bounds.most_rounding = 0;
		else if (rtol->given[dtype]) /* slack must not undo a strict rtol */
			bounds.most_rounding = fmax(info->atol - absolute, 0);
		if (rtol->given[dtype] || atol->given[dtype])
			bounds.update = 0;
		if (info->rtol > dtypes[bounds.loosest].rtol)
			bounds.loosest = dtype;
		bounds.relative =
			fmax(bounds.relative, rtol->given[dtype] ? rtol->value[dtype] : info->rtol);
		bounds.absolute =
			fmax(bounds.absolute, atol->given[dtype] ? atol->value[dtype] : absolute);
	}
	return bounds;
}

/* A value above the typical size has rounding errors to match. */
static double weight(const struct bounds *bounds, double base)
{
	return fmax(fabs(base) / bounds->size, 1);
}

/* A small step on a large value would vanish in a tolerance that follows the value. The sum is
 * rounded, though: once in a 16-bit type, and in a wider one perhaps at each operation. */
static double bound_at(const struct stretch *stretch, const struct bounds *bounds, size_t index,
		       double base)
{
	double bound = bounds->absolute + bounds->relative * fabs(base);

	if (bounds->update > 0 && bounds->loosest) {
		double update = fmax(fabs(base - initial_at(stretch, index)), bounds->update);
		double roundings = dtypes[bounds->loosest].size == 2 ? 2 : 8;

		bound = fmin(bound, dtypes[bounds->loosest].atol * bounds->update +
					    bounds->relative * update +
					    roundings * spacing(bounds->loosest, fabs(base)));
	}
	return bound + stretch->slack.spread +
	       fmin(stretch->slack.rounding * weight(bounds, base), bounds->most_rounding);
}

static bool is_gross(const struct stretch *stretch, const struct bounds *bounds, double base,
		     double error)
{
	double size = fmax(fmax(bounds->size, fabs(base)), 1);

	return error > GROSS_SHARE * size ||
	       (stretch->slack.rounding_is_measured &&
		error > GROSS_FACTOR * fmax(stretch->slack.rounding * weight(bounds, base),
					    dtypes[bounds->loosest].atol * size));
}

static void count_differing(const struct stretch *stretch, struct bounds bounds,
			    struct element_tally *tally)
{
	const enum dtype *types = stretch->dtypes;
	/* A double cannot tell all 64-bit integers apart. */
	bool exact = types[BASE] == types[HEAD] && !bounds.loosest && stretch->slack.spread == 0;

	for (size_t i = 0; i < stretch->count; i++) {
		uint64_t bits[SIDES] = { dtype_load(types[BASE], stretch->elements[BASE], i),
					 dtype_load(types[HEAD], stretch->elements[HEAD], i) };

		if (types[BASE] == types[HEAD] && bits[BASE] == bits[HEAD])
			continue;
		double base = dtype_to_double(types[BASE], bits[BASE]),
		       head = dtype_to_double(types[HEAD], bits[HEAD]), error = fabs(head - base);
		bool finite = isfinite(base) && isfinite(head);
		bool agree = finite ? error <= bound_at(stretch, &bounds, i, base)
				    : base == head || (isnan(base) && isnan(head));

		/* Small integers look like this in a buffer that was taken for floats. */
		if (!bounds.has_normals && bounds.most_rounding > 0 && types[BASE] == DTYPE_F32 &&
		    error > 0 && error < FLT_MIN)
			agree = false;
		tally->inexact++;
		tally->smaller += fabs(head) < fabs(base);
		tally->surplus += hash_mix(0, bits[HEAD]) - hash_mix(0, bits[BASE]);
		if (finite && error > tally->widest) {
			tally->widest = error;
			tally->widest_base = base;
		}
		if (finite && bounds.loosest && error > spacing(bounds.loosest, fabs(base)))
			tally->drift = fmax(tally->drift, error / weight(&bounds, base));
		if (agree && !exact)
			continue;
		tally->beyond_rounding |=
			bounds.loosest && (!finite || is_gross(stretch, &bounds, base, error));
		if (!tally->differing++) {
			tally->first = tally->compared + i;
			memcpy(tally->first_bits, bits, sizeof bits);
		}
	}
}

/* The tolerance of a 16-bit type has room for several roundings, and so for a wrong factor. */
static void measure_bias(const struct stretch *stretch, const struct bounds *bounds,
			 struct bias *bias)
{
	double least =
		fmax(bounds->size / 2, spacing(bounds->loosest, 0) / bounds->relative / BIAS_SHARE);

	bias->allowed = fmax(bias->allowed, BIAS_SHARE * bounds->relative + stretch->slack.bias +
						    stretch->slack.spread / bounds->size);
	for (size_t i = 0; i < stretch->count; i++) {
		double base = value_at(stretch, BASE, i),
		       error = value_at(stretch, HEAD, i) / base - 1;

		if (fabs(base) < least || !isfinite(error) || base == initial_at(stretch, i))
			continue;
		bias->count++;
		bias->sum += error;
		bias->squares += error * error;
	}
}

double elements_mean_error(const struct element_tally *tally)
{
	return tally->bias.sum / fmax(tally->bias.count, 1);
}

double elements_bias(const struct element_tally *tally)
{
	const struct bias *bias = &tally->bias;

	if (bias->count < LEAST_BIAS_COUNT)
		return 0;
	double mean = elements_mean_error(tally),
	       variance = fmax(bias->squares / bias->count - mean * mean, 0);

	return fabs(mean) > bias->allowed + STANDARD_ERRORS * sqrt(variance / bias->count) ? mean
											   : 0;
}

static void count_written(const struct stretch *stretch, struct element_tally *tally)
{
	enum dtype dtype = stretch->dtypes[BASE];
	uint64_t last = 0;

	for (size_t i = 0; i < stretch->count; i++) {
		uint64_t bits = dtype_load(dtype, stretch->elements[BASE], i);

		if (bits != dtype_load(dtype, stretch->initial, i)) {
			double value = dtype_to_double(dtype, bits), size = fabs(value);

			if (stretch->is_update && stretch->slack.rounding > 0)
				size = fmin(size, fabs(value - initial_at(stretch, i)));
			tally->written++;
			tally->written_distinct += bits != last;
			tally->written_fraction = tally->written_fraction || value > floor(value);
			last = bits;
			tally->written_nan += isnan(value) != 0;
			tally->written_magnitude += isfinite(value) ? size : 0;
		}
	}
}

void elements_compare(const struct stretch *stretch, const struct tolerance *rtol,
		      const struct tolerance *atol, struct element_tally *tally)
{
	size_t size = stretch->count * dtypes[stretch->dtypes[BASE]].size;

	if (stretch->dtypes[BASE] != stretch->dtypes[HEAD] ||
	    memcmp(stretch->elements[BASE], stretch->elements[HEAD], size) != 0) {
		struct bounds bounds = bounds_of(stretch, rtol, atol);

		count_differing(stretch, bounds, tally);
		if (dtypes[bounds.loosest].size == 2 && !rtol->given[bounds.loosest] &&
		    !atol->given[bounds.loosest])
			measure_bias(stretch, &bounds, &tally->bias);
	}
	if (memcmp(stretch->elements[BASE], stretch->initial, size) != 0)
		count_written(stretch, tally);
	tally->compared += stretch->count;
}

bool tolerance_parse(struct tolerance *tolerance, const char *text, struct error *error)
{
	while (*(text += strspn(text, ", "))) {
		struct span name = { text, strcspn(text, "=, ") };
		bool named = text[name.size] == '=';
		enum dtype only = dtype_named(name);
		const char *number = named ? text + name.size + 1 : text;
		char *end;
		double value = strtod(number, &end);

		if (named && (only == DTYPE_COUNT || dtypes[only].class != CLASS_FLOAT))
			return error_set(
				error,
				"'%.*s' is not f16, bf16, f32 or f64; integers are compared exactly",
				(int)name.size, name.data);
		if (end == number || !strchr(", ", *end) || !isfinite(value) || value < 0 ||
		    (!named && *end))
			return error_set(
				error,
				"expected a number from 0 up, or a list such as f16=1e-2,f32=1e-5");
		for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
			if (named ? dtype == only : !tolerance->given[dtype]) {
				tolerance->given[dtype] = true;
				tolerance->value[dtype] = value;
			}
		}
		text = end;
	}
	return true;
}
