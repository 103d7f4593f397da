#include "cpu/ops/vector/watch.h"

#include "cpu/run/global_races.h"
#include "cpu/run/in_flight.h"
#include "cpu/run/stamps.h"

/* Whether a row of granules was written, and last used, before the last barrier. */
INLINE bool is_row_at_rest(const struct hazards *hazards, const uint32_t *written,
			   const uint32_t *read)
{
	vec write_age = { 0 }, last_read = { 0 };
	EVERY_VECTOR (i) {
		write_age = vec_larger(write_age, vec_load(written + i) - hazards->start);
		last_read = vec_larger(last_read, vec_load(read + i));
	}
	return vec_is_zero((vec)(write_age >= hazards->floor - hazards->start) |
			   (vec)(last_read >= hazards->floor));
}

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
	uint32_t *stamps = writes ? written : read, site = site_of(ins);
	uint32_t *sites = (writes ? hazards->written_at : hazards->read_at) + start;
	if (lanes == ALL_LANES && is_row_at_rest(hazards, written, read)) {
		EVERY_VECTOR (i) {
			vec_store(stamps + i, vec_counting(i) + stamp);
			vec_store(sites + i, vec_all(site));
		}
		return true;
	}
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
	EVERY_VECTOR (i) {
		vec is_mine = vec_from_bits(lanes, i);
		vec_store(stamps + i,
			  vec_select(is_mine, vec_counting(i) + stamp, vec_load(stamps + i)));
		vec_store(sites + i, vec_select(is_mine, vec_all(site), vec_load(sites + i)));
	}
	pattern->region->unwritten -= lane_count(lanes & fresh);
	return true;
}

INLINE quad quad_at(const void *words)
{
	quad q;
	memcpy(&q, words, sizeof(q));
	return q;
}

INLINE bool quad_is_zero(quad q)
{
#if WIDTH > 4
	return _mm_testz_si128((__m128i)q, (__m128i)q);
#else
	return !(q[0] | q[1] | q[2] | q[3]);
#endif
}

INLINE quad quad_larger(quad a, quad b)
{
#if WIDTH > 4
	return (quad)_mm_max_epu32((__m128i)a, (__m128i)b);
#else
	return (quad)vec_larger(a, b);
#endif
}

/* All ones in as many words as a lane has granules. */
INLINE quad own_words(uint32_t count)
{
	return (quad)((quad){ 0, 1, 2, 3 } < count);
}

/* A bit for each 64th of the region in which the pattern's bytes may lie. */
static uint64_t parts_of(const struct pattern *pattern, uint32_t offset)
{
	const struct shared_region *region = pattern->region;
	unsigned shift = 32u - (unsigned)__builtin_clz(region->size / 64 | 8);
	uint32_t first = offset - region->start + (uint32_t)pattern->lowest,
		 last = offset - region->start + (uint32_t)pattern->highest;
	return (UINT64_C(2) << (last >> shift)) - (UINT64_C(1) << (first >> shift));
}

/* Stamps the logged reads if some may be of the same bytes. Returns whether it did. */
static bool catch_up(struct block *block, const struct pattern *pattern, uint32_t offset)
{
	const struct shared_region *region = pattern->region;
	uint32_t generation = block->hazards->generation;
	if (region->logged != generation || (region->logged_unseen != generation &&
					     !(region->logged_parts & parts_of(pattern, offset))))
		return false;
	hazards_flush(block);
	return true;
}

/* As hazards_touch, but it leaves the log alone where it can. */
static void touch(struct block *block, const struct pattern *pattern, uint32_t offset)
{
	pattern->region->is_updated_in_place |= catch_up(block, pattern, offset);
	pattern->region->last_write = block->hazards->now;
}

/* Whether all that the lanes read was written before the last barrier. */
INLINE bool are_settled(const struct hazards *hazards, const struct pattern *pattern,
			uint32_t offset, uint32_t granule_bits)
{
	uint32_t count = pattern->size >> granule_bits, start = hazards->start;
	const uint32_t *written = hazards->written + (offset >> granule_bits);
	quad latest = { 0 };
	for (uint32_t k = 0; k < count; k += 4) {
		_Pragma("GCC unroll 8") for (unsigned lane = 0; lane < LANES; lane++)
		{
			quad since = quad_at(written + k + (pattern->delta[lane] >> granule_bits)) -
				     start;
			latest = quad_larger(latest, since);
		}
	}
	return quad_is_zero((quad)(latest >= hazards->floor - start) & own_words(count));
}

/* A read of bytes that are settled cannot be wrong by itself, whatever else the variable holds. */
static bool log_if_settled(struct warp *warp, const struct instruction *ins,
			   struct pattern *pattern, uint32_t offset)
{
	struct hazards *hazards = warp->block->hazards;
	struct shared_region *region = pattern->region;
	if (hazards->granule_bits == 2
		    ? !are_settled(hazards, pattern, offset, 2)
		    : !are_settled(hazards, pattern, offset, hazards->granule_bits))
		return false;
	if (hazards->log_count == READ_LOG_CAPACITY)
		hazards_flush(warp->block);
	if (region->logged != hazards->generation)
		region->logged_parts = 0;
	region->logged_parts |= parts_of(pattern, offset);
	region->logged = pattern->logged = hazards->generation;
	add_to_log(warp, ins, pattern, offset);
	return true;
}

