/* memory.c - ld and st.
 *
 * Each has three tiers: one word a lane with nothing new about it, which calls no function; any
 * access that has a pattern; and the general way, which also reports faults.
 *
 * Once prepared, op[0] holds the address's keys, and op[1...] the slots of the data, piece by
 * piece.
 */
#include "cpu/ops/vector/pattern.h"
#include "cpu/ops/vector/transfer.h"
#include "cpu/ops/vector/watch.h"

enum { LARGEST_ACCESS = 16 };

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

/* The first planes of data, whether the access has so many or not. */
#define DATA_PLANES                                                                                \
	{                                                                                          \
		OPERAND(1), OPERAND(2), OPERAND(3), OPERAND(4)                                     \
	}

/* For pieces of one or two bytes, of which a word may hold several. */
OUT_OF_LINE void load_narrow(struct warp *warp, const struct instruction *ins,
			     const struct pattern *pattern, const uint8_t *origin)
{
	_Alignas(64) uint32_t words[4][LANES];
	load_words((uint32_t *[]){ words[0], words[1], words[2], words[3] }, origin, pattern);
	unsigned spare = 32 - 8u * ins->piece;
	bool is_signed = type_is_signed(ins->form.type[0]);
	for (unsigned k = 0, at = 0; at < ins->size; k++, at += ins->piece) {
		uint32_t *d = OPERAND(1 + k);
		EVERY_VECTOR (i) {
			vec top = vec_load(words[at / 4] + i) << (spare - at % 4 * 8);
			vec_store(d + i,
				  is_signed ? (vec)((signed_vec)top >> spare) : top >> spare);
		}
	}
}

OUT_OF_LINE void load_located(struct warp *warp, const struct instruction *ins,
			      struct pattern *pattern, const uint8_t *origin)
{
	if (pattern->is_watched)
		watch_read(warp, ins, pattern, origin);
	if (ins->piece == 4)
		load_words((uint32_t *[])DATA_PLANES, origin, pattern);
	else
		load_narrow(warp, ins, pattern, origin);
}

/* Loads of one word a lane, for each layout. A watched one can usually just be logged. */
#define LOADERS(name, layout)                                                                      \
	static void name(struct warp *warp, const struct instruction *ins,                         \
			 struct pattern *pattern, const uint8_t *origin)                           \
	{                                                                                          \
		load_word(OPERAND(1), origin, pattern, layout);                                    \
	}                                                                                          \
	static void name##_watched(struct warp *warp, const struct instruction *ins,               \
				   struct pattern *pattern, const uint8_t *origin)                 \
	{                                                                                          \
		if (LIKELY(log_read_again(warp, ins, pattern, origin)))                            \
			load_word(OPERAND(1), origin, pattern, layout);                            \
		else                                                                               \
			load_after_watching(warp, ins, pattern, origin);                           \
	}                                                                                          \
	struct requires_semicolon

typedef void loader_fn(struct warp *warp, const struct instruction *ins, struct pattern *pattern,
		       const uint8_t *origin);
static loader_fn load_after_watching;

LOADERS(load_scattered, LAYOUT_SCATTERED);
LOADERS(load_row, LAYOUT_ROW);
LOADERS(load_one_word, LAYOUT_ONE_WORD);
LOADERS(load_windows, LAYOUT_WINDOWS);
LOADERS(load_whole_windows, LAYOUT_WHOLE_WINDOWS);
LOADERS(load_one_word_windows, LAYOUT_ONE_WORD_WINDOWS);

#define LOADER_ROWS(name, layout) [layout] = name, [LAYOUTS + (layout)] = name##_watched
static loader_fn *const loaders[2 * LAYOUTS] = {
	LOADER_ROWS(load_scattered, LAYOUT_SCATTERED),
	LOADER_ROWS(load_row, LAYOUT_ROW),
	LOADER_ROWS(load_one_word, LAYOUT_ONE_WORD),
	LOADER_ROWS(load_windows, LAYOUT_WINDOWS),
	LOADER_ROWS(load_whole_windows, LAYOUT_WHOLE_WINDOWS),
	LOADER_ROWS(load_one_word_windows, LAYOUT_ONE_WORD_WINDOWS),
};

