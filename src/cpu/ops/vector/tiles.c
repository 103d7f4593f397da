/* tiles.c - ldmatrix, stmatrix and movmatrix: up to four 8x8 matrices of 16-bit elements.
 *
 * A register holds a tile row by row, four lanes to a row. So unless it is transposed, a row moves
 * as it is. Each of the first lanes gives the address of one row. The warp acts as one, so what its
 * lanes did before and do afterwards is in order with the access.
 */
#include "cpu/ops/vector/pattern.h"
#include "cpu/ops/vector/strip.h"
#include "cpu/ops/vector/watch.h"

#include "cpu/ops/fragment.h"

enum { ROWS = 8, ROW_BYTES = 16 };

typedef uint16_t tile_row __attribute__((vector_size(ROW_BYTES)));

static unsigned tile_count(const struct instruction *ins)
{
	return HAS(ins, x4) ? 4 : HAS(ins, x2) ? 2 : 1;
}

#define ROW_AT(i) (origin + (places ? places[i] : (i)*ROW_BYTES))

/* Reads a tile whose rows lie at `places` from `origin`, or else side by side. */
#if WIDTH > 4
INLINE void copy_tile(void *to, const uint8_t *origin, const int32_t *places, bool transposes)
{
	strip s[4];
	FOR_UNROLLED (int i = 0; i < 4; i++)
		s[i] = transposes ? strip_of_quads(ROW_AT(i), ROW_AT(i + 4))
				  : strip_of_quads(ROW_AT(2 * i), ROW_AT(2 * i + 1));
	if (transposes)
		strips_transpose_halves(s);
	FOR_UNROLLED (int i = 0; i < 4; i++)
		strip_store((uint8_t *)to + i * sizeof(strip), s[i]);
}
#else
INLINE void copy_tile(void *to, const uint8_t *origin, const int32_t *places, bool transposes)
{
	tile_row rows[ROWS], before[ROWS];
	FOR_UNROLLED (int i = 0; i < ROWS; i++)
		memcpy(&rows[i], ROW_AT(i), ROW_BYTES);
	/* Interleaving the upper half with the lower, three times over, transposes. */
	FOR_UNROLLED (unsigned round = 0; round < 3u * transposes; round++) {
		memcpy(before, rows, sizeof(rows));
		FOR_UNROLLED (unsigned i = 0; i < ROWS / 2; i++) {
			rows[2 * i] = SHUFFLE(before[i], before[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
			rows[2 * i + 1] =
				SHUFFLE(before[i], before[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
		}
	}
	memcpy(to, rows, sizeof(rows));
}
#endif

OUT_OF_LINE void copy_whole_tile(void *to, const void *from, bool transposes)
{
	copy_tile(to, from, NULL, transposes);
}

INLINE struct warp_access rows_of(struct warp *warp, const struct instruction *ins, bool writes)
{
	require_whole_warp(warp, ins);
	return (struct warp_access){ .pattern = pattern_of(warp, ins),
				     .lanes = (uint32_t)low_bits(ROWS * tile_count(ins)),
				     .size = ROW_BYTES,
				     .operand = writes ? 0 : (uint8_t)tile_count(ins),
				     .space = ins->form.space,
				     .writes = writes };
}

OUT_OF_LINE void move_generally(struct warp *warp, const struct instruction *ins,
				const struct warp_access *access, tile_row rows[LANES])
{
	struct target targets[LANES];
	access_locate_all(warp, ins, access->operand, access->lanes,
			  (struct request){ access->space, ROW_BYTES, ROW_BYTES, access->writes },
			  targets);
	EACH_LANE (lane, access->lanes)
		if (access->writes)
			access_write(warp, ins, lane, &targets[lane], &rows[lane], ROW_BYTES);
		else
			access_read(warp, ins, lane, &targets[lane], &rows[lane], ROW_BYTES);
}

static const char *prepare_tiles(struct instruction *ins)
{
	ins->size = ROW_BYTES;
	ins->piece = 4;
	return ins->operand_count == tile_count(ins) + 1 ? NULL
							 : "it needs one register for each matrix";
}

WARPWIDE(ldmatrix, MEMORY, "ldmatrix sync aligned m8n8 x1|x2|x4 trans? SHARED? b16", "Dw m0",
	 .flags = ROW_ACCESSES | ROW_OWN_PATTERNS, .ends = END_MEET, .prepare = prepare_tiles)
{
	const struct warp_access access = rows_of(warp, ins, false);
	const uint8_t *origin = pattern_locate_again(warp, ins, &access, KEYS_SHARED);
	unsigned count = tile_count(ins);
	sync_lanes(warp);
	if (UNLIKELY(!origin)) {
		tile_row rows[LANES];
		move_generally(warp, ins, &access, rows);
		for (unsigned tile = 0; tile < count; tile++)
			copy_whole_tile(OPERAND(tile), rows + ROWS * tile, HAS(ins, trans));
	} else {
		const int32_t *places = access.pattern->delta;
		if (access.pattern->is_watched)
			watch_read(warp, ins, access.pattern, origin);
		for (unsigned tile = 0; tile < count; tile++)
			HAS(ins, trans)
		? copy_tile(OPERAND(tile), origin, places + ROWS * tile, true)
		: copy_tile(OPERAND(tile), origin, places + ROWS * tile, false);
	}
	sync_lanes(warp);
}

WARPWIDE(stmatrix, MEMORY, "stmatrix sync aligned m8n8 x1|x2|x4 trans? SHARED? b16", "m0 Sw",
	 .flags = ROW_ACCESSES | ROW_OWN_PATTERNS | ROW_STORES, .ends = END_MEET,
	 .prepare = prepare_tiles)
{
	const struct warp_access access = rows_of(warp, ins, true);
	uint8_t *origin = pattern_locate(warp, ins, &access);
	tile_row rows[LANES];
	for (unsigned tile = 0; tile < tile_count(ins); tile++)
		copy_whole_tile(rows + ROWS * tile, OPERAND(1 + tile), HAS(ins, trans));
	sync_lanes(warp);
	if (!origin)
		move_generally(warp, ins, &access, rows);
	else if (!access.pattern->is_watched || !watch_write(warp, ins, access.pattern, origin))
		EACH_LANE (lane, access.lanes)
			memcpy(origin + access.pattern->delta[lane], &rows[lane], ROW_BYTES);
	else
		watch_each_write(warp, ins, access.pattern, origin, (const quad *)rows);
	sync_lanes(warp);
}

WARPWIDE(movmatrix, OTHER, "movmatrix sync aligned m8n8 trans b16", "dw sw", .ends = END_MEET)
{
	require_whole_warp(warp, ins);
	copy_whole_tile(OPERAND(0), OPERAND(1), true);
}
