/* stats.h - whether a measure moved: past a threshold, past a floor, and out of the noise.
 *
 * Nothing here knows units, or whether up is good. docs/guides/benchmarks.md explains the rule.
 *
 *	struct measure base = measure_of_samples(before, n), head = measure_of_samples(after, m);
 *	struct suite suite = { .size = results_in_this_run };
 *	enum movement moved = movement_of(&base, &head, (struct limits){ 0.05, 1e-6 }, &suite);
 */
#ifndef KREPLAY_BENCHMARK_STATS_H
#define KREPLAY_BENCHMARK_STATS_H

#include <stdbool.h>

#include "benchmark/measure.h"

struct limits {
	double threshold; /* a fraction of the base value */
	double floor;     /* in the measures' unit; 0 for none */
};

/* An estimate of a variance on the logarithmic scale. All zeros: nothing is known. */
struct noise {
	double variance;
	double freedom; /* degrees of it */
};

/* The results that are judged together. Only `size` is needed. */
struct suite {
	size_t size;          /* the more results, the more evidence each one needs */
	struct noise within;  /* noise_typical() of their noise_within() */
	struct noise between; /* noise_typical() of their noise from run to run */
};

enum movement {
	MOVEMENT_NONE,    /* within the threshold or the floor */
	MOVEMENT_UNCLEAR, /* past both, but inside the noise */
	MOVEMENT_UP,
	MOVEMENT_DOWN,
};

/* head / base - 1, positive for a rise whatever the signs; not finite if base is 0. */
double change_of(double base, double head);

enum movement movement_of(const struct measure *base, const struct measure *head,
			  struct limits limits, const struct suite *suite);
/* The same where values also wander from run to run, by `drift` each. `base` stands for the
 * median of `base_runs` runs. */
enum movement movement_with_drift(const struct measure *base, size_t base_runs,
				  const struct measure *head, struct noise drift,
				  struct limits limits, const struct suite *suite);

/* Of the difference between the two centres. */
struct noise noise_within(const struct measure *base, const struct measure *head);
/* What many results' noise says about any one of them. The more alike they are, the more degrees
 * of freedom it has; it has none if they are few. */
struct noise noise_typical(const struct noise *noises, size_t count);

#endif
