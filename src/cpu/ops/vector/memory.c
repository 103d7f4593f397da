/* memory.c - ld and st.
 *
 * If a warp's addresses show the pattern that this instruction showed last time, their bounds and
 * cost follow from the first lane's address alone. Anything unusual, faults included, takes the
 * general way of run/access.h.
 *
 * Once prepared, op[0] is the address and op[1...] the slots of the data, piece by piece.
 */
#include "cpu/ops/vector/simd.h"

#include "cpu/run/access.h"
#include "cpu/run/hazards.h"

enum { LARGEST_ACCESS = 16 };

/* An access that is known to be in bounds and aligned. */
struct access {
	uint8_t *origin; /* where the first active lane points */
	struct pattern *pattern;
	struct shared_region *region; /* if shared */
};

static void learn_windows(struct pattern *pattern)
{
	pattern->is_windowed = true;
	for (unsigned first = 0; first < LANES; first += WIDTH) {
		int32_t start = INT32_MAX, end = INT32_MIN;
		for (unsigned i = first; i < first + WIDTH; i++) {
			start = pattern->delta[i] < start ? pattern->delta[i] : start;
			end = pattern->delta[i] > end ? pattern->delta[i] : end;
		}
		pattern->is_windowed &= (int64_t)end - start < 4 * WIDTH;
		pattern->window[first / WIDTH] = start;
		vec_store(pattern->in_window + first,
			  (vec_load(pattern->delta + first) - (uint32_t)start) >> 2);
	}
}

/* An inactive lane copies a neighbour, so that it is safe to load for and widens no window. */
static void fill_inactive(struct pattern *pattern, uint32_t lanes)
{
	EACH_LANE (lane, ~lanes) {
		uint32_t in_vector = lanes & (uint32_t)low_bits(WIDTH) << (lane / WIDTH * WIDTH);
		pattern->delta[lane] = in_vector ? pattern->delta[first_lane(in_vector)] : 0;
	}
}

/* Returns false if the lanes are not aligned alike. */
static __attribute__((noinline)) bool learn(struct warp *warp, struct pattern *pattern,
					    const uint32_t *low, uint32_t size)
{
	struct block *block = warp->block;
	if (block->hazards && pattern->logged == block->hazards->generation)
		hazards_flush(block);
	uint32_t lanes = warp->active, first = first_lane(lanes), linear = 0, any = 0;
	EVERY_VECTOR (i) {
		vec delta = vec_load(low + i) - low[first];
		vec_store(pattern->delta + i, delta);
		linear |= vec_to_bits(delta == (vec_counting(i) - first) * size, i);
	}
	fill_inactive(pattern, lanes);
	int32_t lowest = 0, highest = 0;
	for (unsigned i = 0; i < LANES; i++) {
		lowest = pattern->delta[i] < lowest ? pattern->delta[i] : lowest;
		highest = pattern->delta[i] > highest ? pattern->delta[i] : highest;
		any |= (uint32_t)pattern->delta[i];
	}
	pattern->lowest = lowest;
	pattern->highest = highest;
	pattern->is_linear = !(lanes & ~linear);
	pattern->lanes = any & (size - 1) ? 0 : lanes;
	memset(pattern->cost, 0, sizeof(pattern->cost));
	learn_windows(pattern);
	return pattern->lanes;
}

static __attribute__((noinline)) void learn_cost(struct pattern *pattern, unsigned phase,
						 uint32_t size, bool is_shared)
{
	uint64_t addresses[LANES];
	for (unsigned i = 0; i < LANES; i++)
		addresses[i] = (UINT64_C(1) << 32) + phase + (uint64_t)pattern->delta[i];
	pattern->cost[phase] =
		(uint8_t)(1 + (is_shared ? count_bank_conflicts(addresses, pattern->lanes, size)
					 : count_sectors(addresses, pattern->lanes)));
}

INLINE unsigned cost_of(struct pattern *pattern, uint64_t address, uint32_t size, bool is_shared)
{
	unsigned phase = address % (is_shared ? 4 : 32);
	if (UNLIKELY(!pattern->cost[phase] || pattern->is_shared != is_shared)) {
		if (pattern->is_shared != is_shared)
			memset(pattern->cost, 0, sizeof(pattern->cost));
		pattern->is_shared = is_shared;
		learn_cost(pattern, phase, size, is_shared);
	}
	return pattern->cost[phase] - 1u;
}

INLINE bool pattern_fits(const struct pattern *pattern, int64_t offset, uint32_t size,
			 uint64_t total)
{
	return !(offset & (size - 1)) && offset + pattern->lowest >= 0 &&
	       offset + pattern->highest + size <= (int64_t)total;
}

