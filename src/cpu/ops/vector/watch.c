#include "cpu/ops/vector/watch.h"

#include "cpu/run/global_races.h"
#include "cpu/run/in_flight.h"

/* For one word a lane, side by side: stamps them all at once if none needs a closer look. */
INLINE bool stamp_linear(struct warp *warp, const struct instruction *ins,
			 const struct pattern *pattern, uint32_t offset, bool writes)
{
	struct hazards *hazards = warp->block->hazards;
	if (!pattern->is_linear || pattern->size != 4 || hazards->granule_bits != 2)
		return false;
	uint32_t lanes = pattern->lanes, stamp = hazards_stamp(warp), plain = 0, fresh = 0;
	ptrdiff_t start = (ptrdiff_t)(offset / 4) - first_lane(lanes);
	uint32_t *written = hazards->written + start, *read = hazards->read + start;
	EVERY_VECTOR (i) {
		vec mine = vec_counting(i) + stamp, last_write = vec_load(written + i),
		    last_read = vec_load(read + i);
		plain |= vec_to_bits(((last_write < hazards->floor) | (last_write == mine)) &
					     ((last_read < hazards->floor) | (last_read == mine)),
				     i);
		fresh |= vec_to_bits(last_write < hazards->start, i);
	}
	if (lanes & (writes ? ~plain : ~plain | fresh))
		return false;
	uint32_t *stamps = writes ? written : read;
	uint32_t *sites = (writes ? hazards->written_at : hazards->read_at) + start;
	EVERY_VECTOR (i) {
		vec is_mine = vec_from_bits(lanes, i);
		vec_store(stamps + i,
			  vec_select(is_mine, vec_counting(i) + stamp, vec_load(stamps + i)));
		vec_store(sites + i,
			  vec_select(is_mine, vec_all(site_of(ins)), vec_load(sites + i)));
	}
	pattern->region->unwritten -= lane_count(lanes & fresh);
	return true;
}

void watch_read(struct warp *warp, const struct instruction *ins, struct pattern *pattern,
		const uint8_t *origin)
{
	struct block *block = warp->block;
	if (!pattern->region) {
		global_races_read(warp, ins, pattern, &memory_stretches.at[pattern->stretch],
				  (uint64_t)(origin - pattern->memory));
		return;
	}
	if (!ins->unused_pieces &&
	    log_read(warp, ins, pattern, (uint64_t)(origin - pattern->memory)))
		return;
	uint32_t offset = (uint32_t)(origin - block->shared);
	if (pattern->region->logged == block->hazards->generation)
		hazards_flush(block);
	if (!ins->unused_pieces && stamp_linear(warp, ins, pattern, offset, false))
		return;
	EACH_LANE (lane, pattern->lanes)
		hazards_read(warp, ins, lane, offset + (uint32_t)pattern->delta[lane],
			     pattern->size);
}

bool watch_write(struct warp *warp, const struct instruction *ins, struct pattern *pattern,
		 const uint8_t *origin)
{
	if (!pattern->region)
		return !global_races_write(warp, ins, pattern,
					   &memory_stretches.at[pattern->stretch],
					   (uint64_t)(origin - pattern->memory));
	hazards_touch(warp->block, pattern->region);
	return !stamp_linear(warp, ins, pattern, (uint32_t)(origin - warp->block->shared), true);
}

/* Of lanes that store one result to one word, all count as storing the last one's bytes. */
static unsigned lane_that_stays(const struct instruction *ins, const struct pattern *pattern,
				unsigned lane)
{
	for (unsigned other = LANES - 1; ins->form.is_reduced && other > lane; other--)
		if (pattern->lanes >> other & 1 && pattern->delta[other] == pattern->delta[lane])
			return other;
	return lane;
}

void watch_each_write(struct warp *warp, const struct instruction *ins,
		      const struct pattern *pattern, uint8_t *origin, const quad bytes[LANES])
{
	EACH_LANE (lane, pattern->lanes) {
		uint8_t *to = origin + pattern->delta[lane];
		const void *own = &bytes[lane_that_stays(ins, pattern, lane)];
		if (pattern->region)
			hazards_write(warp, ins, lane, pattern->region,
				      (uint32_t)(to - warp->block->shared), pattern->size, own);
		else
			global_races_lane(warp, ins, lane,
					  memory_stretches.at[pattern->stretch].address +
						  (uint64_t)(to - pattern->memory),
					  pattern->size, true, own);
		memcpy(to, own, pattern->size);
	}
}

static struct flight flight_of(const struct warp_flight *flight, unsigned lane)
{
	return (struct flight){ flight->ins, flight->region, flight->offset[lane], flight->size,
				true };
}

void watch_departure(struct warp *warp, const struct warp_flight *flight)
{
	EACH_LANE (lane, flight->lanes) {
		const struct flight own = flight_of(flight, lane);
		in_flight_begin(warp, lane, &own);
	}
}

void watch_landing(struct warp *warp, const struct warp_flight *flight, uint32_t lanes)
{
	EACH_LANE (lane, lanes) {
		const struct flight own = flight_of(flight, lane);
		in_flight_end(warp, lane, &own);
	}
}
