/* members.h - the masks of shuffles, votes and their like, and the lanes that a shuffle reads.
 *
 * Each lane must be in its own mask, and have the same mask as the others that it names. Lanes that
 * have exited or do not exist may be named, but a value from one is undefined.
 */
#ifndef KREPLAY_CPU_RUN_MEMBERS_H
#define KREPLAY_CPU_RUN_MEMBERS_H

#include "cpu/run/machine.h"

/* For an instruction whose last operand is its mask. Does nothing when hazards are not checked. */
void members_check(struct warp *warp, const struct instruction *ins);
/* The same for a shuffle, before it writes its result; `from` is the lane that each one reads.
 * There is nothing to check if all lanes are active and all masks are full. */
void members_check_shuffle(struct warp *warp, const struct instruction *ins,
			   const uint32_t from[LANES]);

#endif
