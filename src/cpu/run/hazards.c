#include "cpu/run/hazards.h"

#include "cpu/run/block_order.h"
#include "cpu/run/cluster.h"
#include "cpu/run/stamps.h"
#include "cpu/run/undefined.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ARRAYS = 7 }; /* of a word for each granule */

/* Time starts over before a block once it has passed this, and within one that lasts this long. */
#define LONGEST_TIME (UINT32_C(1) << 30)

static size_t granule_count(const struct block *block)
{
	return block->shared_bytes / block->program->granule;
}

struct hazards *hazards_new(const struct block *block)
{
	/* Vector code reads a warp's width of stamps on either side of those that it needs. */
	size_t count = granule_count(block) + 4 * LANES;
	struct hazards *hazards = malloc(sizeof(*hazards));
	uint32_t *stamps = calloc(ARRAYS * count, sizeof(*stamps));
	if (!hazards || !stamps) {
		free(hazards);
		free(stamps);
		return NULL;
	}
	memset(hazards, 0, offsetof(struct hazards, log));
	hazards->written = stamps + 2 * LANES;
	hazards->read = hazards->written + count;
	hazards->written_at = hazards->read + count;
	hazards->read_at = hazards->written_at + count;
	hazards->readers = hazards->read_at + count;
	hazards->writing_lanes = hazards->readers + count;
	hazards->writing_warps = hazards->writing_lanes + count;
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
		if (hazards->written[i] != IN_FLIGHT)
			hazards->written[i] = hazards->written[i] >= hazards->start ? TICK : 0;
		if (hazards->read[i] != IN_FLIGHT)
			hazards->read[i] = 0;
	}
	for (uint32_t i = 0; i < block->warp_count; i++)
		block->warps[i]->stamp = 0;
	for (uint32_t i = 0; i < block->program->shared.count; i++)
		block->regions[i].last_write = 0;
	memset(hazards->known, 0, sizeof(hazards->known));
	memset(hazards->released, 0, sizeof(hazards->released));
	memset(hazards->to_release, 0, sizeof(hazards->to_release));
	memset(hazards->arrived, 0, sizeof(hazards->arrived));
	memset(hazards->known_of_any, 0, sizeof(hazards->known_of_any));
	empty_log(hazards);
	hazards->epoch++;
	hazards->start = TICK;
	hazards->now = hazards->floor = hazards->proxy_fence = hazards->published = 2 * TICK;
	hazards->after_remote = 0;
}

static uint32_t tick(struct block *block)
{
	if (block->hazards->now - block->hazards->start > LONGEST_TIME)
		restart_time(block);
	return block->hazards->now += TICK;
}

/* A block may end without waiting for its copies. */
static void forget_flights(struct block *block)
{
	struct hazards *hazards = block->hazards;
	for (size_t i = 0, count = granule_count(block); i < count; i++) {
		hazards->written[i] = hazards->written[i] == IN_FLIGHT ? 0 : hazards->written[i];
		hazards->read[i] = hazards->read[i] == IN_FLIGHT ? 0 : hazards->read[i];
	}
	hazards->has_flights = false;
}

void hazards_start_block(struct block *block)
{
	struct hazards *hazards = block->hazards;
	if (hazards->has_flights)
		forget_flights(block);
	block_order_start_block(block);
	if (hazards->now > LONGEST_TIME)
		restart_time(block);
	hazards->start = hazards->now += TICK;
	hazards->floor = hazards->proxy_fence = hazards->now += TICK;
	hazards->published = 0;
	memset(hazards->known_of_block, 0, sizeof(hazards->known_of_block));
	empty_log(hazards);
	for (uint32_t i = 0; i < block->program->shared.count; i++) {
		struct shared_region *region = &block->regions[i];
		uint32_t *written = hazards->written + (region->start >> hazards->granule_bits);
		region->unwritten = region->size >> hazards->granule_bits;
		while (block->program->shared.items[i].is_preset && region->unwritten)
			written[--region->unwritten] = hazards->start;
	}
}

/* Within a warp, one volatile side marks the old warp-synchronous style. Between warps both must
 * be atomic or volatile, and two volatile ones need a kernel that waits for such a store. */
