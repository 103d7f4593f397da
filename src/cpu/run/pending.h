/* pending.h - the asynchronous operations of a block that nobody has waited for yet.
 *
 * Bulk copies and wgmma do their work when they are issued. What is put off is their completion:
 * until the wait that covers them, their shared memory is in flight (see in_flight.h).
 */
#ifndef KREPLAY_CPU_RUN_PENDING_H
#define KREPLAY_CPU_RUN_PENDING_H

#include "cpu/run/in_flight.h"

/* A copy into the block's shared memory, which reports its bytes to one of its mbarriers. */
struct incoming_copy {
	struct flight flight;
	const uint8_t *barrier;
};

/* A copy out of it, which belongs to a bulk group of one thread. */
struct outgoing_copy {
	struct flight flight;
	uint32_t thread, group;
};

struct pending_product {
	const struct instruction *ins;
	uint32_t group, piece_count;
};

struct pending_warpgroup {
	VEC(struct pending_product) products; /* oldest first */
	VEC(uint32_t) pieces;                 /* what those read; see async_proxy.h */
};

struct pending_warp {
	uint32_t bulk_groups[LANES], product_groups; /* committed; only differences matter */
	bool has_fenced, has_fenced_since_wait;      /* with wgmma.fence */
	uint64_t unfenced;           /* a bit for each accumulator that needs that fence */
	uint32_t at_cluster_barrier; /* lanes that have arrived in its current phase */
	/* Tests of a barrier that have failed since the cluster's signals were last seen to grow.
	 */
	uint32_t failed_waits, failed_lanes;
	uint64_t signals;
};

struct pending {
	bool is_used;
	VEC(struct incoming_copy) incoming;
	VEC(struct outgoing_copy) outgoing;
	uint8_t *box; /* room for one tensor copy */
	size_t box_capacity;
	struct pending_warpgroup warpgroups[WARPGROUPS];
	struct pending_warp warps[MOST_WARPS];
};

/* Accepts NULL. */
void pending_free(struct pending *pending);
void pending_clear(struct pending *pending);

static inline struct pending *pending_of(struct block *block)
{
	block->pending->is_used = true;
	return block->pending;
}

static inline struct pending_warp *pending_of_warp(struct warp *warp)
{
	return &pending_of(warp->block)->warps[warp->index];
}

/* The active lanes have tested a barrier in vain, and step aside. Returns whether every thread of
 * the cluster that can run does nothing else, so that the wait can never end. */
bool pending_note_failed_wait(struct warp *warp);

#endif