static __attribute__((noinline)) void load_after_watching(struct warp *warp,
							  const struct instruction *ins,
							  struct pattern *pattern,
							  const uint8_t *origin)
{
	watch_read(warp, ins, pattern, origin);
	loaders[pattern->layout](warp, ins, pattern, origin);
}

OUT_OF_LINE void join_pieces(struct warp *warp, const struct instruction *ins,
			     uint32_t words[2][LANES])
{
	memset(words, 0, 2 * PLANE_BYTES);
	uint32_t mask = (uint32_t)low_bits(8u * ins->piece);
	for (unsigned k = 0, at = 0; at < ins->size; k++, at += ins->piece) {
		const uint32_t *pieces = OPERAND(1 + k);
		EVERY_LANE (i)
			words[at / 4][i] |= (pieces[i] & mask) << at % 4 * 8;
	}
}

OUT_OF_LINE void store_each(struct warp *warp, const struct instruction *ins,
			    const struct pattern *pattern, uint8_t *origin, uint32_t *const *planes)
{
	quad bytes[LANES];
	store_quads(planes, 4, (uint8_t *)bytes, NULL);
	watch_each_write(warp, ins, pattern, origin, bytes);
}

OUT_OF_LINE void store_located(struct warp *warp, const struct instruction *ins,
			       struct pattern *pattern, uint8_t *origin)
{
	_Alignas(64) uint32_t joined_pieces[2][LANES];
	uint32_t *planes[] = DATA_PLANES;
	if (ins->piece < 4 && ins->size > ins->piece) {
		join_pieces(warp, ins, joined_pieces);
		planes[0] = joined_pieces[0];
		planes[1] = joined_pieces[1];
	}
	if (pattern->is_watched && watch_write(warp, ins, pattern, origin))
		store_each(warp, ins, pattern, origin, planes);
	else
		store_words(planes, origin, pattern);
}

OUT_OF_LINE void store_watched_row(struct warp *warp, const struct instruction *ins,
				   struct pattern *pattern, uint8_t *origin)
{
	if (watch_write(warp, ins, pattern, origin))
		store_each(warp, ins, pattern, origin, (uint32_t *[])DATA_PLANES);
	else
		store_row(origin, OPERAND(1));
}

OUT_OF_LINE void access_anew(struct warp *warp, const struct instruction *ins)
{
	const struct warp_access access = { .pattern = pattern_of(warp, ins),
					    .lanes = warp->active,
					    .size = ins->size,
					    .operand = (uint8_t)address_operand(ins),
					    .space = ins->form.space,
					    .writes = ins->form.row->flags & ROW_STORES };
	uint8_t *origin = pattern_locate(warp, ins, &access);
	if (!origin)
		(access.writes ? store_generally : load_generally)(warp, ins);
	else if (access.writes)
		store_located(warp, ins, access.pattern, origin);
	else
		load_located(warp, ins, access.pattern, origin);
}

/* For an address that need not be followed. */
enum { KEYS_KNOWN = KEYS_INDEXED + 1, KEYS_KNOWN_SHARED };

