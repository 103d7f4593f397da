/* hazards.h - which of the CPU device's hazards are new on head, and which head has removed.
 *
 * A hazard does not stop a launch, so one that both sides have leaves their results to be compared.
 */
#ifndef KREPLAY_COMPARE_RUN_HAZARDS_H
#define KREPLAY_COMPARE_RUN_HAZARDS_H

#include "compare/run/run_pair.h"

struct comparison;

/* Takes the hazards of a side that has run or failed, before its instance is released. */
void hazards_keep(struct run_pair *run, enum side side);
/* After both sides: makes the run broken if head has a new hazard at a launch that base got
 * through. `failed` is the op at which each side stopped, or UNPAIRED. Returns false if the
 * compiler or the device gave out. */
bool hazards_judge(struct run_pair *run, const size_t failed[SIDES], struct error *error);
/* Whether head has removed a hazard up to its `op`, from which on base's results are no reference.
 * UNPAIRED stands for the last. */
bool hazards_fixed_by(const struct run_pair *run, size_t op);
/* Tells of the hazards and faults that head has removed, and of the hazards that it still has. */
void hazards_note(struct comparison *comparison, const struct run_pair *run);

#endif
