/* inputs.h - notes that name inputs. Each shard makes the same ones, which `merge` gives once. */
#ifndef KREPLAY_COMPARE_PAIRS_INPUTS_H
#define KREPLAY_COMPARE_PAIRS_INPUTS_H

struct comparison;
struct pairs;

/* Call it while head still has all its schedules. */
void inputs_note_omitted(struct comparison *comparison);
/* Call it once schedules are paired. */
void inputs_note_differing(struct comparison *comparison, const struct pairs *pairs);

#endif
