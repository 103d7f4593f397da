/* block_order.h - whether an access of one block happened before that of another.
 *
 * A block publishes its writes by a fence of the device's scope and then an atomic or volatile
 * store, and its reads by such a store alone. A warp has acquired once it, or a warp that it has
 * synchronised with, has used the result of an atomic or volatile load from a word that was
 * written in that way. What a block has published is past for such a warp if the warp's block has
 * heard of it: it read a word that the other wrote in that way, or that a third wrote after it had
 * heard of the other.
 *
 * Sets of blocks have 64 bits, which larger grids share, and words share the places of a table.
 * Neither can raise a false alarm, but both may let a race pass.
 *
 * grid.sync() is followed exactly. It gives each block a new serial, and all serials of earlier
 * phases are past. A phase's first serial stands for several blocks.
 */
#ifndef KREPLAY_CPU_RUN_BLOCK_ORDER_H
#define KREPLAY_CPU_RUN_BLOCK_ORDER_H

#include "cpu/run/hazards.h"

struct record;

/* False if there is no memory. */
bool block_order_begin(const struct grid *grid);
void block_order_end(void);
void block_order_start_block(struct block *block);

/* These three do nothing when hazards are not checked. A fence follows hazards_fence. */
void block_order_fence(struct warp *warp, const struct instruction *ins);
void block_order_publish(struct warp *warp);
void block_order_acquire_from_cluster(struct warp *warp);
/* What a lane's atomic or volatile access to global memory does of those. */
void block_order_access(struct warp *warp, const struct instruction *ins, unsigned lane,
			uint64_t address, uint64_t size, bool writes);

/* For a record of another serial than the warp's. */
bool block_order_precedes(const struct warp *warp, const struct record *earlier);
uint32_t block_order_several(uint32_t serial);
/* Whether the warp has acquired through a word that leads back to that block. */
bool block_order_has_heard(const struct warp *warp, uint32_t serial);
bool block_order_is_several(uint32_t serial);
/* The number of a block in its grid. */
uint32_t block_order_number(uint32_t serial);

#endif
