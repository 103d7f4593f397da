#include "benchmark/repetitions.h"

#include <ctype.h>
#include <math.h>

#include "base/match.h"
#include "base/text.h"
#include "benchmark/numeric.h"

enum { BEFORE, AFTER, SIDE_COUNT };

/* Repetitions seldom differ by this factor, and sizes or dtypes mostly do. */
static const double far_ratio = 1.5;

/* The entries of one name and one origin. */
struct part {
	const char *origin;
	VEC(double) values[SIDE_COUNT];
	bool on[SIDE_COUNT];
};

struct namesakes {
	VEC(struct part *) parts;
	size_t counts[SIDE_COUNT], shared;
	bool settled, apart;
};

struct settling {
	struct results *sides[SIDE_COUNT];
	const struct bench_settings *settings;
	struct arena arena;
	struct pooling pooling;
};

static void *find_or_add(struct arena *arena, struct map *map, const char *key, size_t size)
{
	void **slot = map_slot(map, span_of(key));

	return *slot ? *slot : (*slot = arena_alloc(arena, 1, size));
}

static void add_to_part(struct arena *arena, struct namesakes *namesakes, struct part *part,
			int side, const struct result *result)
{
	if (!part->on[side]) {
		part->on[side] = true;
		namesakes->counts[side]++;
		namesakes->shared += part->on[!side];
	}
	VEC_EACH (sample, result->samples)
		ARENA_PUSH(arena, part->values[side], *sample);
	VEC_EACH (summary, result->summaries)
		ARENA_PUSH(arena, part->values[side], summary->value);
}

static bool lie_far_apart(const struct namesakes *namesakes, int side)
{
	double low = INFINITY, high = 0;

	VEC_EACH (each, namesakes->parts) {
		size_t count = (*each)->values[side].count;
		double median =
			count ? fabs(numbers_median((*each)->values[side].items, count)) : NAN;

		low = fmin(low, median);
		high = fmax(high, median);
	}
	return high > low * far_ratio;
}

/* How plainly a file's name says that it is one run of several. */
enum numbering { UNNUMBERED, NUMBERED, NUMBERED_AS_RUN };

/* Leaves out the numbers of "run2", "bench-2" and "2/bench", but not that of "fp16". */
static const char *without_numbers(struct arena *arena, const char *path, bool *as_run)
{
	char *kept = arena_strdup(arena, path), *out = kept;
	struct span word = { path, 0 };

	for (const char *at = path; *at; at++) {
		bool after_run = words_hold("run rep repeat repetition trial round attempt", word);
		size_t digits = strspn(at, "0123456789");

		if (digits &&
		    (after_run || word.data + word.size != at || !word.size ||
		     words_hold("t bench benchmark result results out output log", word))) {
			*as_run |= after_run;
			at += digits - 1;
			word.size = 0;
		} else if (isalnum((unsigned char)*at)) {
			if (word.data + word.size != at || !word.size)
				word = (struct span){ at, 0 };
			word.size++;
			*out++ = *at;
		}
	}
	*out = '\0';
	return kept;
}

static enum numbering numbering_of(struct arena *arena, const struct namesakes *namesakes)
{
	const char *first = NULL;
	bool as_run = false;

	VEC_EACH (part, namesakes->parts) {
		const char *stem = without_numbers(arena, (*part)->origin, &as_run);

		if (first && !text_equal(first, stem))
			return UNNUMBERED;
		first = stem;
	}
	return as_run ? NUMBERED_AS_RUN : NUMBERED;
}

static void settle(struct settling *settling, struct namesakes *namesakes, enum origin_kind kind,
		   const struct result *example)
{
	const size_t *counts = namesakes->counts;
	struct pooling *pooling = &settling->pooling;

	namesakes->settled = true;
	if (counts[BEFORE] < 2 && counts[AFTER] < 2)
		return;
	bool far_before = lie_far_apart(namesakes, BEFORE),
	     far_after = lie_far_apart(namesakes, AFTER);
	/* One repetition may be an outlier, but seldom in both runs. */
	bool always_far = (far_before || counts[BEFORE] < 2) && (far_after || counts[AFTER] < 2);
	bool far = far_before || far_after, one_sided = !counts[BEFORE] || !counts[AFTER];
	/* What a measurement or a clock gave does not come again in the next run. */
	bool recur = namesakes->shared == MIN_OF(counts[BEFORE], counts[AFTER]);
	enum numbering numbering =
		kind == ORIGIN_FILE ? numbering_of(&settling->arena, namesakes) : NUMBERED;

	if (numbering == NUMBERED_AS_RUN)
		return;
	if (numbering == UNNUMBERED)
		namesakes->apart = far || one_sided || namesakes->shared;
	else
		namesakes->apart = recur && (always_far || (kind == ORIGIN_DETAILS && !one_sided));
	if (namesakes->apart || !counts[AFTER] || example->main || example->ignored)
		return;
	if (!pooling->count++ || (far && !pooling->far_apart))
		*pooling = (struct pooling){ pooling->count,
					     example->name,
					     { namesakes->parts.items[0]->origin,
					       namesakes->parts.items[1]->origin },
					     far };
}

