/* memory.c - ld and st.
 *
 * Each has three tiers: one word a lane with nothing new about it, which calls no function; any
 * access that has a pattern; and the general way, which also reports faults.
 *
 * Once prepared, op[0] is the address and op[1...] the slots of the data, piece by piece.
 */
#include "cpu/ops/vector/pattern.h"

enum { LARGEST_ACCESS = 16 };

/* For one word a lane, side by side: stamps them all at once if none needs a closer look. */
INLINE bool stamp_linear(struct warp *warp, const struct instruction *ins, uint32_t offset,
			 bool writes)
{
	const struct pattern *pattern = pattern_of(warp, ins);
	struct hazards *hazards = warp->block->hazards;
	if (!pattern->is_linear || ins->size != 4 || hazards->granule_bits != 2)
		return false;
	uint32_t lanes = warp->active, stamp = hazards_stamp(warp), plain = 0, fresh = 0;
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

/* Returns false if the read has to be checked now. */
INLINE bool log_read(struct warp *warp, const struct instruction *ins, struct pattern *pattern,
		     int64_t offset, uint32_t size)
{
	struct hazards *hazards = warp->block->hazards;
	struct shared_region *region = pattern->region;
	if (!region || !hazards)
		return true;
	if (UNLIKELY(hazards->log_count == READ_LOG_CAPACITY))
		return false;
	/* A write to the region would have emptied the log. */
	if (pattern->logging != hazards->generation) {
		if (region->unwritten || region->last_write >= hazards->floor ||
		    region->is_updated_in_place)
			return false;
		region->logged = pattern->logged = pattern->logging = hazards->generation;
	}
	hazards->log[hazards->log_count++] =
		(struct logged_read){ pattern, region->start + (uint32_t)offset,
				      hazards_stamp(warp), size, site_of(ins) };
	return true;
}

static void check_reads(struct warp *warp, const struct instruction *ins, const uint8_t *origin)
{
	struct block *block = warp->block;
	struct pattern *pattern = pattern_of(warp, ins);
	if (!block->hazards || (!ins->unused_pieces &&
				log_read(warp, ins, pattern, origin - pattern->memory, ins->size)))
		return;
	uint32_t offset = (uint32_t)(origin - block->shared);
	if (pattern->region->logged == block->hazards->generation)
		hazards_flush(block);
	if (!ins->unused_pieces && stamp_linear(warp, ins, offset, false))
		return;
	EACH_LANE (lane, warp->active)
		hazards_read(warp, ins, lane, offset + (uint32_t)pattern->delta[lane], ins->size);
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

OUT_OF_LINE void load_generally(struct warp *warp, const struct instruction *ins)
{
	struct target targets[LANES];
	access_locate_all(warp, ins, ins->operand_count - 1u, warp->active,
			  (struct request){ ins->form.space, ins->size, ins->size, false },
			  targets);
	EACH_LANE (lane, warp->active) {
		uint8_t bytes[LARGEST_ACCESS] = { 0 };
		access_read(warp, ins, lane, &targets[lane], bytes,
			    ins->size - targets[lane].overhang);
		scatter_pieces(warp, ins, lane, bytes);
	}
	if (ins->form.is_strong)
		hazards_acquire(warp);
}

OUT_OF_LINE void store_generally(struct warp *warp, const struct instruction *ins)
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

INLINE void load_pieces(struct warp *warp, const struct instruction *ins, const uint8_t *origin,
			const int32_t *delta, uint32_t piece)
{
	bool is_signed = type_is_signed(ins->form.type[0]);
	for (unsigned k = 0; k * piece < ins->size; k++) {
		uint32_t *d = OPERAND(1 + k);
		EVERY_VECTOR (i) {
			vec words = { 0 };
			_Pragma("GCC unroll 16") for (unsigned j = 0; j < WIDTH; j++) words[j] =
				load_piece(origin + k * piece + delta[i + j], piece, is_signed);
			vec_store(d + i, words);
		}
	}
}

/* Sixteen bytes from each lane, turned into four slots. */
INLINE void load_quads(struct warp *warp, const struct instruction *ins, const uint8_t *origin,
		       const int32_t *delta)
{
	uint32_t rows[LANES][4], planes[4][LANES];
	for (unsigned i = 0; i < LANES; i++)
		memcpy(rows[i], origin + delta[i], sizeof(rows[i]));
	for (unsigned i = 0; i < LANES; i++)
		for (unsigned k = 0; k < 4; k++)
			planes[k][i] = rows[i][k];
	for (unsigned k = 0; k < 4; k++)
		EVERY_VECTOR (i)
			vec_store(OPERAND(1 + k) + i, vec_load(planes[k] + i));
}

INLINE void load_windows(uint32_t *d, const uint8_t *origin, const struct pattern *pattern)
{
	if (pattern->is_row) {
		EVERY_VECTOR (i)
			vec_store(d + i, vec_load(origin + 4 * i));
		return;
	}
	EVERY_VECTOR (i)
		vec_store(d + i, vec_pick(origin + pattern->window[i / WIDTH],
					  vec_load(pattern->in_window + i)));
}

OUT_OF_LINE void load_bound(struct warp *warp, const struct instruction *ins)
{
	const struct pattern *pattern = pattern_of(warp, ins);
	const uint8_t *origin = pattern_locate(warp, ins, false);
	if (!origin) {
		load_generally(warp, ins);
		return;
	}
	if (pattern->region)
		check_reads(warp, ins, origin);
	if (ins->size == 16)
		load_quads(warp, ins, origin, pattern->delta);
	else if (ins->piece == 4 && ins->size == 4 && pattern->is_windowed)
		load_windows(OPERAND(1), origin, pattern);
	else if (ins->piece == 4)
		load_pieces(warp, ins, origin, pattern->delta, 4);
	else if (ins->piece == 2)
		load_pieces(warp, ins, origin, pattern->delta, 2);
	else
		load_pieces(warp, ins, origin, pattern->delta, 1);
}

INLINE void load_word(struct warp *warp, const struct instruction *ins, struct pattern *pattern)
{
	int64_t offset = offset_in(pattern, ins);
	if (UNLIKELY(!pattern_fits(pattern, offset, 4) || !pattern->is_windowed ||
		     !pattern->cost[offset & 31] || !log_read(warp, ins, pattern, offset, 4))) {
		load_bound(warp, ins);
		return;
	}
	pattern_count(warp->block, pattern, offset);
	load_windows(OPERAND(1), pattern->memory + offset, pattern);
}

INLINE void store_pieces(struct warp *warp, const struct instruction *ins, uint8_t *origin,
			 const int32_t *delta, uint32_t piece)
{
	for (unsigned k = 0; k * piece < ins->size; k++) {
		const uint32_t *words = OPERAND(1 + k);
		EACH_LANE (lane, warp->active)
			memcpy(origin + k * piece + delta[lane], &words[lane], piece);
	}
}

INLINE void store_row(uint8_t *origin, const uint32_t *words)
{
	EVERY_VECTOR (i)
		vec_store(origin + 4 * i, vec_load(words + i));
}

static void store_watching_each_lane(struct warp *warp, const struct instruction *ins,
				     uint8_t *origin)
{
	const struct pattern *pattern = pattern_of(warp, ins);
	EACH_LANE (lane, warp->active) {
		uint8_t bytes[LARGEST_ACCESS + 4], *to = origin + pattern->delta[lane];
		gather_pieces(warp, ins, lane, bytes);
		hazards_write(warp, ins, lane, pattern->region,
			      (uint32_t)(to - warp->block->shared), ins->size, bytes);
		memcpy(to, bytes, ins->size);
	}
}

OUT_OF_LINE void store_bound(struct warp *warp, const struct instruction *ins)
{
	struct block *block = warp->block;
	const struct pattern *pattern = pattern_of(warp, ins);
	uint8_t *origin = pattern_locate(warp, ins, true);
	bool is_watched = origin && pattern->region && block->hazards;
	if (is_watched)
		hazards_touch(block, pattern->region);
	if (!origin)
		store_generally(warp, ins);
	else if (is_watched && !stamp_linear(warp, ins, (uint32_t)(origin - block->shared), true))
		store_watching_each_lane(warp, ins, origin);
	else if (ins->piece == 4 && pattern->is_row)
		store_row(origin, OPERAND(1));
	else if (ins->piece == 4)
		store_pieces(warp, ins, origin, pattern->delta, 4);
	else if (ins->piece == 2)
		store_pieces(warp, ins, origin, pattern->delta, 2);
	else
		store_pieces(warp, ins, origin, pattern->delta, 1);
}

INLINE void store_word(struct warp *warp, const struct instruction *ins,
		       const struct pattern *pattern)
{
	int64_t offset = offset_in(pattern, ins);
	if (UNLIKELY(!pattern_fits(pattern, offset, 4) || !pattern->is_row ||
		     !pattern->cost[offset & 31] || pattern->region || pattern->is_constant)) {
		store_bound(warp, ins);
		return;
	}
	pattern_count(warp->block, pattern, offset);
	store_row(pattern->memory + offset, OPERAND(1));
}

OUT_OF_LINE void access_anew(struct warp *warp, const struct instruction *ins)
{
	learn_and_bind(warp, ins, OPERAND(0));
	if (ins->form.row->flags & ROW_STORES)
		store_bound(warp, ins);
	else
		load_bound(warp, ins);
}

INLINE void access(struct warp *warp, const struct instruction *ins, bool writes,
		   enum addressing addressing, bool is_wide, bool is_word)
{
	struct pattern *pattern = &warp->patterns[addressing == ADDRESS_FIXED][ins->pattern];
	bool holds = addressing == ADDRESS_AS_BEFORE || warp->active == pattern->lanes;
	if (holds && addressing == ADDRESS_NEW)
		holds = LIKELY(warp->active == ALL_LANES)
				? pattern_holds(pattern, OPERAND(0), ALL_LANES, is_wide)
				: pattern_holds(pattern, OPERAND(0), warp->active, is_wide);
	if (UNLIKELY(!holds)) {
		access_anew(warp, ins);
		return;
	}
	if (addressing == ADDRESS_NEW)
		bind(warp, ins, pattern, OPERAND(0), is_wide, is_word ? 4 : ins->size);
	if (!is_word)
		(writes ? store_bound : load_bound)(warp, ins);
	else if (writes)
		store_word(warp, ins, pattern);
	else
		load_word(warp, ins, pattern);
}

#define SPECIALISE(name, writes, addressing, is_wide)                                              \
	static void name(struct warp *warp, const struct instruction *ins)                         \
	{                                                                                          \
		access(warp, ins, writes, addressing, is_wide, false);                             \
	}                                                                                          \
	static void name##_word(struct warp *warp, const struct instruction *ins)                  \
	{                                                                                          \
		access(warp, ins, writes, addressing, is_wide, true);                              \
	}                                                                                          \
	struct requires_semicolon

SPECIALISE(load_shared, false, ADDRESS_NEW, false);
SPECIALISE(load_again, false, ADDRESS_AS_BEFORE, false);
SPECIALISE(load_fixed, false, ADDRESS_FIXED, false);
SPECIALISE(load_wide, false, ADDRESS_NEW, true);
SPECIALISE(store_shared, true, ADDRESS_NEW, false);
SPECIALISE(store_again, true, ADDRESS_AS_BEFORE, false);
SPECIALISE(store_fixed, true, ADDRESS_FIXED, false);
SPECIALISE(store_wide, true, ADDRESS_NEW, true);

static const char *prepare_access(struct instruction *ins)
{
	/* By direction, by addressing and then wide, and by whether it is one word. */
	static step_fn *const quick[2][4][2] = {
		{ { load_shared, load_shared_word },
		  { load_again, load_again_word },
		  { load_fixed, load_fixed_word },
		  { load_wide, load_wide_word } },
		{ { store_shared, store_shared_word },
		  { store_again, store_again_word },
		  { store_fixed, store_fixed_word },
		  { store_wide, store_wide_word } },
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
	unsigned addressing = ins->addressing == ADDRESS_NEW && ins->form.space != SPACE_SHARED
				      ? 3
				      : ins->addressing;
	if (uses_pattern(&ins->form))
		ins->run = quick[writes][addressing]
				[ins->size == 4 && pieces == 1 && !ins->unused_pieces];
	return NULL;
}

ROW(ld, MEMORY,
    "ld|ldu mmio? weak|volatile|relaxed|acquire? SCOPE? global|const|local|SHARED|PARAM? ca|cg|cs|lu|cv? nc? EVICT? HINT? PREFETCH? v2|v4? DATA",
    "D0 m0", .flags = ROW_ACCESSES | ROW_PATTERNED, .run = load_generally,
    .prepare = prepare_access);
ROW(st, MEMORY,
    "st mmio? weak|volatile|relaxed|release? SCOPE? global|local|SHARED|PARAM? wb|cg|cs|wt? EVICT? HINT? v2|v4? DATA",
    "m0 S0", .flags = ROW_ACCESSES | ROW_PATTERNED | ROW_STORES, .run = store_generally,
    .prepare = prepare_access);
