/* regenerated.h - kernels that have an `input`, and a head that a generator remade from them. */
#ifndef KREPLAY_COMPARE_PAIRS_REGENERATED_H
#define KREPLAY_COMPARE_PAIRS_REGENERATED_H

#include "compare/code/machine_code.h"
#include "compare/pairs/comparison.h"

/* For a kernel whose text is stale, which is never compiled: broken, or unjudged. */
struct kernel_verdict regenerated_judge_stale(const struct kernel *head, struct arena *arena);

/* Says what was not regenerated. */
void regenerated_report(struct comparison *comparison);

#endif
