/* pattern.c - learning a pattern of addresses, and binding it to memory. */
#include "cpu/ops/vector/pattern.h"

#include "cpu/run/hazards.h"

/* The least of a vector's words, or with `flip` -1 the greatest. */
INLINE int32_t least_of(const int32_t *words, int32_t flip)
{
	signed_vec least = (signed_vec)vec_load(words) ^ flip;
	FOR_UNROLLED (unsigned distance = WIDTH / 2; distance; distance /= 2) {
		signed_vec other = (signed_vec)vec_pick(&least, vec_counting(0) ^ distance);
		least = (signed_vec)vec_select((vec)(other < least), (vec)other, (vec)least);
	}
	return least[0] ^ flip;
}

INLINE void learn_windows(struct pattern *pattern, uint32_t size)
{
	bool is_windowed = size <= 4;
	vec unplain = { 0 }, unsingle = { 0 };
	pattern->lowest = pattern->highest = 0;
	for (unsigned first = 0; first < LANES; first += WIDTH) {
		int32_t start = least_of(pattern->delta + first, 0),
			end = least_of(pattern->delta + first, -1);
		pattern->lowest = start < pattern->lowest ? start : pattern->lowest;
		pattern->highest = end > pattern->highest ? end : pattern->highest;
		is_windowed &= (int64_t)end - start < 4 * WIDTH;
		pattern->window[first / WIDTH] = start;
		vec places = (vec_load(pattern->delta + first) - (uint32_t)start) >> 2;
		vec_store(pattern->in_window + first, places);
		unplain |= places ^ vec_counting(0);
		unsingle |= places;
	}
	pattern->is_single = pattern->lowest == pattern->highest;
	pattern->layout = !is_windowed                   ? LAYOUT_SCATTERED
			  : pattern->is_single           ? LAYOUT_ONE_WORD
			  : pattern->is_row && size == 4 ? LAYOUT_ROW
			  : vec_is_zero(unplain)         ? LAYOUT_WHOLE_WINDOWS
			  : vec_is_zero(unsingle)        ? LAYOUT_ONE_WORD_WINDOWS
							 : LAYOUT_WINDOWS;
}

/* An inactive lane copies a neighbour, so that it is safe to load for and widens no window.
 * Returns false if the lanes are not aligned alike, or too far apart. */
static bool learn(struct block *block, const struct warp_access *access, const uint32_t *keys,
		  uint32_t scale)
{
	struct pattern *pattern = access->pattern;
	if (block->hazards && pattern->logged == block->hazards->generation)
		hazards_flush(block);
	uint32_t lanes = access->lanes, first = first_lane(lanes), size = access->size, linear = 0;
	if (pattern->is_single && pattern->lanes && pattern->size == size &&
	    pattern_holds(pattern, keys, lanes, KEYS_SHARED, 0)) {
		/* One address costs the same for any set of lanes. */
		pattern->lanes = lanes;
		pattern->is_linear = lanes == 1u << first;
		return true;
	}
	uint32_t farthest = INT32_MAX / scale;
	vec faults = { 0 };
	EVERY_VECTOR (i) {
		uint32_t here = lanes >> i & (uint32_t)low_bits(WIDTH);
		vec filler = vec_all(keys[here ? i + first_lane(here) : first]);
		vec difference = vec_select(vec_from_bits(lanes, i), vec_load(keys + i), filler) -
				 keys[first];
		vec delta = difference * scale;
		vec_store(pattern->key_delta + i, difference);
		vec_store(pattern->delta + i, delta);
		linear |= vec_to_bits(delta == (vec_counting(i) - first) * size, i);
		faults |= (delta & (size - 1)) | (vec)(difference + farthest > 2 * farthest);
	}
	pattern->is_linear = !(lanes & ~linear);
	pattern->is_row = linear == ALL_LANES && lanes == ALL_LANES;
	pattern->lanes = vec_is_zero(faults) ? lanes : 0;
	pattern->size = (uint8_t)size;
	memset(pattern->cost, 0, sizeof(pattern->cost));
	learn_windows(pattern, size);
	return pattern->lanes;
}

static void bind_to(struct pattern *pattern, uint8_t *memory, uint64_t total, uint64_t *counter,
		    bool is_constant)
{
	int64_t room = (int64_t)total - pattern->size - pattern->highest + pattern->lowest + 1;
	if (counter != pattern->counter || is_constant != pattern->is_constant)
		memset(pattern->cost, 0, sizeof(pattern->cost));
	pattern->memory = memory;
	pattern->counter = counter;
	pattern->is_constant = is_constant;
	pattern->least = (uint64_t) - (int64_t)pattern->lowest;
	pattern->room = room > 0 ? (uint64_t)room : 0;
	pattern->global_bytes =
		pattern->region || is_constant ? 0 : lane_count(pattern->lanes) * pattern->size;
}

/* These two return the address's offset in the memory that it is nearest to. */
static uint64_t bind_shared(struct block *block, struct pattern *pattern, uint32_t address)
{
	uint32_t index = address >> SHARED_SPACING_BITS;
	if (index >= block->program->shared.count)
		return 0;
	struct shared_region *region = pattern->region = &block->regions[index];
	bind_to(pattern, block->shared + region->start, region->size,
		&block->counts[CPU_COUNT_BANK_CONFLICTS], false);
	pattern->is_watched = block->hazards;
	return (uint64_t)address - region->address;
}