static inline bool races(const struct hazards *hazards, uint32_t earlier, uint32_t mine,
			 uint32_t both_sites)
{
	if (is_past(hazards, earlier, mine))
		return false;
	if (warp_of(earlier) == warp_of(mine))
		return !((earlier | mine) & STRONG);
	return !(earlier & mine & STRONG) || both_sites & SITE_VOLATILE;
}

static uint32_t variable_at(const struct block *block, uint32_t offset)
{
	uint32_t i = 0;
	while (i + 1 < block->program->shared.count && offset >= block->regions[i + 1].start)
		i++;
	return i;
}

struct place_name hazards_name_place(const struct block *block, uint32_t offset)
{
	struct place_name name;
	uint32_t i = variable_at(block, offset);
	snprintf(name.text, sizeof(name.text), "byte %u of `%.200s`",
		 offset - block->regions[i].start, block->program->shared.items[i].symbol->name);
	return name;
}

struct place_name stamp_name(const struct block *block, uint32_t stamp)
{
	struct place_name name = { "other threads" };
	if (who_of(stamp) < WHO_WARP)
		snprintf(name.text, sizeof(name.text), "thread %s",
			 thread_name(block->grid, who_of(stamp)).text);
	return name;
}

void hazards_report_race(struct warp *warp, const struct instruction *ins, unsigned lane,
			 uint32_t granule, bool writes, bool after_write)
{
	const struct block *block = warp->block;
	const struct hazards *hazards = block->hazards;
	uint32_t earlier = (after_write ? hazards->written : hazards->read)[granule],
		 offset = granule << hazards->granule_bits;
	uint32_t other_site = (after_write ? hazards->written_at : hazards->read_at)[granule];
	after_write |= (other_site & SITE_WRITE) != 0;
	const struct hazard hazard = {
		.kind = earlier == IN_FLIGHT ? HAZARD_IN_FLIGHT : HAZARD_SHARED_RACE,
		.site = site_of(ins),
		.other_site = other_site,
		.other = earlier == IN_FLIGHT ? (after_write ? "the copy" : "that operation")
			 : after_write        ? (writes ? "the other write" : "the write")
					      : "the read",
		.object = variable_at(block, offset),
		.lane = lane,
	};
	if (hazard_is_known(block, &hazard))
		return;
	if (earlier == IN_FLIGHT)
		hazard_report(warp, &hazard,
			      "a %s of shared memory, at %s, while %s: a wait is missing",
			      writes ? "write" : "read", hazards_name_place(block, offset).text,
			      after_write ? "an asynchronous copy to it is in flight"
					  : "an asynchronous operation that reads it is in flight");
	else
		hazard_report(
			warp, &hazard,
			"race on shared memory: a %s of %s, which %s %s with no barrier in between",
			writes ? "write" : "read", hazards_name_place(block, offset).text,
			stamp_name(block, earlier).text, after_write ? "wrote" : "read");
}

static uint32_t site_with_flags(const struct warp *warp, const struct instruction *ins)
{
	return site_of(ins) |
	       (HAS(ins, volatile) && !warp->block->program->polls_volatile ? SITE_VOLATILE : 0);
}

static uint32_t stamp_of(const struct warp *warp, const struct instruction *ins, unsigned lane)
{
	return hazards_stamp(warp) + lane + (ins->form.is_strong ? STRONG : 0);
}

uint32_t hazards_share_write(struct hazards *hazards, uint32_t granule, uint32_t mine)
{
	uint32_t written = hazards->written[granule];
	if (who_of(written) < WHO_WARP) {
		hazards->writing_lanes[granule] = 1u << written % LANES;
		hazards->writing_warps[granule] = warp_bit(written);
	}
	hazards->writing_lanes[granule] |= 1u << mine % LANES;
	hazards->writing_warps[granule] |= warp_bit(mine);
	return stamps_merge(hazards, written, mine);
}

/* Of several threads that stored one value, the reader is one, or has synchronised with one. */
static bool may_have_written(const struct hazards *hazards, uint32_t granule, uint32_t mine)
{
	uint32_t written = hazards->written[granule];
	bool are_atomics = written & STRONG && !(hazards->written_at[granule] & SITE_VOLATILE);
	return !are_atomics && who_of(written) >= WHO_WARP && written != IN_FLIGHT &&
	       hazards->writing_warps[granule] & warp_bit(mine) &&
	       (hazards->writing_lanes[granule] >> mine % LANES & 1 || mine & STRONG ||
		time_of(written) < time_of(mine));
}

