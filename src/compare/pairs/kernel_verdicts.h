/* kernel_verdicts.h - gives each distinct pair of kernels its verdict. */
#ifndef KREPLAY_COMPARE_PAIRS_KERNEL_VERDICTS_H
#define KREPLAY_COMPARE_PAIRS_KERNEL_VERDICTS_H

#include "compare/pairs/pairs.h"

/* Builds what it takes to judge the pairs, and whatever else the builder was asked for. */
bool kernels_build(struct comparison *comparison, const struct pairs *pairs,
		   struct builder *builder);
/* The verdicts' strings live in `arena`. */
void kernels_judge(const struct pairs *pairs, const struct builder *builder, struct arena *arena);

#endif
