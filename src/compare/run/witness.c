#include "compare/run/witness.h"

#include <inttypes.h>
#include <math.h>

#include "compare/run/buffer_names.h"

enum {
	MOST_LAUNCHES = 64,
	MOST_NAMED = 3,
	MOST_LISTED = 4,
	MOST_SURVEYED = 1 << 16,
	ALIGNMENT = 16
};

struct shrinker {
	struct hard_run *hard;
	struct difference *difference;
	struct difference first; /* as it was found */
	struct failure failure;
	size_t failed_op;
	unsigned launches;
};

static double value_of(const struct difference *difference, enum side side)
{
	return dtype_to_double(difference->buffer->dtypes[side], difference->bits[side]);
}

static double relative_error(double base, double head)
{
	return fabs(head - base) / fmax(fabs(base), fabs(head));
}

/* Fewer hard values may give a smaller error, but it must not fade into rounding. */
static bool is_as_clear(const struct difference *now, const struct difference *first)
{
	double base = value_of(now, BASE), head = value_of(now, HEAD);
	double was[SIDES] = { value_of(first, BASE), value_of(first, HEAD) };

	if (now->bits[BASE] == now->bits[HEAD] || fpclassify(base) != fpclassify(was[BASE]) ||
	    !isnan(head) != !isnan(was[HEAD]) || !isinf(head) != !isinf(was[HEAD]))
		return false;
	if (!isfinite(base) || !isfinite(head))
		return base != head && !(isnan(base) && isnan(head));
	if (dtypes[now->buffer->dtypes[BASE]].class != CLASS_FLOAT)
		return now->buffer->dtypes[BASE] == now->buffer->dtypes[HEAD] || base != head;
	return fabs(head - base) >= fabs(was[HEAD] - was[BASE]) / 2 &&
	       relative_error(base, head) >= relative_error(was[BASE], was[HEAD]) / 2;
}

static bool still_shows(struct shrinker *shrinker)
{
	struct hard_run *hard = shrinker->hard;

	if (shrinker->launches++ >= MOST_LAUNCHES || !hard_run_affords(hard, 1))
		return false;
	enum hard_end end = hard_run_launch(hard);

	if (!shrinker->difference && end == HARD_HEAD_FAILS &&
	    hard->failure.kind == shrinker->failure.kind) {
		shrinker->failure = hard->failure;
		shrinker->failed_op = hard->failed_op;
		return true;
	}
	if (!shrinker->difference || end != HARD_RAN)
		return false;
	struct difference now = shrinker->first;

	for (int side = 0; side < SIDES; side++) {
		size_t width = dtypes[now.buffer->dtypes[side]].size;

		now.bits[side] = 0;
		if (!instance_read(&hard->sides[side], now.buffer->sides[side], now.index * width,
				   &now.bits[side], width)) {
			hard_run_recover(hard);
			return false;
		}
	}
	if (!is_as_clear(&now, &shrinker->first))
		return false;
	*shrinker->difference = now;
	return true;
}

/* Keeps the narrower window if the difference still shows. */
static bool try_window(struct shrinker *shrinker, struct variation *variation, uint64_t first,
		       uint64_t end)
{
	struct variation was = *variation;

	variation->first = first;
	variation->end = end;
	if (still_shows(shrinker))
		return true;
	*variation = was;
	return false;
}

/* The input at the same place as the result is the likeliest cause, and then its row. */
static void guess_window(struct shrinker *shrinker, struct variation *variation)
{
	uint64_t index = shrinker->first.index, results = shrinker->first.buffer->count;
	uint64_t first = (uint64_t)((__uint128_t)index * variation->count / results);
	uint64_t length = MAX_OF(variation->count / results, 1);

	if (length < variation->count)
		try_window(shrinker, variation, first, first + length);
}

/* Halves the window while one half will do, and then trims its ends. */
static void narrow(struct shrinker *shrinker, struct variation *variation)
{
	uint64_t step;

	if (shrinker->difference)
		guess_window(shrinker, variation);
	while ((step = (variation->end - variation->first) / 2) &&
	       (try_window(shrinker, variation, variation->first, variation->first + step) ||
		try_window(shrinker, variation, variation->first + step, variation->end)))
		continue;
	for (; step; step /= 2) {
		if (variation->end - variation->first > step)
			try_window(shrinker, variation, variation->first, variation->end - step);
		if (variation->end - variation->first > step)
			try_window(shrinker, variation, variation->first + step, variation->end);
	}
}

