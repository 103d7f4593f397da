/* repetitions.h - whether the entries that share a name repeat one benchmark, or are several.
 *
 * Readers keep entries apart by their origins: the file, and the columns that are in no name. Both
 * sides are settled together, so that they come out with the same names.
 */
#ifndef KREPLAY_BENCHMARK_REPETITIONS_H
#define KREPLAY_BENCHMARK_REPETITIONS_H

#include "benchmark/results.h"

/* Repetitions whose origins differ. The strings belong to the results. */
struct pooling {
	size_t count;
	const char *name, *origins[2]; /* of an example, one with `far_apart` if there is any */
	bool far_apart;                /* its values do not look like repetitions */
};

/* Pools the repetitions, and adds its origin to the name of each of the others. Base may be empty.
 * Call it before results_finish(). */
struct pooling repetitions_settle(struct results *base, struct results *head,
				  const struct bench_settings *settings);

#endif
