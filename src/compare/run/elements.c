#include "compare/run/elements.h"

#include <math.h>

/* A sum of large terms can end near zero and still carry their rounding errors, so the default
 * atol grows with a buffer's typical magnitude. The cap keeps masks such as -1e30 from hiding all.
 */
#define MOST_ATOL_GROWTH 100.0

static double typical_magnitude(const struct stretch *stretch)
{
	enum dtype dtype = stretch->dtypes[BASE];
	double sum = 0;

	for (size_t i = 0; i < stretch->count; i++) {
		double size =
			fabs(dtype_to_double(dtype, dtype_load(dtype, stretch->elements[BASE], i)));

		sum += isfinite(size) ? fmin(size, MOST_ATOL_GROWTH) : 0;
	}
	return fmax(sum / (double)stretch->count, 1);
}

struct bounds {
	double relative, absolute;
};

/* Of two dtypes, the looser decides. */
static struct bounds bounds_of(const struct stretch *stretch, const struct tolerance *rtol,
			       const struct tolerance *atol)
{
	double magnitude = typical_magnitude(stretch);
	struct bounds bounds = { 0, 0 };

	for (int side = 0; side < SIDES; side++) {
		enum dtype dtype = stretch->dtypes[side];

		if (dtypes[dtype].class != CLASS_FLOAT)
			continue;
		bounds.relative = fmax(bounds.relative, rtol->given[dtype] ? rtol->value[dtype]
									   : dtypes[dtype].rtol);
		bounds.absolute =
			fmax(bounds.absolute, atol->given[dtype] ? atol->value[dtype]
								 : dtypes[dtype].atol * magnitude);
	}
	return bounds;
}

static void count_differing(const struct stretch *stretch, struct bounds bounds,
			    struct element_tally *tally)
{
	const enum dtype *types = stretch->dtypes;
	/* A double cannot tell all 64-bit integers apart. */
	bool exact = types[BASE] == types[HEAD] && dtypes[types[BASE]].class != CLASS_FLOAT &&
		     stretch->slack == 0;

	for (size_t i = 0; i < stretch->count; i++) {
		uint64_t bits[SIDES] = { dtype_load(types[BASE], stretch->elements[BASE], i),
					 dtype_load(types[HEAD], stretch->elements[HEAD], i) };

		if (types[BASE] == types[HEAD] && bits[BASE] == bits[HEAD])
			continue;
		double base = dtype_to_double(types[BASE], bits[BASE]),
		       head = dtype_to_double(types[HEAD], bits[HEAD]);
		bool finite = isfinite(base) && isfinite(head);
		bool agree = finite ? fabs(head - base) <= bounds.absolute + stretch->slack +
								   bounds.relative * fabs(base)
				    : base == head || (isnan(base) && isnan(head));

		tally->widest = fmax(tally->widest, finite ? fabs(head - base) : 0);
		if ((exact || !agree) && !tally->differing++) {
			tally->first = tally->compared + i;
			memcpy(tally->first_bits, bits, sizeof bits);
		}
	}
}

static void count_written(const struct stretch *stretch, struct element_tally *tally)
{
	enum dtype dtype = stretch->dtypes[BASE];

	for (size_t i = 0; i < stretch->count; i++) {
		uint64_t bits = dtype_load(dtype, stretch->elements[BASE], i);

		if (bits != dtype_load(dtype, stretch->initial, i)) {
			double value = dtype_to_double(dtype, bits);

			tally->written++;
			tally->written_nan += isnan(value) != 0;
			tally->written_magnitude += isfinite(value) ? fabs(value) : 0;
		}
	}
}

void elements_compare(const struct stretch *stretch, const struct tolerance *rtol,
		      const struct tolerance *atol, struct element_tally *tally)
{
	size_t size = stretch->count * dtypes[stretch->dtypes[BASE]].size;

	if (stretch->dtypes[BASE] != stretch->dtypes[HEAD] ||
	    memcmp(stretch->elements[BASE], stretch->elements[HEAD], size) != 0)
		count_differing(stretch, bounds_of(stretch, rtol, atol), tally);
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
