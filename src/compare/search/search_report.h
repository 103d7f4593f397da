/* search_report.h - a tuning search's row, notes and findings. */
#ifndef KREPLAY_COMPARE_SEARCH_SEARCH_REPORT_H
#define KREPLAY_COMPARE_SEARCH_SEARCH_REPORT_H

#include "compare/search/tuning.h"

/* `compared`: some of its candidates go on to be compared as ordinary schedules. */
void search_report(struct comparison *comparison, const struct tuning *tuning, bool compared);
/* For a search that only base has. */
void search_report_absent(struct comparison *comparison, const struct tuning *tuning);

#endif