void witness_shrink(struct hard_run *hard, struct difference *difference)
{
	struct shrinker shrinker = { .hard = hard,
				     .difference = difference,
				     .failure = hard->failure,
				     .failed_op = hard->failed_op };
	size_t varied = 0;

	if (difference)
		shrinker.first = *difference;
	for (size_t i = 0; i < hard->plan.inputs.count; i++)
		varied += hard->variations[i].round != NULL;
	for (size_t i = hard->plan.inputs.count; i-- && varied > 1;)
		if (hard->variations[i].round &&
		    try_window(&shrinker, &hard->variations[i], 0, 0)) {
			hard->variations[i].round = NULL;
			varied--;
		}
	/* Part of a sorted input would not be in order with the rest. */
	for (size_t i = 0; i < hard->plan.inputs.count; i++)
		if (hard->variations[i].round && !hard->variations[i].ascending)
			narrow(&shrinker, &hard->variations[i]);
	hard->failure = shrinker.failure;
	hard->failed_op = shrinker.failed_op;
}

static void describe_span(enum dtype dtype, const char *values, size_t count, struct strbuf *out)
{
	double least = INFINITY, most = -INFINITY;
	bool has_nan = false;

	for (size_t i = 0; i < count; i++) {
		double value = dtype_to_double(dtype, dtype_load(dtype, values, i));

		has_nan |= isnan(value) != 0;
		least = fmin(least, value);
		most = fmax(most, value);
	}
	strbuf_printf(out,
		      dtypes[dtype].class == CLASS_FLOAT ? " from %.6g to %.6g%s"
							 : " from %.0f to %.0f%s",
		      least, most, has_nan ? " or NaN" : "");
}

static void describe_input(const struct instance *head, size_t index, const struct op *focus,
			   struct strbuf *out)
{
	const struct buffer *buffer = &head->schedule->buffers[index];
	const struct variation *variation = head->seeds[index].variation;
	uint64_t length = variation->end - variation->first;
	size_t width = dtypes[variation->dtype].size, count = MIN_OF(length, MOST_SURVEYED);
	size_t skipped = variation->first * width % ALIGNMENT;
	uint64_t start = variation->first * width - skipped;
	size_t size = MIN_OF(skipped + count * width + ALIGNMENT, buffer->size - start);
	char *bytes = xcalloc(size, 1), *values = bytes + skipped;

	seed_fill(&head->seeds[index], buffer->dtype, head->outliers, start, bytes, size);
	bool uniform = memcmp(values, values + width, (count - 1) * width) == 0;

	buffer_name_add(head->schedule, index, focus, out);
	if (length == 1 && variation->count > 1)
		strbuf_printf(out, "[%" PRIu64 "]", variation->first);
	else if (length < variation->count)
		strbuf_printf(out, "[%" PRIu64 "..%" PRIu64 "]", variation->first,
			      variation->end - 1);
	if (!uniform && count > MOST_LISTED)
		describe_span(variation->dtype, values, count, out);
	for (size_t i = 0; i < (uniform ? 1 : count > MOST_LISTED ? 0 : count); i++) {
		strbuf_puts(out, i ? ", " : " = ");
		dtype_format(variation->dtype, dtype_load(variation->dtype, values, i), out);
	}
	free(bytes);
}

void witness_describe(struct hard_run *hard, const struct op *focus, struct strbuf *out)
{
	struct instance head = hard_plan_instance(&hard->plan, hard->run, HEAD, hard->variations,
						  hard->seeds[HEAD]);
	size_t varied = 0;

	for (size_t i = 0; i < hard->plan.inputs.count; i++) {
		if (!hard->variations[i].round || varied++ >= MOST_NAMED)
			continue;
		strbuf_puts(out, varied > 1 ? " and " : "");
		describe_input(&head, hard->plan.inputs.items[i].sides[HEAD], focus, out);
	}
	if (varied > MOST_NAMED)
		strbuf_printf(out, " and %zu more", varied - MOST_NAMED);
}
