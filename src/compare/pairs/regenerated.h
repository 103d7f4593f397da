/* regenerated.h - kernels that have an `input`, and a head that a generator remade from them. */
#ifndef KREPLAY_COMPARE_PAIRS_REGENERATED_H
#define KREPLAY_COMPARE_PAIRS_REGENERATED_H

#include "compare/pairs/comparison.h"

/* Pairs those kernels of head that no schedule launches with base's of the same input. */
void regenerated_pair_by_input(struct comparison *comparison);

/* For a kernel whose text is stale, which is never compiled: broken, or unjudged. */
struct kernel_verdict regenerated_judge_stale(const struct kernel *head, struct arena *arena);

/* Says what was not regenerated. */
void regenerated_report(struct comparison *comparison);

#endif
