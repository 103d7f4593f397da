/* explain.h - gives the finding about a pair the evidence that reports group it by and show. */
#ifndef KREPLAY_COMPARE_PAIRS_EXPLAIN_H
#define KREPLAY_COMPARE_PAIRS_EXPLAIN_H

#include "compare/pairs/pairs.h"

struct explainer {
	struct comparison *comparison;
	const struct builder *builder;
	size_t disassembled; /* kernels */
};

void explain_kernel(struct explainer *explainer, const struct kernel_pair *pair,
		    struct finding *finding);
void explain_schedule(struct explainer *explainer, const struct schedule_pair *pair,
		      struct finding *finding);

#endif