INLINE bool place_shared(struct block *block, uint32_t address, uint32_t size,
			 struct access *access)
{
	uint32_t index = address >> SHARED_SPACING_BITS;
	int64_t offset = (int64_t)(address & low_bits(SHARED_SPACING_BITS)) - SHARED_PLACE;
	if (UNLIKELY(index >= block->program->shared.count ||
		     !pattern_fits(access->pattern, offset, size, block->regions[index].size)))
		return false;
	access->region = &block->regions[index];
	access->origin = block->shared + access->region->start + offset;
	block->counts[CPU_COUNT_BANK_CONFLICTS] += cost_of(access->pattern, address, size, true);
	return true;
}

INLINE bool place_global(struct block *block, uint64_t address, uint32_t size, bool writes,
			 struct access *access)
{
	const struct allocation *allocation = memory_nearest(address);
	if (UNLIKELY(!allocation ||
		     !pattern_fits(access->pattern, (int64_t)(address - allocation->address), size,
				   allocation->size)))
		return false;
	access->region = NULL;
	access->origin = allocation->host + (address - allocation->address);
	if (UNLIKELY(allocation->kind == ALLOCATION_CONSTANT))
		return !writes;
	block->counts[CPU_COUNT_GLOBAL_BYTES] +=
		(uint64_t)lane_count(access->pattern->lanes) * size;
	block->counts[CPU_COUNT_GLOBAL_SECTORS] += cost_of(access->pattern, address, size, false);
	return true;
}

/* Checks and counts the access, or returns false having done neither. */
INLINE bool resolve(struct warp *warp, const struct instruction *ins, enum space space,
		    uint32_t size, bool writes, struct access *access)
{
	struct block *block = warp->block;
	struct pattern *pattern = access->pattern = &block->patterns[ins->pattern];
	const uint32_t *low = OPERAND(0), *high = low + LANES;
	uint32_t lanes = warp->active, first = first_lane(lanes), as_before = 0, same_high = 0;
	EVERY_VECTOR (i) {
		signed_vec alike = vec_load(low + i) - low[first] == vec_load(pattern->delta + i);
		if (space != SPACE_SHARED)
			alike &= vec_load(high + i) == high[first];
		as_before |= vec_to_bits(alike, i);
	}
	if (UNLIKELY(lanes & ~as_before || lanes != pattern->lanes)) {
		EVERY_VECTOR (i)
			same_high |= vec_to_bits(vec_load(high + i) == high[first], i);
		if ((space != SPACE_SHARED && lanes & ~same_high) ||
		    !learn(warp, pattern, low, size))
			return false;
	}
	if (space == SPACE_SHARED)
		return place_shared(block, low[first] + (uint32_t)ins->offset[0], size, access);
	/* The differences are only true ones if no low word wraps around. */
	if (UNLIKELY((uint64_t)((int64_t)low[first] + pattern->lowest) > UINT32_MAX ||
		     (int64_t)low[first] + pattern->highest > UINT32_MAX))
		return false;
	uint64_t address = joined(low[first], high[first]) + (uint64_t)ins->offset[0];
	if (UNLIKELY(address >> 32 == WINDOW_SHARED >> 32))
		return ins->form.space == SPACE_GENERIC &&
		       place_shared(block, (uint32_t)address, size, access);
	return place_global(block, address, size, writes, access);
}

INLINE uint32_t shared_offset(const struct block *block, const struct access *access)
{
	return (uint32_t)(access->origin - block->shared);
}

/* For one word a lane, side by side: stamps them all at once if none needs a closer look. */
INLINE bool stamp_linear(struct warp *warp, const struct access *access, bool writes)
{
	struct hazards *hazards = warp->block->hazards;
	uint32_t lanes = warp->active, stamp = hazards_stamp(warp), plain = 0, fresh = 0;
	ptrdiff_t start = (ptrdiff_t)(shared_offset(warp->block, access) / 4) - first_lane(lanes);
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
	EVERY_VECTOR (i)
		vec_store(stamps + i, vec_select(vec_from_bits(lanes, i), vec_counting(i) + stamp,
						 vec_load(stamps + i)));
	access->region->unwritten -= lane_count(lanes & fresh);
	return true;
}

static __attribute__((noinline)) void stamp_reads(struct warp *warp, const struct instruction *ins,
						  const struct access *access)
{
	struct block *block = warp->block;
	if (access->region->logged == block->hazards->generation)
		hazards_flush(block);
	if (access->pattern->is_linear && ins->size == 4 && block->program->granule == 4 &&
	    stamp_linear(warp, access, false))
		return;
	EACH_LANE (lane, warp->active)
		hazards_read(warp, ins, lane,
			     shared_offset(block, access) + (uint32_t)access->pattern->delta[lane],
			     ins->size);
}

