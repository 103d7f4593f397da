/* unchanged.h - takes out of a comparison what is the same on both sides, so that the later stages
 * pay only for what changed. The outcome is the one that they would have reached. */
#ifndef KREPLAY_COMPARE_PAIRS_UNCHANGED_H
#define KREPLAY_COMPARE_PAIRS_UNCHANGED_H

#include "compare/pairs/comparison.h"

/* Narrows views from rules_make_views(), counts what it took as identical and compared, and fetches
 * the sources of what is left. On failure the views are released. */
bool unchanged_exclude(const struct comparison *comparison, struct capture views[SIDES],
		       struct error *error);

#endif
