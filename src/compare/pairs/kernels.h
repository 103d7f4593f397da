/* kernels.h - the distinct pairs of kernels, so that each is compiled and judged once. */
#ifndef KREPLAY_COMPARE_PAIRS_KERNELS_H
#define KREPLAY_COMPARE_PAIRS_KERNELS_H

#include "base/map.h"
#include "compare/pairs/pairs.h"

/* Adds to `pairs`. Set the first three members, and call kernels_index(). */
struct pair_finder {
	struct comparison *comparison;
	struct pairs *pairs;
	const struct builder *builder;
	struct map by_key;
	struct map known[SIDES];  /* identity -> a kernel of that side */
	struct map paired[SIDES]; /* the same, for kernels that are in some pair */
	struct map
		aliases; /* a kernel that base shares with head, by address -> base's id for it */
};

void kernels_index(struct pair_finder *finder);
struct kernel_pair *kernels_note_pair(struct pair_finder *finder, const struct kernel *base,
				      const struct kernel *head, const struct schedule *schedule);
/* After the schedules: pairs the kernels that none of them launches. */
void kernels_pair_unscheduled(struct pair_finder *finder);
/* Leaves the pairs. */
void pair_finder_release(struct pair_finder *finder);

#endif