/* Stamps a write by each lane in turn, while its granules have seen no other thread since the last
 * barrier. Returns the lanes that are left. A copy's stamp is IN_FLIGHT. */
INLINE uint32_t stamp_writes(struct warp *warp, const struct pattern *pattern, uint32_t offset,
			     uint32_t site, bool is_copy, uint32_t count)
{
	const struct hazards *hazards = warp->block->hazards;
	uint32_t bits = hazards->granule_bits, left = pattern->lanes, stamp = hazards_stamp(warp);
	uint32_t *written = hazards->written, *written_at = hazards->written_at;
	const uint32_t *read = hazards->read;
	const quad floor = (quad){ 0 } + hazards->floor, start = (quad){ 0 } + hazards->start,
		   sites = (quad){ 0 } + site, own = own_words(count);
	quad fresh = { 0 };
	for (; left; left &= left - 1) {
		unsigned lane = first_lane(left);
		uint32_t first = (offset + (uint32_t)pattern->delta[lane]) >> bits;
		quad mine = (quad){ 0 } + (stamp + lane), others = { 0 };
		for (uint32_t i = first; i - first < count; i += 4) {
			quad last_write = quad_at(written + i), last_read = quad_at(read + i);
			others |= (quad)(((last_write >= floor) & (last_write != mine)) |
					 ((last_read >= floor) & (last_read != mine)));
		}
		if (!quad_is_zero(others & own))
			break;
		mine = is_copy ? (quad){ 0 } + IN_FLIGHT : mine;
		for (uint32_t i = first; i - first < count; i += 4) {
			fresh -= (quad)(quad_at(written + i) < start);
			memcpy(written + i, &mine, 4 * MIN_OF(count, 4));
			memcpy(written_at + i, &sites, 4 * MIN_OF(count, 4));
		}
	}
	fresh &= own;
	pattern->region->unwritten -= fresh[0] + fresh[1] + fresh[2] + fresh[3];
	return left;
}

static uint32_t stamp_any_writes(struct warp *warp, const struct pattern *pattern, uint32_t offset,
				 uint32_t site, bool is_copy)
{
	uint32_t count = pattern->size >> warp->block->hazards->granule_bits;
	return count == 1   ? stamp_writes(warp, pattern, offset, site, is_copy, 1)
	       : count == 2 ? stamp_writes(warp, pattern, offset, site, is_copy, 2)
	       : count == 4 ? stamp_writes(warp, pattern, offset, site, is_copy, 4)
	       : count > 4  ? stamp_writes(warp, pattern, offset, site, is_copy, count)
			    : pattern->lanes;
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
	bool is_plain = !ins->unused_pieces, is_line = pattern->is_linear && pattern->size == 4;
	if (is_plain && !(is_line && pattern->region->is_updated_in_place) &&
	    log_if_settled(warp, ins, pattern, offset))
		return;
	catch_up(block, pattern, offset);
	if (is_plain && stamp_linear(warp, ins, pattern, offset, false))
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
	uint32_t offset = (uint32_t)(origin - warp->block->shared);
	touch(warp->block, pattern, offset);
	return !stamp_linear(warp, ins, pattern, offset, true) &&
	       stamp_any_writes(warp, pattern, offset, site_of(ins), false);
}

