/* in_flight.h - shared memory that an asynchronous operation is still using.
 *
 * From the instruction that starts a copy until the wait that covers it, nothing may touch the
 * copy's destination or write its source. Offsets are in the block's shared memory, and a range
 * lies within one variable. All of these do nothing when hazards are not checked.
 */
#ifndef KREPLAY_CPU_RUN_IN_FLIGHT_H
#define KREPLAY_CPU_RUN_IN_FLIGHT_H

#include "cpu/run/machine.h"

struct flight {
	const struct instruction *ins; /* that starts it */
	struct shared_region *region;
	uint32_t offset, size;
	bool writes; /* any number of reading ones may overlap */
};

/* Checks it as an access by that lane, and from then on reports what touches its bytes. */
void in_flight_begin(struct warp *warp, unsigned lane, const struct flight *flight);
/* It now counts as an access that the lane, which waited for it, has just made. Follow it with
 * hazards_sync_warp if the whole warp waited, or with hazards_release if others will wait too.
 * The caller moves the bytes with memcpy. Written granules get a site with SITE_ASYNC. */
void in_flight_end(struct warp *warp, unsigned lane, const struct flight *flight);

#endif
