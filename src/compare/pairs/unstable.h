/* unstable.h - schedules that a recording could not pin down: unstable, incomplete, or with gaps.
 */
#ifndef KREPLAY_COMPARE_PAIRS_UNSTABLE_H
#define KREPLAY_COMPARE_PAIRS_UNSTABLE_H

#include "compare/pairs/pairs.h"

/* Why a schedule may differ though nothing changed; NULL if it should not. Accepts NULL. */
const char *unstable_reason(const struct schedule *schedule);
/* Whether the launches are the same, but base's recorder did not follow all their pointers, and so
 * found other inputs and outputs. If so, a note says that those are not compared. */
bool unstable_base_predates(struct comparison *comparison, const struct schedule *base,
			    const struct schedule *head);
/* Whether a launch and its partner may have different kernels by chance. */
bool unstable_kernels_may_differ(const struct pairing *pairing, size_t head_op);
/* Reports the difference of such a schedule as `unclear`, and keeps it from being launched. */
void unstable_report(struct comparison *comparison, struct schedule_pair *pair);
void unstable_note_gaps(struct comparison *comparison);

#endif
