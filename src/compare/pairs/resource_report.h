/* resource_report.h - what the resources of recorded, generated and loose kernels give rise to. */
#ifndef KREPLAY_COMPARE_PAIRS_RESOURCE_REPORT_H
#define KREPLAY_COMPARE_PAIRS_RESOURCE_REPORT_H

#include "compare/pairs/pairs.h"

/* Asks for the kernels that may not fit the schedule's new or larger blocks, changed or not. */
void resources_want(const struct schedule_pair *pair, struct builder *builder);

/* Reports as `broken` the first launch that no GPU has the registers for, unless that was so on
 * base. Returns whether there is one. Kernels must have been judged. */
bool resources_report_unlaunchable(struct comparison *comparison, const struct builder *builder,
				   const struct schedule_pair *pair);

/* One finding at most for each changed or new kernel, and for each such entry of a loose file. */
void resources_report(struct comparison *comparison, const struct pairs *pairs,
		      const struct builder *builder);

#endif