static void set_apart(const struct settling *settling, struct arena *arena, struct result *result,
		      const char *origin)
{
	const char **const texts[] = { &result->name, &result->identity, &result->family,
				       &result->main };

	for (size_t i = 0; *origin && i < COUNT_OF(texts); i++)
		if (*texts[i])
			*texts[i] = arena_printf(arena, "%s %s", *texts[i], origin);
	result->names.own[NAME_SET_APART] = result->name;
	result_apply_settings(result, settling->settings);
}

static void settle_kind(struct settling *settling, enum origin_kind kind)
{
	struct arena *arena = &settling->arena;
	struct map by_name = { 0 }, by_origin = { 0 };
	VEC(struct namesakes *) of_results = { 0 };
	size_t index = 0;

	for (int side = 0; side < SIDE_COUNT; side++)
		VEC_EACH (each, settling->sides[side]->all) {
			const char *key = result_key(*each, SAME_HARDWARE, arena);
			const char *origin = (*each)->origins[kind];
			struct namesakes *namesakes =
				find_or_add(arena, &by_name, key, sizeof *namesakes);
			struct part *part = find_or_add(
				arena, &by_origin, arena_printf(arena, "%s\x1f%s", key, origin),
				sizeof *part);

			if (!part->origin)
				ARENA_PUSH(arena, namesakes->parts, part);
			part->origin = origin;
			add_to_part(arena, namesakes, part, side, *each);
			ARENA_PUSH(arena, of_results, namesakes);
		}
	for (int side = 0; side < SIDE_COUNT && of_results.items; side++)
		VEC_EACH (each, settling->sides[side]->all) {
			struct namesakes *namesakes = of_results.items[index++];

			if (!namesakes->settled)
				settle(settling, namesakes, kind, *each);
			if (namesakes->apart)
				set_apart(settling, &settling->sides[side]->arena, *each,
					  (*each)->origins[kind]);
		}
	map_release(&by_name);
	map_release(&by_origin);
}

static void pool_namesakes(struct results *results, struct arena *arena)
{
	struct map by_key = { 0 };
	size_t kept = 0;

	VEC_EACH (each, results->all) {
		struct result *result = *each;
		struct result *first = map_keep_first(
			&by_key, span_of(result_key(result, SAME_HARDWARE, arena)), result);

		if (first == result) {
			results->all.items[kept++] = result;
			continue;
		}
		if (result->state > first->state) {
			first->state = result->state;
			first->why = result->why;
		}
		VEC_EACH (sample, result->samples)
			VEC_PUSH(first->samples, *sample);
		VEC_EACH (summary, result->summaries)
			VEC_PUSH(first->summaries, *summary);
		VEC_RELEASE(result->samples);
		VEC_RELEASE(result->summaries);
	}
	results->all.count = kept;
	map_release(&by_key);
}

/* Most runs have one file and no such columns, and need not pay for the search. */
static bool origins_differ(const struct settling *settling, enum origin_kind kind)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct results *results = settling->sides[side];

		VEC_EACH (result, results->all)
			if (!text_equal((*result)->origins[kind],
					results->all.items[0]->origins[kind]))
				return true;
	}
	return false;
}

struct pooling repetitions_settle(struct results *base, struct results *head,
				  const struct bench_settings *settings)
{
	struct settling settling = { { base, head }, .settings = settings };
	bool any = false;

	for (enum origin_kind kind = 0; kind < ORIGIN_KIND_COUNT; kind++)
		if (origins_differ(&settling, kind)) {
			settle_kind(&settling, kind);
			any = true;
		}
	for (int side = 0; any && side < SIDE_COUNT; side++)
		pool_namesakes(settling.sides[side], &settling.arena);
	arena_release(&settling.arena);
	return settling.pooling;
}
