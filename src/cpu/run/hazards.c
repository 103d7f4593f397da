#include "cpu/run/hazards.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	WHO_WARP = 1024, /* plus the warp: several of its threads */
	WHO_MANY = 2048, /* several warps */
	WHO_MASK = 4095,
	STRONG = 1 << 12,
	TICK = 1 << 13,
};

/* Time starts over before a block once it has passed this, and within one that lasts this long. */
#define LONGEST_TIME (UINT32_C(1) << 30)

static uint32_t time_of(uint32_t stamp)
{
	return stamp & ~(uint32_t)(TICK - 1);
}

static uint32_t who_of(uint32_t stamp)
{
	return stamp & WHO_MASK;
}

/* MOST_WARPS if there were several. */
static uint32_t warp_of(uint32_t stamp)
{
	uint32_t who = who_of(stamp);
	return who < WHO_WARP ? who / LANES : who < WHO_MANY ? who - WHO_WARP : MOST_WARPS;
}

static uint32_t larger(uint32_t a, uint32_t b)
{
	return a > b ? a : b;
}

static size_t granule_count(const struct block *block)
{
	return block->shared_bytes / block->program->granule;
}

struct hazards *hazards_new(const struct block *block)
{
	/* Vector code reads a warp's width of stamps on either side of those that it needs. */
	size_t count = granule_count(block) + 4 * LANES;
	struct hazards *hazards = malloc(sizeof(*hazards));
	uint32_t *stamps = calloc(2 * count, sizeof(*stamps));
	if (!hazards || !stamps) {
		free(hazards);
		free(stamps);
		return NULL;
	}
	memset(hazards, 0, offsetof(struct hazards, log));
	hazards->written = stamps + 2 * LANES;
	hazards->read = hazards->written + count;
	hazards->granule_bits = (uint32_t)__builtin_ctz(block->program->granule);
	hazards->generation = 1;
	return hazards;
}

void hazards_free(struct hazards *hazards)
{
	if (hazards)
		free(hazards->written - 2 * LANES);
	free(hazards);
}

static void empty_log(struct hazards *hazards)
{
	hazards->log_count = 0;
	hazards->generation++;
}

/* Keeps only which granules are written, as a barrier would. */
static void restart_time(struct block *block)
{
	struct hazards *hazards = block->hazards;
	for (size_t i = 0; i < granule_count(block); i++) {
		hazards->written[i] = hazards->written[i] >= hazards->start ? TICK : 0;
		hazards->read[i] = 0;
	}
	for (uint32_t i = 0; i < block->warp_count; i++)
		block->warps[i]->stamp = 0;
	for (uint32_t i = 0; i < block->program->shared.count; i++)
		block->regions[i].last_write = 0;
	memset(hazards->known, 0, sizeof(hazards->known));
	memset(hazards->released, 0, sizeof(hazards->released));
	empty_log(hazards);
	hazards->start = TICK;
	hazards->now = hazards->floor = 2 * TICK;
}

static uint32_t tick(struct block *block)
{
	if (block->hazards->now - block->hazards->start > LONGEST_TIME)
		restart_time(block);
	return block->hazards->now += TICK;
}

void hazards_start_block(struct block *block)
{
	struct hazards *hazards = block->hazards;
	if (hazards->now > LONGEST_TIME)
		restart_time(block);
	hazards->start = hazards->now += TICK;
	hazards->floor = hazards->now += TICK;
	empty_log(hazards);
	for (uint32_t i = 0; i < block->program->shared.count; i++) {
		struct shared_region *region = &block->regions[i];
		uint32_t *written = hazards->written + (region->start >> hazards->granule_bits);
		region->unwritten = region->size >> hazards->granule_bits;
		while (block->program->shared.items[i].is_preset && region->unwritten)
			written[--region->unwritten] = hazards->start;
	}
}

static bool was_synchronised(const struct hazards *hazards, uint32_t earlier, uint32_t mine)
{
	uint32_t me = warp_of(mine), other = warp_of(earlier);
	if (other == me)
		return time_of(earlier) < time_of(mine);
	if (other < MOST_WARPS)
		return time_of(earlier) < hazards->known[me][other];
	for (other = 0; other < MOST_WARPS; other++)
		if (other != me && time_of(earlier) < hazards->known[me][other])
			return true;
	return false;
}

/* Whether an earlier access certainly or possibly happened before the one stamped `mine`. */
static inline bool is_past(const struct hazards *hazards, uint32_t earlier, uint32_t mine)
{
	return earlier < hazards->floor || who_of(earlier) == who_of(mine) ||
	       was_synchronised(hazards, earlier, mine);
}

