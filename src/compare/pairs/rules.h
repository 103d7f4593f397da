/* rules.h - what the configuration says about kernels and schedules by name. */
#ifndef KREPLAY_COMPARE_PAIRS_RULES_H
#define KREPLAY_COMPARE_PAIRS_RULES_H

#include "capture/capture.h"
#include "compare/pairs/settings.h"

struct outcome;

/* The settings with the matching rules applied: those for `kernel` or, if that is NULL, for each
 * kernel that the schedule launches; then those for the schedule, which may be NULL. */
struct compare_settings rules_apply(const struct compare_settings *settings,
				    const struct schedule *schedule, const struct kernel *kernel);

/* Both captures without the ignored schedules, the kernels that only they launch, and the ignored
 * kernels that nothing launches. Counts what is ignored. The views borrow from the captures. */
void rules_make_views(const struct compare_settings *settings,
		      const struct capture *const sides[SIDES], struct capture views[SIDES],
		      struct outcome *outcome);
/* A view to add kernels and schedules to. */
struct capture rules_empty_view(const struct capture *capture);
void rules_release_views(struct capture views[SIDES]);

/* Drops the `source` and `code` findings of ignored kernels that a schedule still launches. */
void rules_drop_findings(const struct compare_settings *settings, struct outcome *outcome);

#endif