INLINE void check_reads(struct warp *warp, const struct instruction *ins,
			const struct access *access)
{
	struct hazards *hazards = warp->block->hazards;
	struct shared_region *region = access->region;
	if (!region || !hazards)
		return;
	if (region->unwritten || region->last_write >= hazards->floor || ins->unused_pieces ||
	    hazards->log_count == READ_LOG_CAPACITY) {
		stamp_reads(warp, ins, access);
		return;
	}
	hazards->log[hazards->log_count++] =
		(struct logged_read){ access->pattern, shared_offset(warp->block, access),
				      hazards_stamp(warp), ins->size };
	region->logged = access->pattern->logged = hazards->generation;
}

INLINE uint32_t load_piece(const uint8_t *from, uint32_t size, bool is_signed)
{
	uint32_t word = 0;
	memcpy(&word, from, size);
	return size == 4 ? word : (uint32_t)extend(word, 8 * size, is_signed);
}

static void scatter_pieces(struct warp *warp, const struct instruction *ins, unsigned lane,
			   const uint8_t *bytes)
{
	bool is_signed = type_is_signed(ins->form.type[0]);
	for (unsigned k = 0; k * ins->piece < ins->size; k++)
		OPERAND(1 + k)
	[lane] = ins->piece == 4   ? load_piece(bytes + 4 * k, 4, false)
		 : ins->piece == 2 ? load_piece(bytes + 2 * k, 2, is_signed)
				   : load_piece(bytes + k, 1, is_signed);
}

static void gather_pieces(struct warp *warp, const struct instruction *ins, unsigned lane,
			  uint8_t bytes[LARGEST_ACCESS + 4])
{
	for (unsigned k = 0; k * ins->piece < ins->size; k++)
		memcpy(bytes + k * ins->piece, &OPERAND(1 + k)[lane], 4);
}

static void load_generally(struct warp *warp, const struct instruction *ins)
{
	struct target targets[LANES];
	access_locate_all(warp, ins, ins->operand_count - 1u, warp->active,
			  (struct request){ ins->form.space, ins->size, ins->size, false },
			  targets);
	EACH_LANE (lane, warp->active) {
		uint8_t bytes[LARGEST_ACCESS];
		access_read(warp, ins, lane, &targets[lane], bytes, ins->size);
		scatter_pieces(warp, ins, lane, bytes);
	}
	if (ins->form.is_strong)
		hazards_acquire(warp);
}

static void store_generally(struct warp *warp, const struct instruction *ins)
{
	struct target targets[LANES];
	access_locate_all(warp, ins, 0, warp->active,
			  (struct request){ ins->form.space, ins->size, ins->size, true }, targets);
	if (HAS(ins, release))
		hazards_release(warp);
	EACH_LANE (lane, warp->active) {
		uint8_t bytes[LARGEST_ACCESS + 4];
		gather_pieces(warp, ins, lane, bytes);
		access_write(warp, ins, lane, &targets[lane], bytes, ins->size);
	}
}

INLINE void load_pieces(struct warp *warp, const struct instruction *ins,
			const struct access *access, uint32_t piece)
{
	const int32_t *delta = access->pattern->delta;
	bool is_signed = type_is_signed(ins->form.type[0]);
	for (unsigned k = 0; k * piece < ins->size; k++) {
		uint32_t *d = OPERAND(1 + k);
		const uint8_t *from = access->origin + k * piece;
		EVERY_VECTOR (i) {
			vec words;
			_Pragma("GCC unroll 16") for (unsigned j = 0; j < WIDTH; j++) words[j] =
				load_piece(from + delta[i + j], piece, is_signed);
			vec_store(d + i, words);
		}
	}
}

static __attribute__((noinline)) void
load_scattered(struct warp *warp, const struct instruction *ins, const struct access *access)
{
	if (ins->piece == 4)
		load_pieces(warp, ins, access, 4);
	else if (ins->piece == 2)
		load_pieces(warp, ins, access, 2);
	else
		load_pieces(warp, ins, access, 1);
}

INLINE void load(struct warp *warp, const struct instruction *ins, enum space space, bool is_word)
{
	struct access access;
	if (UNLIKELY(!resolve(warp, ins, space, is_word ? 4 : ins->size, false, &access))) {
		load_generally(warp, ins);
		return;
	}
	check_reads(warp, ins, &access);
	if (!is_word || !access.pattern->is_windowed) {
		load_scattered(warp, ins, &access);
		return;
	}
	uint32_t *d = OPERAND(1);
	EVERY_VECTOR (i)
		vec_store(d + i, vec_pick(access.origin + access.pattern->window[i / WIDTH],
					  vec_load(access.pattern->in_window + i)));
}

INLINE void store_pieces(struct warp *warp, const struct instruction *ins,
			 const struct access *access, uint32_t piece)
{
	for (unsigned k = 0; k * piece < ins->size; k++) {
		const uint32_t *words = OPERAND(1 + k);
		uint8_t *to = access->origin + k * piece;
		EACH_LANE (lane, warp->active)
			memcpy(to + access->pattern->delta[lane], &words[lane], piece);
	}
}