/* `size` bytes, which lie `first` bytes into the lane's access. */
static void read_unwritten(struct warp *warp, const struct instruction *ins, unsigned lane,
			   uint32_t offset, uint32_t first, uint32_t size)
{
	const struct hazard hazard = { .kind = HAZARD_UNWRITTEN_SHARED,
				       .site = site_of(ins),
				       .object = variable_at(warp->block, offset),
				       .lane = lane };
	struct value_origin now, *origin = undefined_origin(warp, ins, &hazard, &now);
	if (!*origin->cause && !hazard_is_known(warp->block, &hazard))
		snprintf(origin->cause, sizeof(origin->cause),
			 "read of shared memory that nothing wrote: %s",
			 hazards_name_place(warp->block, offset).text);
	undefined_result(warp, ins, lane, origin, first, size, NULL);
}

static inline void stamp_read(struct hazards *hazards, uint32_t granule, uint32_t mine,
			      uint32_t site)
{
	uint32_t earlier = hazards->read[granule];
	/* If a write follows, it more likely races with another warp's read than with this one. */
	if (is_past(hazards, earlier, mine)) {
		hazards->read[granule] = mine;
		hazards->read_at[granule] = site;
	} else {
		hazards->read[granule] = stamps_join(earlier, mine);
	}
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
	uint32_t mine = stamp_of(warp, ins, lane),
		 piece = ins->piece && ins->piece < size ? ins->piece : size;
	uint32_t site = site_with_flags(warp, ins);
	for (uint32_t at = offset, unused = ins->unused_pieces; at < offset + size;
	     at += piece, unused >>= 1) {
		bool defined = unused & 1;
		for (uint32_t i = at >> hazards->granule_bits;
		     !(unused & 1) && i << hazards->granule_bits < at + piece; i++) {
			uint32_t written = hazards->written[i];
			defined |= written >= hazards->start;
			if (written >= hazards->floor &&
			    races(hazards, written, mine, site & hazards->written_at[i]) &&
			    !may_have_written(hazards, i, mine))
				hazards_report_race(warp, ins, lane, i, false, true);
			if (!(mine & STRONG) || site & SITE_VOLATILE)
				stamp_read(hazards, i, mine, site);
		}
		if (!defined)
			read_unwritten(warp, ins, lane, at, at - offset, piece);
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
		stamp_read(hazards, i, mine, site_of(ins));
}

/* Atomics of other warps do not race with an atomic, but they do with the plain write whose stamp
 * it replaces, such as the zeroing of a histogram. That stamp is kept in the place of the reads. */
static void keep_plain_write(struct hazards *hazards, uint32_t granule)
{
	uint32_t written = hazards->written[granule];
	if (written >= hazards->floor && !(written & STRONG) &&
	    hazards->read[granule] < time_of(written)) {
		hazards->read[granule] = written;
		hazards->read_at[granule] = hazards->written_at[granule] | SITE_WRITE;
	}
}

void hazards_write(struct warp *warp, const struct instruction *ins, unsigned lane,
		   struct shared_region *region, uint32_t offset, uint32_t size, const void *bytes)
{
	struct block *block = warp->block;
	struct hazards *hazards = block->hazards;
	uint32_t mine = stamp_of(warp, ins, lane), granule = block->program->granule;
	uint32_t site = site_with_flags(warp, ins);
	hazards_touch(block, region);
	for (uint32_t done = 0; done < size; done += granule) {
		uint32_t i = (offset + done) >> hazards->granule_bits;
		uint32_t written = hazards->written[i];
		bool after_write = races(hazards, written, mine, site & hazards->written_at[i]),
		     after_read =
			     races(hazards, hazards->read[i], mine, site & hazards->read_at[i]);
		/* Storing what is already there changes nothing for anyone. */
		if (UNLIKELY(after_write || after_read) &&
		    (!bytes || written == IN_FLIGHT ||
		     memcmp(block->shared + offset + done, (const char *)bytes + done, granule) !=
			     0))
			hazards_report_race(warp, ins, lane, i, true, after_write);
		if (UNLIKELY(written == IN_FLIGHT))
			continue;
		if (mine & STRONG && !HAS(ins, volatile))
			keep_plain_write(hazards, i);
		/* Atomics of several warps must all be past before a plain access. */
		bool is_joint =
			after_write || (mine & written & STRONG && warp_of(written) != warp->index);
		hazards->written[i] = is_joint ? hazards_share_write(hazards, i, mine) : mine;
		hazards->written_at[i] = site;
		region->unwritten -= written < hazards->start;
	}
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
				stamp_read(hazards, i, read->stamp + lane, read->site);
		}
	}
	empty_log(hazards);
}

