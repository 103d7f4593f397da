/* renames.h - pairs a schedule that only head has with the one of base that it used to be. */
#ifndef KREPLAY_COMPARE_PAIRS_RENAMES_H
#define KREPLAY_COMPARE_PAIRS_RENAMES_H

#include "base/map.h"
#include "compare/pairs/comparison.h"

/* `partners` has, for each side and schedule, the other side's schedule or NULL. Fills in more.
 * `known` has each side's kernels by identity. */
void renames_find(struct comparison *comparison, const struct map known[SIDES],
		  const struct schedule **partners[SIDES]);
/* One finding for each file that moved, and for each test that was renamed with all its cases. */
void renames_report(struct comparison *comparison, const struct schedule *const *partners_of_head);

#endif
