/* pattern.h - checking and counting a warp's memory access as a whole.
 *
 * A lane's key is the word from which its address follows: the index of an indexed access, or else
 * the address's low word. A pattern holds how the keys differ from the first lane's, and stays
 * bound to the allocation that they pointed into. While the keys differ alike, the bounds and cost
 * of an access follow from the first key alone.
 *
 * Accesses of one segment through one register share a pattern: the first follows the keys, and
 * the others only add their offsets. A register that is the same in every block is never looked at
 * again.
 *
 * Nothing here faults. Whatever is unusual is left to the general way of run/access.h.
 */
#ifndef KREPLAY_CPU_OPS_VECTOR_PATTERN_H
#define KREPLAY_CPU_OPS_VECTOR_PATTERN_H

#include "cpu/ops/vector/simd.h"

#include "cpu/run/access.h"
#include "cpu/run/quad.h"

/* An access of some lanes through one of an instruction's addresses. */
struct warp_access {
	struct pattern *pattern;
	uint32_t lanes, size;
	uint8_t operand, which; /* as for access_address */
	enum space space;
	bool writes;
};

/* Checks the bounds of an access, counts it, and returns where its first lane points; or returns
 * NULL having counted nothing. */
#define pattern_locate FOR_THIS_ISA(pattern_locate)
uint8_t *pattern_locate(struct warp *warp, const struct instruction *ins,
			const struct warp_access *access);

INLINE struct pattern *pattern_of(struct warp *warp, const struct instruction *ins)
{
	return (struct pattern *)(void *)((char *)warp->patterns[ins->has_warp_pattern] +
					  ins->pattern);
}

enum keys { KEYS_SHARED, KEYS_WIDE, KEYS_INDEXED };

INLINE enum keys keys_of(const struct instruction *ins, enum space space)
{
	return ins->index.slot && space == ins->form.space ? KEYS_INDEXED
	       : space == SPACE_SHARED                     ? KEYS_SHARED
							   : KEYS_WIDE;
}

/* Whether the keys of `lanes`, which are the pattern's, differ as they did. */
INLINE bool pattern_holds(const struct pattern *pattern, const uint32_t *keys, uint32_t lanes,
			  enum keys kind, uint32_t high)
{
	uint32_t first = keys[first_lane(lanes)];
	vec differences = { 0 };
	EVERY_VECTOR (i) {
		vec difference = (vec_load(pattern->key_delta + i) + first) ^ vec_load(keys + i);
		if (kind == KEYS_WIDE)
			difference |= vec_load(keys + LANES + i) ^ high;
		differences |=
			lanes == ALL_LANES ? difference : difference & vec_from_bits(lanes, i);
	}
	return vec_is_zero(differences);
}

/* Moves the pattern to where the keys now point. False if that needs a closer look. */
INLINE bool pattern_follow(struct pattern *pattern, const struct instruction *ins,
			   const uint32_t *keys, uint32_t lanes, enum keys kind)
{
	if (!pattern_holds(pattern, keys, lanes, kind, pattern->high))
		return false;
	uint32_t key = keys[first_lane(lanes)] + (kind == KEYS_INDEXED ? ins->index.offset : 0);
	if (kind != KEYS_SHARED && key - pattern->least_key > pattern->key_range)
		return false;
	uint64_t offset =
		pattern->bias + (uint64_t)key * (kind == KEYS_INDEXED ? ins->index.scale : 1);
	if (kind != KEYS_SHARED)
		pattern->stride = offset - pattern->offset;
	pattern->offset = offset;
	return true;
}

/* An interpreter runs too many instructions between two loads for the processor to look ahead by
 * itself. These fetch what the same stride will reach next: for a word a lane, and for any size. */
INLINE void prefetch_words(const struct pattern *pattern, const uint8_t *origin)
{
	enum { SHORT_STRIDE = 1024 };
	uintptr_t ahead =
		(uintptr_t)origin +
		(pattern->stride <= SHORT_STRIDE ? 8 * SHORT_STRIDE : 4 * pattern->stride);
	__builtin_prefetch((const void *)ahead);
	__builtin_prefetch((const void *)(ahead + 64));
}

INLINE void prefetch_lanes(const struct pattern *pattern, const uint8_t *origin)
{
	enum { PAGE_BYTES = 4096 };
	uintptr_t ahead = (uintptr_t)origin + (pattern->is_row ? PAGE_BYTES : 2 * pattern->stride);
	FOR_UNROLLED (unsigned lane = 0; lane < LANES; lane += 4)
		__builtin_prefetch((const void *)(ahead + (uintptr_t)pattern->delta[lane]));
}

INLINE bool pattern_fits(const struct pattern *pattern, uint64_t offset, bool writes)
{
	return offset - pattern->least < pattern->room && !(writes && pattern->is_constant);
}

/* Counts an access at `offset` in pattern->memory, if it is in bounds and its cost is known. */
INLINE bool pattern_admit(struct block *block, const struct pattern *pattern, uint64_t offset,
			  bool writes, bool is_surely_shared)
{
	unsigned cost = pattern->cost[offset % 32];
	if (!cost || !pattern_fits(pattern, offset, writes && !is_surely_shared))
		return false;
	if (is_surely_shared) {
		block->counts[CPU_COUNT_BANK_CONFLICTS] += cost - 1;
		return true;
	}
	*pattern->counter += cost - 1;
	block->counts[CPU_COUNT_GLOBAL_BYTES] += pattern->global_bytes;
	return true;
}

/* As pattern_locate, with no call where all lanes point as they did. `kind` is the usual one. */
INLINE uint8_t *pattern_locate_again(struct warp *warp, const struct instruction *ins,
				     const struct warp_access *access, enum keys kind)
{
	struct pattern *pattern = access->pattern;
	if (LIKELY((access->lanes & pattern->lanes) == ALL_LANES && pattern->size == access->size &&
		   keys_of(ins, access->space) == kind &&
		   pattern_follow(pattern, ins, OPERAND(access->operand), ALL_LANES, kind))) {
		uint64_t offset = pattern->offset + (uint64_t)ins->offset[access->which];
		if (LIKELY(pattern_admit(warp->block, pattern, offset, access->writes,
					 kind == KEYS_SHARED)))
			return pattern->memory + offset;
	}
	return pattern_locate(warp, ins, access);
}

#endif
