/* remote_races.h - hazards of accesses to the shared memory of another block of the cluster.
 *
 * Each block has its own time. Any release publishes a block's present time, and any acquire takes
 * in what the others have published. So blocks are ordered as wholes, which is coarser than the
 * order within one, and may let a race pass.
 */
#ifndef KREPLAY_CPU_RUN_REMOTE_RACES_H
#define KREPLAY_CPU_RUN_REMOTE_RACES_H

#include "cpu/run/in_flight.h"

/* Checks and records an access to `owner`'s memory, if hazards are checked. With `stays_in_flight`
 * it is a copy, which a warp of the owner ends with in_flight_end. */
void remote_races_check(struct warp *warp, unsigned lane, struct block *owner,
			const struct flight *access, bool stays_in_flight);

/* As hazards_release and hazards_acquire, where another block may be on the other side. They also
 * order global memory. */
void remote_races_release(struct warp *warp, const struct instruction *ins);
void remote_races_acquire(struct warp *warp);

#endif
