/* async_proxy.h - checks of what bulk copies and wgmma read from shared memory.
 *
 * They go through what PTX calls the async proxy, which sees an ordinary store only after a
 * fence.proxy.async. They read whole pieces of 16 bytes, and the first granule of a piece stands
 * for all of it here. These functions do nothing when hazards are not checked.
 */
#ifndef KREPLAY_CPU_RUN_ASYNC_PROXY_H
#define KREPLAY_CPU_RUN_ASYNC_PROXY_H

#include "cpu/run/in_flight.h"

enum { PIECE_BYTES = 16 };

void async_proxy_fence(struct warp *warp);
/* Reports a store to the flight's bytes that no fence has followed. */
void async_proxy_check(struct warp *warp, unsigned lane, const struct flight *flight);

/* As async_proxy_check and in_flight_begin, for reads by the whole warp. `pieces` holds offsets in
 * the block's shared memory, of which every `stride`-th is taken. */
void async_proxy_begin_reads(struct warp *warp, const struct instruction *ins,
			     const uint32_t *pieces, size_t count, size_t stride);
/* As in_flight_end. */
void async_proxy_end_reads(struct warp *warp, const uint32_t *pieces, size_t count);

#endif