INLINE void add_writer(struct hazards *hazards, uint32_t offset, uint32_t size, unsigned lane)
{
	uint32_t bits = hazards->granule_bits, end = (offset + size) >> bits;
	_Pragma("GCC unroll 1") for (size_t i = offset >> bits; i < end; i++)
		hazards->writing_lanes[i] |= 1u << lane;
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

/* A reduction ends with all lanes storing one value to one word of shared memory. Returns false if
 * this is not that. */
INLINE bool write_as_one(struct warp *warp, const struct instruction *ins,
			 const struct pattern *pattern, uint8_t *to, const quad bytes[LANES])
{
	if (!pattern->is_single || !pattern->region || pattern->lanes != ALL_LANES ||
	    pattern->size != 4)
		return false;
	for (unsigned lane = 1; !ins->form.is_reduced && lane < LANES; lane++)
		if (bytes[lane][0] != bytes[0][0])
			return false;
	struct hazards *hazards = warp->block->hazards;
	uint32_t offset = (uint32_t)(to - warp->block->shared), bits = hazards->granule_bits;
	for (unsigned lane = 0; lane < 2; lane++) {
		hazards_write(warp, ins, lane, pattern->region, offset, 4, &bytes[LANES - 1]);
		memcpy(to, &bytes[LANES - 1], 4);
	}
	for (uint32_t i = offset >> bits; i < (offset + 4) >> bits; i++)
		hazards->writing_lanes[i] |= ALL_LANES << 2;
	return true;
}

void watch_each_write(struct warp *warp, const struct instruction *ins,
		      const struct pattern *pattern, uint8_t *origin, const quad bytes[LANES])
{
	if (write_as_one(warp, ins, pattern, origin, bytes))
		return;
	unsigned repeats = 0, previous = first_lane(pattern->lanes);
	const quad stored = (quad)((quad){ 0, 4, 8, 12 } < pattern->size);
	EACH_LANE (lane, pattern->lanes) {
		uint8_t *to = origin + pattern->delta[lane];
		bool is_repeat = pattern->delta[lane] == pattern->delta[previous] &&
				 (ins->form.is_reduced ||
				  quad_is_zero((bytes[lane] ^ bytes[previous]) & stored));
		repeats = is_repeat ? repeats + 1 : 1;
		previous = lane;
		/* After two lanes with one value, a granule's stamp stands for the whole warp. */
		if (repeats > 2 && pattern->region) {
			add_writer(warp->block->hazards, (uint32_t)(to - warp->block->shared),
				   pattern->size, lane);
			continue;
		}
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

/* The usual copy: sixteen bytes a lane, over what was written and read before the last barrier. */
INLINE bool depart_at_once(const struct hazards *hazards, const struct warp_flight *flight)
{
	if (flight->lanes != ALL_LANES || flight->size != sizeof(quad) ||
	    hazards->granule_bits != 2)
		return false;
	uint8_t *written = (uint8_t *)hazards->written,
		*written_at = (uint8_t *)hazards->written_at;
	const uint8_t *read = (const uint8_t *)hazards->read;
	const quad start = (quad){ 0 } + hazards->start, in_flight = (quad){ 0 } + IN_FLIGHT,
		   sites = (quad){ 0 } + (site_of(flight->ins) | SITE_ASYNC);
	quad write_age = { 0 }, last_read = { 0 };
	FOR_UNROLLED (unsigned lane = 0; lane < LANES; lane++) {
		write_age = quad_larger(write_age, quad_at(written + flight->offset[lane]) - start);
		last_read = quad_larger(last_read, quad_at(read + flight->offset[lane]));
	}
	if (!quad_is_zero(
		    (quad)((write_age >= hazards->floor - start) | (last_read >= hazards->floor))))
		return false;
	FOR_UNROLLED (unsigned lane = 0; lane < LANES; lane++) {
		uint32_t offset = flight->offset[lane];
		memcpy(written + offset, &in_flight, sizeof(quad));
		memcpy(written_at + offset, &sites, sizeof(quad));
	}
	return true;
}

void watch_departure(struct warp *warp, const struct warp_flight *flight,
		     const struct pattern *pattern)
{
	uint32_t left = flight->lanes;
	if (pattern) {
		uint32_t offset = flight->offset[first_lane(left)];
		touch(warp->block, pattern, offset);
		warp->block->hazards->has_flights = flight->region->is_updated_in_place = true;
		if (depart_at_once(warp->block->hazards, flight))
			return;
		left = stamp_any_writes(warp, pattern, offset, site_of(flight->ins) | SITE_ASYNC,
					true);
	}
	EACH_LANE (lane, left) {
		const struct flight own = flight_of(flight, lane);
		in_flight_begin(warp, lane, &own);
	}
}

/* Stamps the sixteen bytes of each lane in turn, while no other lane has landed on them. Returns
 * the lanes that are left. */
INLINE uint32_t land_quads(struct warp *warp, const struct warp_flight *flight)
{
	uint8_t *written = (uint8_t *)warp->block->hazards->written;
	quad mine = (quad){ 0 } + hazards_stamp(warp);
	FOR_UNROLLED (unsigned lane = 0; lane < LANES; lane++) {
		uint8_t *stamps = written + flight->offset[lane];
		if (UNLIKELY(!quad_is_zero(quad_at(stamps) ^ IN_FLIGHT)))
			return ALL_LANES << lane;
		memcpy(stamps, &mine, sizeof(mine));
		mine += 1;
	}
	return 0;
}

uint32_t watch_landing(struct warp *warp, const struct warp_flight *flight, uint32_t lanes)
{
	const struct hazards *hazards = warp->block->hazards;
	uint32_t bits = hazards->granule_bits, count = flight->size >> bits,
		 stamp = hazards_stamp(warp), repeated = 0;
	if (lanes == ALL_LANES && flight->size == sizeof(quad) && bits == 2)
		lanes = land_quads(warp, flight);
	EACH_LANE (lane, lanes) {
		uint32_t *written = hazards->written + (flight->offset[lane] >> bits);
		quad landed = { 0 }, mine = (quad){ 0 } + (stamp + lane);
		for (uint32_t i = 0; i < count; i += 4)
			landed |= quad_at(written + i) ^ IN_FLIGHT;
		if (count >= 4 && quad_is_zero(landed)) {
			for (uint32_t i = 0; i < count; i += 4)
				memcpy(written + i, &mine, sizeof(mine));
		} else {
			const struct flight own = flight_of(flight, lane);
			repeated |= (uint32_t)(*written != IN_FLIGHT) << lane;
			in_flight_end(warp, lane, &own);
		}
	}
	return repeated;
}
