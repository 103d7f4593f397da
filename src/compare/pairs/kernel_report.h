/* kernel_report.h - findings and totals for the pairs of kernels. */
#ifndef KREPLAY_COMPARE_PAIRS_KERNEL_REPORT_H
#define KREPLAY_COMPARE_PAIRS_KERNEL_REPORT_H

#include "compare/pairs/pairs.h"

void kernels_report(struct comparison *comparison, const struct pairs *pairs,
		    const struct builder *builder);

#endif
