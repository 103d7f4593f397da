/* strands.h - what happens to lanes at the end of a segment.
 *
 * The strand being run is not in its warp's list. Each function here takes its lanes from
 * warp->active and, unless it says otherwise, puts them in the list at their new places.
 */
#ifndef KREPLAY_CPU_RUN_STRANDS_H
#define KREPLAY_CPU_RUN_STRANDS_H

#include "cpu/run/machine.h"

/* Joins a strand that is already there. */
static inline void strand_add(struct warp *warp, uint32_t segment, uint32_t lanes,
			      enum strand_state state)
{
	for (uint32_t i = 0; i < warp->strand_count; i++) {
		if (warp->strands[i].segment == segment && warp->strands[i].state == state) {
			warp->strands[i].lanes |= lanes;
			return;
		}
	}
	warp->strands[warp->strand_count++] = (struct strand){ segment, lanes, state };
}

static inline const struct segment *segment_of(const struct warp *warp, const struct strand *strand)
{
	return &warp->block->program->segments.items[strand->segment];
}

/* calls.c */
void strand_call(struct warp *warp, const struct segment *segment);
/* NULL if the lane's address is not a function's. */
const struct function *call_target(struct warp *warp, const struct instruction *call,
				   unsigned lane);
void strand_return(struct warp *warp);
void strand_switch(struct warp *warp, const struct segment *segment);

/* meetings.c: lets waiting strands go on if all the lanes that they wait for have come.
 * Returns whether any did. */
bool meetings_resolve(struct warp *warp);
/* The lanes that the active ones wait for at a warp-wide instruction. */
uint32_t meeting_members(struct warp *warp, const struct instruction *ins, uint32_t lanes);

/* barriers.c: the warp has no lane that can run. Arrives at the barrier that they wait at,
 * leaves the block if none is left, or faults. */
void warp_stall(struct warp *warp);
void barrier_complete_if_full(struct block *block, int32_t number);
/* Faults, naming a barrier that cannot complete. */
_Noreturn void barriers_report_deadlock(struct block *block);

#endif
