/* pattern.h - checking and counting a warp's memory access as a whole.
 *
 * If the addresses show the pattern that they showed last time, their bounds and cost follow from
 * the first lane's address alone. Accesses of one segment through one register share a pattern:
 * the first binds it to an allocation, and the others only add their offsets. A register that is
 * the same in every block has a pattern in each warp, which stays bound for the whole launch.
 *
 * Nothing here faults. Whatever is unusual is left to the general way of run/access.h.
 */
#ifndef KREPLAY_CPU_OPS_VECTOR_PATTERN_H
#define KREPLAY_CPU_OPS_VECTOR_PATTERN_H

#include "cpu/ops/vector/simd.h"

#include "cpu/run/access.h"
#include "cpu/run/hazards.h"

#define OUT_OF_LINE static __attribute__((noinline, unused))

INLINE struct pattern *pattern_of(struct warp *warp, const struct instruction *ins)
{
	return &warp->patterns[ins->addressing == ADDRESS_FIXED][ins->pattern];
}

INLINE void learn_windows(struct pattern *pattern)
{
	pattern->is_windowed = true;
	pattern->lowest = pattern->highest = 0;
	for (unsigned first = 0; first < LANES; first += WIDTH) {
		int32_t start = INT32_MAX, end = INT32_MIN;
		_Pragma("GCC unroll 1") for (unsigned i = first; i < first + WIDTH; i++)
		{
			start = pattern->delta[i] < start ? pattern->delta[i] : start;
			end = pattern->delta[i] > end ? pattern->delta[i] : end;
		}
		pattern->lowest = start < pattern->lowest ? start : pattern->lowest;
		pattern->highest = end > pattern->highest ? end : pattern->highest;
		pattern->is_windowed &= (int64_t)end - start < 4 * WIDTH;
		pattern->window[first / WIDTH] = start;
		vec_store(pattern->in_window + first,
			  (vec_load(pattern->delta + first) - (uint32_t)start) >> 2);
	}
}

/* An inactive lane copies a neighbour, so that it is safe to load for and widens no window.
 * Returns false if the lanes are not aligned alike. */
INLINE bool learn(struct warp *warp, struct pattern *pattern, const uint32_t *low, uint32_t size)
{
	struct block *block = warp->block;
	if (block->hazards && pattern->logged == block->hazards->generation)
		hazards_flush(block);
	uint32_t lanes = warp->active, first = first_lane(lanes), linear = 0;
	vec any = { 0 };
	EVERY_VECTOR (i) {
		uint32_t here = lanes >> i & (uint32_t)low_bits(WIDTH);
		vec filler = vec_all(low[here ? i + first_lane(here) : first]);
		vec delta =
			vec_select(vec_from_bits(lanes, i), vec_load(low + i), filler) - low[first];
		vec_store(pattern->delta + i, delta);
		linear |= vec_to_bits(delta == (vec_counting(i) - first) * size, i);
		any |= delta;
	}
	pattern->is_linear = !(lanes & ~linear);
	pattern->is_row = linear == ALL_LANES && lanes == ALL_LANES && size == 4;
	pattern->lanes = vec_is_zero(any & (size - 1)) ? lanes : 0;
	pattern->bytes = lane_count(lanes) * size;
	memset(pattern->cost, 0, sizeof(pattern->cost));
	learn_windows(pattern);
	return pattern->lanes;
}

/* Whether the active lanes differ from the first as in the pattern, in their low words only. */
INLINE bool pattern_holds(const struct pattern *pattern, const uint32_t *low, uint32_t lanes,
			  bool is_wide)
{
	unsigned first = first_lane(lanes);
	vec differences = { 0 };

	EVERY_VECTOR (i) {
		vec difference = (vec_load(low + i) - low[first]) ^ vec_load(pattern->delta + i);
		if (is_wide)
			difference |= vec_load(low + LANES + i) ^ low[LANES + first];
		differences |=
			lanes == ALL_LANES ? difference : difference & vec_from_bits(lanes, i);
	}
	return vec_is_zero(differences);
}

/* `offset` is the first lane's within `memory`, without the instruction's own. */
INLINE void bind_to(struct pattern *pattern, uint8_t *memory, uint64_t total, uint64_t offset,
		    uint32_t size)
{
	pattern->memory = memory;
	pattern->offset = offset;
	pattern->most = (int64_t)total - size - pattern->highest;
}

INLINE void bind_shared(struct block *block, const struct instruction *ins, struct pattern *pattern,
			uint32_t address, uint32_t size)
{
	uint32_t index = address >> SHARED_SPACING_BITS;
	if (UNLIKELY(index >= block->program->shared.count))
		return;
	if (UNLIKELY(!pattern->region))
		memset(pattern->cost, 0, sizeof(pattern->cost));
	pattern->region = &block->regions[index];
	uint64_t offset = (uint64_t)address - pattern->region->address;
	bind_to(pattern, block->shared + pattern->region->start, pattern->region->size,
		offset - (uint64_t)ins->offset[0], size);
}

/* An interpreter runs too many instructions between two loads for the processor to look ahead by
 * itself. So fetch what the same stride will reach next. */