/* One stamp for an access and an earlier one that may be concurrent with it. */
static inline uint32_t merge(const struct hazards *hazards, uint32_t earlier, uint32_t mine)
{
	if (is_past(hazards, earlier, mine))
		return mine;
	if (warp_of(earlier) == warp_of(mine))
		return (mine & ~(uint32_t)WHO_MASK) | (WHO_WARP + warp_of(mine));
	return time_of(earlier < mine ? earlier : mine) | (mine & STRONG) | WHO_MANY;
}

/* Within a warp, one volatile side marks the old warp-synchronous style. */
static inline bool races(const struct hazards *hazards, uint32_t earlier, uint32_t mine)
{
	if (is_past(hazards, earlier, mine))
		return false;
	return !((warp_of(earlier) == warp_of(mine) ? earlier | mine : earlier & mine) & STRONG);
}

struct place_name {
	char text[300];
};

static struct place_name name_place(const struct block *block, uint32_t offset)
{
	struct place_name name;
	uint32_t i = 0;
	while (i + 1 < block->program->shared.count && offset >= block->regions[i + 1].start)
		i++;
	snprintf(name.text, sizeof(name.text), "byte %u of `%.200s`",
		 offset - block->regions[i].start, block->program->shared.items[i].symbol->name);
	return name;
}

static _Noreturn void report_race(struct warp *warp, const struct instruction *ins, unsigned lane,
				  uint32_t granule, const char *mine, uint32_t earlier,
				  const char *theirs)
{
	const struct block *block = warp->block;
	char other[64] = "other threads";
	if (who_of(earlier) < WHO_WARP)
		snprintf(other, sizeof(other), "thread %s",
			 thread_name(block->grid, who_of(earlier)).text);
	fault(warp, ins, lane, CUDA_ERROR_LAUNCH_FAILED,
	      "race on shared memory: a %s of %s, which %s %s with no barrier in between", mine,
	      name_place(block, granule << block->hazards->granule_bits).text, other, theirs);
}

static uint32_t stamp_of(const struct warp *warp, const struct instruction *ins, unsigned lane)
{
	return hazards_stamp(warp) + lane + (ins->form.is_strong ? STRONG : 0);
}

/* Several threads that wrote the same value: the reader may be one of them. */
static bool may_have_written(uint32_t written, uint32_t mine)
{
	return !(written & STRONG) &&
	       (who_of(written) == WHO_MANY || who_of(written) == WHO_WARP + warp_of(mine));
}

/* The usual read: of bytes that were all written before the last barrier. */
static bool is_settled(const struct hazards *hazards, uint32_t first, uint32_t end)
{
	bool settled = true;
	for (uint32_t i = first; i < end; i++)
		settled &= hazards->written[i] - hazards->start < hazards->floor - hazards->start;
	return settled;
}

static __attribute__((noinline)) void read_carefully(struct warp *warp,
						     const struct instruction *ins, unsigned lane,
						     uint32_t offset, uint32_t size)
{
	struct hazards *hazards = warp->block->hazards;
	uint32_t mine = stamp_of(warp, ins, lane), piece = size < ins->piece ? size : ins->piece;
	for (uint32_t at = offset, unused = ins->unused_pieces; at < offset + size;
	     at += piece, unused >>= 1) {
		bool defined = unused & 1;
		for (uint32_t i = at >> hazards->granule_bits;
		     !(unused & 1) && i << hazards->granule_bits < at + piece; i++) {
			uint32_t written = hazards->written[i];
			defined |= written >= hazards->start;
			if (written >= hazards->floor && races(hazards, written, mine) &&
			    !may_have_written(written, mine))
				report_race(warp, ins, lane, i, "read", written, "wrote");
			if (!(mine & STRONG))
				hazards->read[i] = merge(hazards, hazards->read[i], mine);
		}
		if (!defined)
			fault(warp, ins, lane, CUDA_ERROR_LAUNCH_FAILED,
			      "read of shared memory that nothing wrote: %s",
			      name_place(warp->block, at).text);
	}
}

void hazards_read(struct warp *warp, const struct instruction *ins, unsigned lane, uint32_t offset,
		  uint32_t size)
{
	struct hazards *hazards = warp->block->hazards;
	uint32_t first = offset >> hazards->granule_bits,
		 end = (offset + size) >> hazards->granule_bits;
	if (ins->unused_pieces || ins->form.is_strong || !is_settled(hazards, first, end)) {
		read_carefully(warp, ins, lane, offset, size);
		return;
	}
	for (uint32_t i = first, mine = hazards_stamp(warp) + lane; i < end; i++)
		hazards->read[i] = merge(hazards, hazards->read[i], mine);
}