static uint64_t bind_wide(struct block *block, struct pattern *pattern, uint64_t address,
			  enum space space)
{
	if (address >> 32 == WINDOW_SHARED >> 32 && space == SPACE_GENERIC)
		return bind_shared(block, pattern, (uint32_t)address);
	const struct allocation *allocation = memory_nearest(address);
	if (!allocation || allocation->kind == ALLOCATION_HEAP) /* that may be freed */
		return 0;
	pattern->region = NULL;
	bind_to(pattern, allocation->host, allocation->size,
		&block->counts[CPU_COUNT_GLOBAL_SECTORS], allocation->kind == ALLOCATION_CONSTANT);
	pattern->stretch = (uint32_t)(allocation - memory_stretches.at);
	pattern->is_watched = allocation->lines;
	return address - allocation->address;
}

/* Learns the pattern if need be, and finds what it points into. If that fails, nothing fits. */
static void bind(struct warp *warp, const struct instruction *ins, const struct warp_access *access,
		 const uint32_t *keys, enum keys kind)
{
	struct pattern *pattern = access->pattern;
	unsigned first = first_lane(access->lanes);
	uint32_t scale = kind == KEYS_INDEXED ? ins->index.scale : 1,
		 key = keys[first] + (kind == KEYS_INDEXED ? ins->index.offset : 0);
	pattern->room = pattern->logging = 0;
	pattern->high = kind == KEYS_WIDE ? keys[LANES + first] : 0;
	if ((pattern->lanes != access->lanes || pattern->size != access->size ||
	     !pattern_holds(pattern, keys, access->lanes, kind, pattern->high)) &&
	    (!learn(warp->block, access, keys, scale) ||
	     !pattern_holds(pattern, keys, access->lanes, kind, pattern->high)))
		return;
	/* The differences are only true ones if no key wraps around. */
	pattern->least_key = (uint32_t)-pattern->lowest / scale;
	pattern->key_range = UINT32_MAX - (uint32_t)pattern->highest / scale - pattern->least_key;
	if (kind != KEYS_SHARED && key - pattern->least_key > pattern->key_range)
		return;
	uint64_t address = access_address(warp, ins, access->operand, access->which, first);
	uint64_t offset = kind == KEYS_SHARED
				  ? bind_shared(warp->block, pattern, (uint32_t)address)
				  : bind_wide(warp->block, pattern, address, access->space);
	pattern->loader = (uint8_t)(pattern->layout + LAYOUTS * pattern->is_watched);
	pattern->offset = offset - (uint64_t)ins->offset[access->which];
	pattern->bias = pattern->offset - (uint64_t)key * scale;
}

static unsigned work_out_cost(const struct pattern *pattern, unsigned phase)
{
	uint32_t run = pattern->lanes >> first_lane(pattern->lanes);
	if (pattern->is_constant)
		return 0;
	if (pattern->is_single || (pattern->is_linear && !(run & (run + 1))))
		return pattern->region ? 0 : (phase + (unsigned)pattern->highest) / 32 + 1;
	uint64_t addresses[LANES];
	for (unsigned i = 0; i < LANES; i++)
		addresses[i] = (UINT64_C(1) << 32) + phase + (uint64_t)pattern->delta[i];
	return pattern->region ? count_bank_conflicts(addresses, pattern->lanes, pattern->size)
			       : count_sectors(addresses, pattern->lanes);
}

/* A misaligned access never has a known cost. Moving by whole words changes no bank conflict. */
static void learn_cost(struct pattern *pattern, unsigned phase)
{
	unsigned period = !pattern->region ? 32 : pattern->size < 4 ? 4 : pattern->size;
	if (phase % pattern->size || pattern->cost[phase])
		return;
	unsigned cost = work_out_cost(pattern, phase);
	for (unsigned i = phase % period; i < 32; i += period)
		pattern->cost[i] = (uint8_t)(cost + 1);
}

uint8_t *pattern_locate(struct warp *warp, const struct instruction *ins,
			const struct warp_access *access)
{
	struct pattern *pattern = access->pattern;
	enum keys kind = keys_of(ins, access->space);
	const uint32_t *keys = slot_at(
		warp, kind == KEYS_INDEXED ? ins->index.slot : ins->operands[access->operand].slot);
	uint64_t own = (uint64_t)ins->offset[access->which];
	if (pattern->lanes != access->lanes || pattern->size != access->size ||
	    !(access->lanes == ALL_LANES
		      ? pattern_follow(pattern, ins, keys, ALL_LANES, kind)
		      : pattern_follow(pattern, ins, keys, access->lanes, kind)) ||
	    !pattern_fits(pattern, pattern->offset + own, access->writes))
		bind(warp, ins, access, keys, kind);
	uint64_t offset = pattern->offset + own;
	if (!pattern->cost[offset % 32] && pattern_fits(pattern, offset, access->writes))
		learn_cost(pattern, offset % 32);
	return pattern_admit(warp->block, pattern, offset, access->writes, false)
		       ? pattern->memory + offset
		       : NULL;
}
