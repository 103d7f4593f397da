/* watch.h - the checks for hazards, for an access that has a pattern which is_watched.
 *
 * `origin` is where the pattern's first lane points.
 */
#ifndef KREPLAY_CPU_OPS_VECTOR_WATCH_H
#define KREPLAY_CPU_OPS_VECTOR_WATCH_H

#include "cpu/ops/vector/simd.h"

#include "cpu/run/hazards.h"
#include "cpu/run/quad.h"

#define watch_read FOR_THIS_ISA(watch_read)
void watch_read(struct warp *warp, const struct instruction *ins, struct pattern *pattern,
		const uint8_t *origin);

/* Precedes a store. Returns true if that must be left to watch_each_write, which checks and stores
 * the lanes' bytes in turn. */
#define watch_write FOR_THIS_ISA(watch_write)
bool watch_write(struct warp *warp, const struct instruction *ins, struct pattern *pattern,
		 const uint8_t *origin);
#define watch_each_write FOR_THIS_ISA(watch_each_write)
void watch_each_write(struct warp *warp, const struct instruction *ins,
		      const struct pattern *pattern, uint8_t *origin, const quad bytes[LANES]);

/* Where the lanes of one cp.async will write, in the block's shared memory. */
struct warp_flight {
	const struct instruction *ins;
	struct shared_region *region;
	uint32_t lanes, size;
	uint32_t offset[LANES];
};

/* As in_flight_begin and in_flight_end. `pattern` is that of the offsets, or NULL. */
#define watch_departure FOR_THIS_ISA(watch_departure)
void watch_departure(struct warp *warp, const struct warp_flight *flight,
		     const struct pattern *pattern);
/* Returns the lanes on whose place another copy has landed while theirs was in flight. */
#define watch_landing FOR_THIS_ISA(watch_landing)
uint32_t watch_landing(struct warp *warp, const struct warp_flight *flight, uint32_t lanes);

INLINE void sync_lanes(struct warp *warp)
{
	if (warp->block->hazards)
		hazards_sync_warp(warp);
}

INLINE void add_to_log(struct warp *warp, const struct instruction *ins,
		       const struct pattern *pattern, uint32_t offset)
{
	struct hazards *hazards = warp->block->hazards;
	hazards->log[hazards->log_count++] =
		(struct logged_read){ pattern, offset, hazards_stamp(warp), pattern->size,
				      site_of(ins) };
}

/* As log_read, for a pattern that has logged one since the log was last emptied. */
INLINE bool log_read_again(struct warp *warp, const struct instruction *ins,
			   const struct pattern *pattern, const uint8_t *origin)
{
	const struct hazards *hazards = warp->block->hazards;
	if (pattern->logging != hazards->generation || hazards->log_count == READ_LOG_CAPACITY)
		return false;
	add_to_log(warp, ins, pattern, (uint32_t)(origin - warp->block->shared));
	return true;
}

/* Returns false if the read has to be checked now. */
INLINE bool log_read(struct warp *warp, const struct instruction *ins, struct pattern *pattern,
		     uint64_t offset)
{
	struct hazards *hazards = warp->block->hazards;
	struct shared_region *region = pattern->region;
	if (!region || UNLIKELY(hazards->log_count == READ_LOG_CAPACITY))
		return false;
	/* A write to the region would have emptied the log. */
	if (pattern->logging != hazards->generation) {
		if (region->unwritten || region->last_write >= hazards->floor ||
		    region->is_updated_in_place)
			return false;
		region->logged = region->logged_unseen = hazards->generation;
		pattern->logging = hazards->generation;
		pattern->logged = hazards->generation;
	}
	add_to_log(warp, ins, pattern, region->start + (uint32_t)offset);
	return true;
}

#endif