INLINE void prefetch_next(struct pattern *pattern, const struct allocation *allocation,
			  uint64_t address)
{
	uintptr_t ahead = (uintptr_t)allocation->host + (address - allocation->address) +
			  4 * (address - pattern->last_address);
	pattern->last_address = address;
	__builtin_prefetch((const void *)ahead);
	__builtin_prefetch((const void *)(ahead + 64));
}

/* Finds the allocation that the first lane points into. If there is none, nothing will fit. */
INLINE void bind(struct warp *warp, const struct instruction *ins, struct pattern *pattern,
		 const uint32_t *low, bool is_wide, uint32_t size)
{
	unsigned first = first_lane(pattern->lanes);
	pattern->most = -1;
	pattern->logging = 0;
	if (!is_wide) {
		bind_shared(warp->block, ins, pattern, low[first] + (uint32_t)ins->offset[0], size);
		return;
	}
	/* The differences are only true ones if no low word wraps around. */
	if (UNLIKELY((((int64_t)low[first] + pattern->lowest) |
		      ((int64_t)low[first] + pattern->highest)) >>
		     32))
		return;
	uint64_t address = joined(low[first], low[LANES + first]) + (uint64_t)ins->offset[0];
	const struct allocation *allocation = memory_nearest(address);
	if (LIKELY(allocation && allocation->kind != ALLOCATION_HEAP)) { /* that may be freed */
		if (UNLIKELY(pattern->region))
			memset(pattern->cost, 0, sizeof(pattern->cost));
		prefetch_next(pattern, allocation, address);
		pattern->region = NULL;
		pattern->is_constant = allocation->kind == ALLOCATION_CONSTANT;
		bind_to(pattern, allocation->host, allocation->size,
			address - allocation->address - (uint64_t)ins->offset[0], size);
	} else if (address >> 32 == WINDOW_SHARED >> 32 && ins->form.space == SPACE_GENERIC) {
		bind_shared(warp->block, ins, pattern, (uint32_t)address, size);
	}
}

OUT_OF_LINE void learn_and_bind(struct warp *warp, const struct instruction *ins,
				const uint32_t *low)
{
	struct pattern *pattern = pattern_of(warp, ins);
	bool is_wide = ins->form.space != SPACE_SHARED;
	pattern->most = -1;
	if (learn(warp, pattern, low, ins->size) &&
	    pattern_holds(pattern, low, warp->active, is_wide))
		bind(warp, ins, pattern, low, is_wide, ins->size);
}

/* Where the first lane's access lies in pattern->memory. */
INLINE int64_t offset_in(const struct pattern *pattern, const struct instruction *ins)
{
	return (int64_t)(pattern->offset + (uint64_t)ins->offset[0]);
}

INLINE bool pattern_fits(const struct pattern *pattern, int64_t offset, uint32_t size)
{
	return !(offset & (size - 1)) && offset >= -(int64_t)pattern->lowest &&
	       offset <= pattern->most;
}

INLINE unsigned work_out_cost(const struct pattern *pattern, unsigned phase, uint32_t size)
{
	uint32_t run = pattern->lanes >> first_lane(pattern->lanes);
	if (pattern->lowest == pattern->highest || (pattern->is_linear && !(run & (run + 1))))
		return pattern->region ? 0 : (phase + (unsigned)pattern->highest) / 32 + 1;
	uint64_t addresses[LANES];
	for (unsigned i = 0; i < LANES; i++)
		addresses[i] = (UINT64_C(1) << 32) + phase + (uint64_t)pattern->delta[i];
	return pattern->region ? count_bank_conflicts(addresses, pattern->lanes, size)
			       : count_sectors(addresses, pattern->lanes);
}

OUT_OF_LINE void learn_cost(struct pattern *pattern, unsigned phase, uint32_t size)
{
	unsigned cost = work_out_cost(pattern, phase, size);
	for (unsigned i = phase % (pattern->region ? 4 : 32); i < 32; i += pattern->region ? 4 : 32)
		pattern->cost[i] = (uint8_t)(cost + 1);
}

/* The cost must have been learnt. */
INLINE void pattern_count(struct block *block, const struct pattern *pattern, int64_t offset)
{
	if (pattern->region) {
		block->counts[CPU_COUNT_BANK_CONFLICTS] += pattern->cost[offset & 31] - 1u;
	} else if (LIKELY(!pattern->is_constant)) {
		block->counts[CPU_COUNT_GLOBAL_BYTES] += pattern->bytes;
		block->counts[CPU_COUNT_GLOBAL_SECTORS] += pattern->cost[offset & 31] - 1u;
	}
}

/* Checks and counts an access through a bound pattern, and returns where its first lane points;
 * or returns NULL having counted nothing. */
INLINE uint8_t *pattern_locate(struct warp *warp, const struct instruction *ins, bool writes)
{
	struct pattern *pattern = pattern_of(warp, ins);
	int64_t offset = offset_in(pattern, ins);
	if (!pattern_fits(pattern, offset, ins->size) ||
	    (writes && !pattern->region && pattern->is_constant))
		return NULL;
	if (!pattern->cost[offset & 31])
		learn_cost(pattern, offset & 31, ins->size);
	pattern_count(warp->block, pattern, offset);
	return pattern->memory + offset;
}

#endif
