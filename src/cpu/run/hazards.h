/* hazards.h - races on shared memory, and reads of shared memory that nothing wrote.
 *
 * Each granule of shared memory remembers its last write and its reads as a stamp:
 *
 *   bits 13-31  time, which advances whenever threads synchronise
 *   bit  12     the access was atomic or volatile
 *   bits 0-11   who: a thread, several threads of one warp, or several warps
 *
 * Beside each stamp lies the site of its instruction, for the report.
 *
 * Time runs on from block to block, so nothing has to be cleared between them. An access is
 * safely past if it is older than `floor`, the last barrier of the whole block. Narrower kinds of
 * synchronisation are followed with a vector clock per warp. Where a stamp has lost detail, the
 * access is taken to be in order.
 *
 * Reads of bytes that were written before the last barrier cannot be wrong by themselves. They are
 * only logged, and are stamped if a write near them follows before the next.
 */
#ifndef KREPLAY_CPU_RUN_HAZARDS_H
#define KREPLAY_CPU_RUN_HAZARDS_H

#include "cpu/run/hazard_list.h"

#include <string.h>

enum { READ_LOG_CAPACITY = 8192, REPORTED_BITS = 8 };

struct logged_read {
	const struct pattern *pattern;
	uint32_t offset; /* of the first active lane, in the block's shared memory */
	uint32_t stamp;  /* of the warp's lane 0 */
	uint32_t size, site;
};

/* The accesses before `floor`, and those of `warps` before `time`. */
struct history {
	uint32_t floor, warps, time;
	uint8_t epoch;
};

struct hazards {
	uint32_t *written, *read;       /* stamps by granule */
	uint32_t *written_at, *read_at; /* their sites */
	uint32_t *readers;              /* how many, where `read` is in flight */
	/* Where several threads stored one value, a bit for each of their lanes and warps. */
	uint32_t *writing_lanes, *writing_warps;
	uint32_t granule_bits;
	uint32_t epoch; /* how often time has started over */
	bool has_flights;
	/* Warps that may have learnt of another block's work, and whether one has passed that on.
	 */
	uint32_t acquired;
	bool passes_on_acquire;
	uint64_t heard_of;          /* see block_order.h */
	uint32_t serial;            /* see block_order.h */
	struct history fenced;      /* what its next atomic or volatile store will publish */
	uint32_t start, floor, now; /* times, shifted as in a stamp */
	uint32_t generation;        /* of the log; it changes when the log is emptied */
	uint32_t log_count;
	uint32_t proxy_fence; /* the time of the last one */
	/* See remote_races.h: the time of the last release, one after the last access by another
	 * block, and what the others had published at the last acquire. */
	uint32_t published, after_remote, known_of_block[MOST_CLUSTER_BLOCKS];
	uint32_t known[MOST_WARPS]
		      [MOST_WARPS];      /* [w][v]: what v did before this time is past for w */
	uint32_t released[MOST_WARPS];   /* what an acquire learns */
	uint32_t to_release[MOST_WARPS]; /* the same, after the next atomic or volatile write */
	bool has_fence_to_release;
	uint32_t arrived[BARRIERS][MOST_WARPS]; /* what bar.arrive tells the warps that wait */
	uint32_t known_of_any[MOST_WARPS];      /* the latest in known[w], but for w's own */
	uint64_t reported[1 << REPORTED_BITS];  /* see hazard_list.c */
	struct logged_read log[READ_LOG_CAPACITY];
};

/* NULL if there is no memory. */
struct hazards *hazards_new(const struct block *block);
void hazards_free(struct hazards *hazards);
void hazards_start_block(struct block *block);

/* Check and record one lane's access, at an offset in the block's shared memory. A write is
 * checked before it is done; `bytes` is what it will store, or NULL if that is not known. */
void hazards_read(struct warp *warp, const struct instruction *ins, unsigned lane, uint32_t offset,
		  uint32_t size);
void hazards_write(struct warp *warp, const struct instruction *ins, unsigned lane,
		   struct shared_region *region, uint32_t offset, uint32_t size, const void *bytes);
/* Reports that an access races with the granule's last write, or else with its reads. */
void hazards_report_race(struct warp *warp, const struct instruction *ins, unsigned lane,
			 uint32_t granule, bool writes, bool after_write);
/* The stamp for a granule to which one more thread stores the value that is there. */
uint32_t hazards_share_write(struct hazards *hazards, uint32_t granule, uint32_t mine);
/* Stamps the logged reads. */
void hazards_flush(struct block *block);

/* When the barrier of that number is complete. */
void hazards_barrier(struct block *block, uint32_t number);
/* These do nothing when hazards are not checked. A warp that arrives at a barrier without waiting
 * learns nothing there, and what it does next is not past for those that wait. */
void hazards_arrive(struct warp *warp, uint32_t number);
void hazards_sync_warp(struct warp *warp);
void hazards_fence(struct warp *warp);
void hazards_release(struct warp *warp);
void hazards_acquire(struct warp *warp);
/* What `other` did before its last synchronisation is past for the warp. */
void hazards_follow(struct warp *warp, const struct warp *other);

struct place_name {
	char text[300];
};

struct place_name hazards_name_place(const struct block *block, uint32_t offset);

static inline uint64_t block_number(const struct block *block)
{
	const uint32_t *blocks = block->grid->blocks;
	return ((uint64_t)block->id[2] * blocks[1] + block->id[1]) * blocks[0] + block->id[0];
}

/* The stamp of a plain access by the warp's lane 0; other lanes add their number. */
static inline uint32_t hazards_stamp(const struct warp *warp)
{
	uint32_t floor = warp->block->hazards->floor;
	return (warp->stamp > floor ? warp->stamp : floor) + warp->index * LANES;
}

/* A fence tells no other warp anything until an atomic or volatile write follows it. */
static inline void hazards_release_fences(struct hazards *hazards)
{
	if (hazards->has_fence_to_release)
		memcpy(hazards->released, hazards->to_release, sizeof(hazards->released));
	hazards->has_fence_to_release = false;
}

/* Must precede the stamping of a write. */
static inline void hazards_touch(struct block *block, struct shared_region *region)
{
	if (region->logged == block->hazards->generation) {
		region->is_updated_in_place = true;
		hazards_flush(block);
	}
	region->last_write = block->hazards->now;
}

#endif