void hazards_write(struct warp *warp, const struct instruction *ins, unsigned lane,
		   struct shared_region *region, uint32_t offset, uint32_t size, const void *bytes)
{
	struct block *block = warp->block;
	struct hazards *hazards = block->hazards;
	uint32_t mine = stamp_of(warp, ins, lane), granule = block->program->granule;
	hazards_touch(block, region);
	for (uint32_t done = 0; done < size; done += granule) {
		uint32_t i = (offset + done) >> hazards->granule_bits;
		uint32_t written = hazards->written[i];
		bool after_write = races(hazards, written, mine),
		     after_read = races(hazards, hazards->read[i], mine);
		if (UNLIKELY(after_write || after_read)) {
			/* Storing what is already there changes nothing for anyone. */
			if (!bytes || memcmp(block->shared + offset + done,
					     (const char *)bytes + done, granule) != 0)
				report_race(warp, ins, lane, i, "write",
					    after_write ? written : hazards->read[i],
					    after_write ? "wrote" : "read");
			hazards->written[i] = merge(hazards, written, mine);
		} else {
			/* Atomics of several warps must all be past before a plain access. */
			bool contended = mine & written & STRONG && warp_of(written) != warp->index;
			hazards->written[i] = contended ? merge(hazards, written, mine) : mine;
		}
		region->unwritten -= written < hazards->start;
	}
}

void hazards_announce_write(struct warp *warp, const struct instruction *ins, unsigned lane,
			    struct shared_region *region, uint32_t offset, uint32_t size)
{
	struct hazards *hazards = warp->block->hazards;
	if (!hazards)
		return;
	if (region->logged == hazards->generation)
		hazards_flush(warp->block);
	for (uint32_t i = offset >> hazards->granule_bits;
	     i << hazards->granule_bits < offset + size; i++)
		if (races(hazards, hazards->read[i], stamp_of(warp, ins, lane)))
			report_race(warp, ins, lane, i, "write", hazards->read[i], "read");
}

void hazards_flush(struct block *block)
{
	struct hazards *hazards = block->hazards;
	for (const struct logged_read *read = hazards->log;
	     read < hazards->log + hazards->log_count; read++) {
		EACH_LANE (lane, read->pattern->lanes) {
			uint32_t offset = read->offset + (uint32_t)read->pattern->delta[lane];
			for (uint32_t i = offset >> hazards->granule_bits;
			     i << hazards->granule_bits < offset + read->size; i++)
				hazards->read[i] =
					merge(hazards, hazards->read[i], read->stamp + lane);
		}
	}
	empty_log(hazards);
}

void hazards_barrier(struct block *block, uint32_t warps)
{
	struct hazards *hazards = block->hazards;
	if (!(block->live_warps & ~warps)) {
		hazards->floor = tick(block);
		empty_log(hazards);
		return;
	}
	hazards_flush(block);
	uint32_t now = tick(block);
	for (uint32_t other = 0; other < block->warp_count; other++) {
		uint32_t known = warps >> other & 1 ? now : 0;
		EACH_LANE (index, warps)
			known = larger(known, hazards->known[index][other]);
		EACH_LANE (index, warps)
			hazards->known[index][other] = known;
	}
	EACH_LANE (index, warps)
		block->warps[index]->stamp = now;
}

void hazards_sync_warp(struct warp *warp)
{
	if (warp->block->hazards)
		warp->stamp = tick(warp->block);
}

void hazards_release(struct warp *warp)
{
	struct hazards *hazards = warp->block->hazards;
	if (!hazards)
		return;
	hazards_sync_warp(warp);
	for (uint32_t other = 0; other < warp->block->warp_count; other++)
		hazards->released[other] =
			larger(hazards->released[other], hazards->known[warp->index][other]);
	hazards->released[warp->index] = warp->stamp;
}

void hazards_acquire(struct warp *warp)
{
	struct hazards *hazards = warp->block->hazards;
	for (uint32_t other = 0; hazards && other < warp->block->warp_count; other++) {
		if (hazards->released[other] >
		    larger(hazards->floor, hazards->known[warp->index][other])) {
			hazards_flush(warp->block);
			hazards->known[warp->index][other] = hazards->released[other];
		}
	}
}
