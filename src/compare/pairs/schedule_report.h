/* schedule_report.h - findings about the schedules that changed, came or went. */
#ifndef KREPLAY_COMPARE_PAIRS_SCHEDULE_REPORT_H
#define KREPLAY_COMPARE_PAIRS_SCHEDULE_REPORT_H

#include "compare/pairs/pairs.h"

void schedules_report(struct comparison *comparison, const struct pairs *pairs,
		      const struct builder *builder);

#endif
