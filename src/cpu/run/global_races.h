/* global_races.h - races on global memory, within a block and between blocks.
 *
 * Only allocations that the kernel may store to are watched; those have `lines`. line_records.h
 * keeps what was done to them, hazards.h orders the accesses of one block, and block_order.h the
 * blocks.
 */
#ifndef KREPLAY_CPU_RUN_GLOBAL_RACES_H
#define KREPLAY_CPU_RUN_GLOBAL_RACES_H

#include "cpu/run/access.h"

/* Around a launch. */
void global_races_begin(const struct grid *grid);
void global_races_end(void);

/* A pattern's access to an allocation that has `lines`, the first lane's at `offset`. It
 * comes before the access itself. If a write returns false, two of its lanes may collide, so each
 * must be stored in turn, after global_races_lane. */
void global_races_read(struct warp *warp, const struct instruction *ins,
		       const struct pattern *pattern, const struct allocation *allocation,
		       uint64_t offset);
bool global_races_write(struct warp *warp, const struct instruction *ins,
			const struct pattern *pattern, const struct allocation *allocation,
			uint64_t offset);

/* One lane's access of any size at an address that is in bounds, when hazards are checked. `bytes`
 * is what a write will store, or NULL if that is not known. */
void global_races_lane(struct warp *warp, const struct instruction *ins, unsigned lane,
		       uint64_t address, uint64_t size, bool writes, const void *bytes);

/* When a copy lands: reports if its source, which has `lines`, no longer holds the bytes. */
void global_races_check_source(struct warp *warp, const struct instruction *copy, unsigned lane,
			       uint64_t address, const uint8_t *bytes, uint32_t size);

#endif