INLINE void access(struct warp *warp, const struct instruction *ins, bool writes, unsigned keys,
		   bool is_word)
{
	struct pattern *pattern = pattern_of(warp, ins);
	bool is_current = keys >= KEYS_KNOWN ? warp->active == pattern->lanes
					     : (warp->active & pattern->lanes) == ALL_LANES &&
						       pattern_follow(pattern, ins, OPERAND(0),
								      ALL_LANES, keys);
	uint64_t offset = pattern->offset + (uint64_t)ins->offset[0];
	bool is_shared = keys == KEYS_SHARED || keys == KEYS_KNOWN_SHARED;
	if (UNLIKELY(!is_current ||
		     !pattern_admit(warp->block, pattern, offset, writes, is_shared))) {
		access_anew(warp, ins);
		return;
	}
	uint8_t *origin = pattern->memory + offset;
	if (is_word && (keys == KEYS_WIDE || keys == KEYS_INDEXED))
		prefetch_words(pattern, origin);
	else if (keys == KEYS_WIDE || keys == KEYS_INDEXED || (!is_word && !pattern->region))
		prefetch_lanes(pattern, origin);
	if (writes && is_word && LIKELY(pattern->loader == LAYOUT_ROW))
		store_row(origin, OPERAND(1));
	else if (writes && is_word && pattern->loader == LAYOUTS + LAYOUT_ROW)
		store_watched_row(warp, ins, pattern, origin);
	else if (writes)
		store_located(warp, ins, pattern, origin);
	else if (is_word)
		loaders[pattern->loader](warp, ins, pattern, origin);
	else
		load_located(warp, ins, pattern, origin);
}

#define SPECIALISE(name, writes, keys)                                                             \
	static void name(struct warp *warp, const struct instruction *ins)                         \
	{                                                                                          \
		access(warp, ins, writes, keys, false);                                            \
	}                                                                                          \
	static void name##_word(struct warp *warp, const struct instruction *ins)                  \
	{                                                                                          \
		access(warp, ins, writes, keys, true);                                             \
	}                                                                                          \
	struct requires_semicolon

SPECIALISE(load_shared, false, KEYS_SHARED);
SPECIALISE(load_wide, false, KEYS_WIDE);
SPECIALISE(load_indexed, false, KEYS_INDEXED);
SPECIALISE(load_known, false, KEYS_KNOWN);
SPECIALISE(load_known_shared, false, KEYS_KNOWN_SHARED);
SPECIALISE(store_shared, true, KEYS_SHARED);
SPECIALISE(store_wide, true, KEYS_WIDE);
SPECIALISE(store_indexed, true, KEYS_INDEXED);
SPECIALISE(store_known, true, KEYS_KNOWN);
SPECIALISE(store_known_shared, true, KEYS_KNOWN_SHARED);

static const char *prepare_access(struct instruction *ins)
{
	/* By direction, by keys, and by whether it is one word. */
	static step_fn *const quick[2][5][2] = {
		{ { load_shared, load_shared_word },
		  { load_wide, load_wide_word },
		  { load_indexed, load_indexed_word },
		  { load_known, load_known_word },
		  { load_known_shared, load_known_shared_word } },
		{ { store_shared, store_shared_word },
		  { store_wide, store_wide_word },
		  { store_indexed, store_indexed_word },
		  { store_known, store_known_word },
		  { store_known_shared, store_known_shared_word } },
	};
	bool writes = ins->form.row->flags & ROW_STORES;
	unsigned count = ins->form.vector, pieces = 0;
	if (ins->group[writes] != count)
		return "its vector does not have as many elements as it says";
	if (ins->size > LARGEST_ACCESS)
		return "accesses of more than 16 bytes are unknown";
	ins->op[0] = ins->index.slot ? ins->index.slot : ins->operands[address_operand(ins)].slot;
	for (unsigned i = 0; i < count; i++)
		for (unsigned plane = 0; plane < type_planes(ins->form.type[0]); plane++)
			ins->op[++pieces] = ins->operands[writes + i].slot + plane * PLANE_BYTES;
	unsigned keys = ins->addressing == ADDRESS_NEW    ? keys_of(ins, ins->form.space)
			: ins->form.space == SPACE_SHARED ? KEYS_KNOWN_SHARED
							  : KEYS_KNOWN;
	if (uses_pattern(&ins->form))
		ins->run =
			quick[writes][keys][ins->size == 4 && pieces == 1 && !ins->unused_pieces];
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
