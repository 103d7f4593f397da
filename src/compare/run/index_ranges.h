/* index_ranges.h - finds which integer inputs are indexes, and their valid range, by trying base.
 */
#ifndef KREPLAY_COMPARE_RUN_INDEX_RANGES_H
#define KREPLAY_COMPARE_RUN_INDEX_RANGES_H

#include "compare/run/hard_run.h"

/* Settles the role, range and sentinels of each integer input of the plan. Where base cannot be
 * tried, an input is taken for indexes within its recorded values, and false is returned. */
bool index_ranges_find(struct hard_run *hard);

#endif