static __attribute__((noinline)) void
store_scattered(struct warp *warp, const struct instruction *ins, const struct access *access)
{
	if (ins->piece == 4)
		store_pieces(warp, ins, access, 4);
	else if (ins->piece == 2)
		store_pieces(warp, ins, access, 2);
	else
		store_pieces(warp, ins, access, 1);
}

/* Returns whether it has also done the store, which a closer look at each lane needs. */
static __attribute__((noinline)) bool check_writes(struct warp *warp, const struct instruction *ins,
						   const struct access *access)
{
	struct block *block = warp->block;
	hazards_touch(block, access->region);
	if (access->pattern->is_linear && ins->size == 4 && block->program->granule == 4 &&
	    stamp_linear(warp, access, true))
		return false;
	EACH_LANE (lane, warp->active) {
		uint8_t bytes[LARGEST_ACCESS + 4];
		uint32_t offset =
			shared_offset(block, access) + (uint32_t)access->pattern->delta[lane];
		gather_pieces(warp, ins, lane, bytes);
		hazards_write(warp, ins, lane, access->region, offset, ins->size, bytes);
		memcpy(block->shared + offset, bytes, ins->size);
	}
	return true;
}

INLINE void store(struct warp *warp, const struct instruction *ins, enum space space, bool is_word)
{
	struct access access;
	if (UNLIKELY(!resolve(warp, ins, space, is_word ? 4 : ins->size, true, &access))) {
		store_generally(warp, ins);
		return;
	}
	if (access.region && warp->block->hazards && check_writes(warp, ins, &access))
		return;
	if (!is_word || !access.pattern->is_linear || warp->active != ALL_LANES) {
		store_scattered(warp, ins, &access);
		return;
	}
	const uint32_t *words = OPERAND(1);
	EVERY_VECTOR (i)
		vec_store(access.origin + 4 * i, vec_load(words + i));
}

#define SPECIALISE(name, access, space, is_word)                                                   \
	static void name(struct warp *warp, const struct instruction *ins)                         \
	{                                                                                          \
		access(warp, ins, space, is_word);                                                 \
	}                                                                                          \
	struct requires_semicolon

SPECIALISE(load_any, load, SPACE_GLOBAL, false);
SPECIALISE(load_word, load, SPACE_GLOBAL, true);
SPECIALISE(load_shared_any, load, SPACE_SHARED, false);
SPECIALISE(load_shared_word, load, SPACE_SHARED, true);
SPECIALISE(store_any, store, SPACE_GLOBAL, false);
SPECIALISE(store_word, store, SPACE_GLOBAL, true);
SPECIALISE(store_shared_any, store, SPACE_SHARED, false);
SPECIALISE(store_shared_word, store, SPACE_SHARED, true);

static const char *prepare_access(struct instruction *ins)
{
	static step_fn *const quick[2][2][2] = {
		{ { load_any, load_word }, { load_shared_any, load_shared_word } },
		{ { store_any, store_word }, { store_shared_any, store_shared_word } },
	};
	bool writes = ins->form.row->flags & ROW_STORES;
	unsigned count = ins->form.vector, pieces = 0;
	if (ins->group[writes] != count)
		return "its vector does not have as many elements as it says";
	if (ins->size > LARGEST_ACCESS)
		return "accesses of more than 16 bytes are unknown";
	ins->op[0] = ins->operands[writes ? 0 : count].slot;
	for (unsigned i = 0; i < count; i++)
		for (unsigned plane = 0; plane < type_planes(ins->form.type[0]); plane++)
			ins->op[++pieces] = ins->operands[writes + i].slot + plane * PLANE_BYTES;
	enum space space = ins->form.space;
	if (!ins->form.is_strong && space != SPACE_LOCAL && space != SPACE_PARAM)
		ins->run = quick[writes][space == SPACE_SHARED][ins->size == 4 && pieces == 1];
	return NULL;
}

ROW(ld, MEMORY,
    "ld|ldu weak|volatile|relaxed|acquire? SCOPE? global|const|local|SHARED|PARAM? ca|cg|cs|lu|cv? nc? EVICT? HINT? PREFETCH? v2|v4? DATA",
    "D0 m0", .flags = ROW_ACCESSES, .run = load_generally, .prepare = prepare_access);
ROW(st, MEMORY,
    "st weak|volatile|relaxed|release? SCOPE? global|local|SHARED|PARAM? wb|cg|cs|wt? EVICT? HINT? v2|v4? DATA",
    "m0 S0", .flags = ROW_ACCESSES | ROW_STORES, .run = store_generally, .prepare = prepare_access);
