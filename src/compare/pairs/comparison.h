/* comparison.h - what every stage of a comparison is given. The pairs, the compilers and the
 * devices go only to the stages that need them; compare.c shows which. */
#ifndef KREPLAY_COMPARE_PAIRS_COMPARISON_H
#define KREPLAY_COMPARE_PAIRS_COMPARISON_H

#include "capture/capture.h"
#include "compare/pairs/settings.h"
#include "finding/outcome.h"

struct comparison {
	const struct capture *sides[SIDES];
	const struct compare_settings *settings;
	struct outcome *outcome;
	struct error error; /* why a stage returned false */
	struct arena arena;
	bool compilers_differ;
	bool profiling;      /* there is only a head */
	size_t undone;       /* things that --time-budget left */
	size_t hazard_notes; /* offered so far; only the first few are shown */
};

/* Whether what head lacks was removed, rather than not run. */
static inline bool comparison_head_is_whole(const struct comparison *comparison)
{
	return !comparison->sides[HEAD]->partial && !comparison->sides[HEAD]->exit_status;
}

#endif
