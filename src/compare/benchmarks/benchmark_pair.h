/* benchmark_pair.h - one benchmark on both sides, and how it is reported. Private to benchmarks.c.
 */
#ifndef KREPLAY_COMPARE_BENCHMARKS_BENCHMARK_PAIR_H
#define KREPLAY_COMPARE_BENCHMARKS_BENCHMARK_PAIR_H

#include "benchmark/results.h"
#include "benchmark/track.h"

struct outcome;

struct benchmark_pair {
	const struct result *base, *head; /* one may be NULL */
	const struct track *track;        /* NULL without history */
	struct measure stand_in;          /* for a base that has no usable value, from the track */
	const struct trial *trial;        /* NULL if there are not two values to compare */
	struct ruling ruling;
	bool other_settings; /* the two are one result only by their family */
};

struct benchmark_pairs {
	struct benchmark_pair *items;
	size_t count, capacity;
};

static inline bool result_has_value(const struct result *result)
{
	return result && result->state == RESULT_MEASURED;
}

/* Adds the pair's row, its finding if it has one, and its share of the counts. A head that is not
 * `complete` has removed nothing. */
void benchmark_pair_report(const struct benchmark_pair *pair, bool complete,
			   struct outcome *outcome);
/* Whether the pair, which is of a further measurement, adds nothing to what is reported of its main
 * value, whose pair may be NULL. */
bool benchmark_pair_is_implied(const struct benchmark_pair *pair,
			       const struct benchmark_pair *main);
/* "1 ms -> 2 ms (+100.0%)", for a pair that has a trial. */
const char *benchmark_pair_change(const struct benchmark_pair *pair, struct outcome *outcome);
/* Whether it may be a time or a rate that was measured on the CPU device. Accepts NULL. */
bool benchmark_timed_on_cpu_device(const struct result *result);

#endif
