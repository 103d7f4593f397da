/* schedules.h - pairs schedules, and the kernels that they launch. */
#ifndef KREPLAY_COMPARE_PAIRS_SCHEDULES_H
#define KREPLAY_COMPARE_PAIRS_SCHEDULES_H

#include "compare/pairs/kernels.h"

/* Leaves out the candidates of searches. */
void schedules_pair(struct pair_finder *finder);
/* `base` may be NULL in both. */
void schedules_add_pair(struct pair_finder *finder, const struct schedule *base,
			const struct schedule *head);
struct schedule_pair schedule_pair_of_rivals(const struct schedule *base,
					     const struct schedule *head, struct arena *arena);

#endif
