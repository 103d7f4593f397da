/* profile.h - the rows of a profile, the costliest first. */
#ifndef KREPLAY_COMPARE_PAIRS_PROFILE_H
#define KREPLAY_COMPARE_PAIRS_PROFILE_H

#include "compare/pairs/pairs.h"

void profile_report(struct outcome *outcome, const struct pairs *pairs,
		    const struct builder *builder);

#endif
