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
/* For each op of head: an operation or constant that it has and base's schedule lacks, though a
 * side's two runs agreed on those. What head lacks does not count, since a sum of one term needs
 * no addition. The result is NULL if both sides are stable, or if the runs did not agree. */
const char **unstable_new_arithmetic(const struct pairing *pairing, struct arena *arena);
/* For each op of head: whether it and its partner may have different kernels by chance. */
const bool *unstable_chance_launches(const struct schedule_pair *pair, struct arena *arena);
/* Reports the difference of such a schedule as `unclear`, and keeps it from being launched. */
void unstable_report(struct comparison *comparison, struct schedule_pair *pair);
void unstable_note_gaps(struct comparison *comparison);

#endif