static void learn(struct hazards *hazards, uint32_t warp, uint32_t other, uint32_t time)
{
	hazards->known[warp][other] = time;
	if (other != warp)
		hazards->known_of_any[warp] = later(hazards->known_of_any[warp], time);
}

/* Adds what is past for the warp to a vector clock, from which others will learn it. */
static void hand_on(struct warp *warp, uint32_t clock[MOST_WARPS])
{
	hazards_sync_warp(warp);
	for (uint32_t other = 0; other < warp->block->warp_count; other++)
		clock[other] = later(clock[other], warp->block->hazards->known[warp->index][other]);
	clock[warp->index] = warp->stamp;
}

void hazards_arrive(struct warp *warp, uint32_t number)
{
	if (warp->block->hazards)
		hand_on(warp, warp->block->hazards->arrived[number]);
}

void hazards_barrier(struct block *block, uint32_t number)
{
	struct hazards *hazards = block->hazards;
	const struct barrier *barrier = &block->barriers[number];
	uint32_t warps = barrier->warps & ~barrier->passed;
	hazards->acquired |= hazards->acquired & barrier->warps ? warps : 0;
	if (!barrier->passed && !(block->live_warps & ~warps)) {
		hazards->floor = tick(block);
		empty_log(hazards);
		return;
	}
	hazards_flush(block);
	uint32_t now = tick(block);
	for (uint32_t other = 0; other < block->warp_count; other++) {
		uint32_t known = warps >> other & 1 ? now : hazards->arrived[number][other];
		EACH_LANE (index, warps)
			known = later(known, hazards->known[index][other]);
		EACH_LANE (index, warps)
			learn(hazards, index, other, known);
	}
	EACH_LANE (index, warps)
		block->warps[index]->stamp = now;
}

void hazards_sync_warp(struct warp *warp)
{
	if (warp->block->hazards)
		warp->stamp = tick(warp->block);
}

void hazards_fence(struct warp *warp)
{
	struct hazards *hazards = warp->block->hazards;
	if (!hazards)
		return;
	hand_on(warp, hazards->to_release);
	hazards->published = warp->stamp;
	hazards->has_fence_to_release = true;
	hazards->passes_on_acquire |= hazards->acquired >> warp->index & 1;
}

void hazards_release(struct warp *warp)
{
	hazards_fence(warp);
	if (warp->block->hazards)
		hazards_release_fences(warp->block->hazards);
}

static void acquire_from_cluster(struct warp *warp)
{
	struct hazards *hazards = warp->block->hazards;
	const struct cluster *cluster = warp->block->cluster;
	for (uint32_t rank = 0; rank < cluster->count; rank++)
		hazards->known_of_block[rank] = cluster->blocks[rank]->hazards->published;
	hazards->known_of_any[warp->index] =
		later(hazards->known_of_any[warp->index], hazards->after_remote);
}

void hazards_follow(struct warp *warp, const struct warp *other)
{
	if (warp->block->hazards && warp != other)
		learn(warp->block->hazards, warp->index, other->index, other->stamp);
}

void hazards_acquire(struct warp *warp)
{
	struct hazards *hazards = warp->block->hazards;
	if (!hazards)
		return;
	acquire_from_cluster(warp);
	hazards->acquired |= (uint32_t)hazards->passes_on_acquire << warp->index;
	for (uint32_t other = 0; other < warp->block->warp_count; other++) {
		if (hazards->released[other] >
		    later(hazards->floor, hazards->known[warp->index][other])) {
			hazards_flush(warp->block);
			learn(hazards, warp->index, other, hazards->released[other]);
		}
	}
}
