/* matrix.c - moving matrices between memory and a warp's registers. See fragment.h. */
#include "cpu/ops/fragment.h"
#include "cpu/ops/row.h"
#include "cpu/run/access.h"
#include "cpu/run/hazards.h"

#include <string.h>

/* Up to four 8x8 matrices of 16-bit elements, one below the other. */
typedef uint16_t tiles[LANES][8];

static unsigned tile_count(const struct instruction *ins)
{
	return HAS(ins, x4) ? 4 : HAS(ins, x2) ? 2 : 1;
}

static uint16_t *tile_element(tiles rows, bool transposed, unsigned tile, unsigned lane,
			      unsigned half)
{
	unsigned row = lane / 4, column = lane % 4 * 2 + half;
	return transposed ? &rows[8 * tile + column][row] : &rows[8 * tile + row][column];
}

static void tile_to_register(tiles rows, bool transposed, unsigned tile, uint32_t *words)
{
	for (unsigned lane = 0; lane < LANES; lane++)
		words[lane] = *tile_element(rows, transposed, tile, lane, 0) |
			      (uint32_t)*tile_element(rows, transposed, tile, lane, 1) << 16;
}

static void tile_from_register(tiles rows, bool transposed, unsigned tile, const uint32_t *words)
{
	for (unsigned lane = 0; lane < LANES; lane++)
		for (unsigned half = 0; half < 2; half++)
			*tile_element(rows, transposed, tile, lane, half) =
				(uint16_t)(words[lane] >> 16 * half);
}

/* Each of the first lanes gives the address of one row. The warp acts as one, so what its lanes
 * did before and do afterwards is in order with the access. */
static uint32_t locate_rows(struct warp *warp, const struct instruction *ins, unsigned address,
			    struct target targets[LANES])
{
	uint32_t lanes = (uint32_t)low_bits(8 * tile_count(ins));
	require_whole_warp(warp, ins);
	access_locate_all(warp, ins, address, lanes,
			  (struct request){ ins->form.space, 16, 16, address == 0 }, targets);
	hazards_sync_warp(warp);
	return lanes;
}

static const char *prepare_tiles(struct instruction *ins)
{
	ins->size = 16;
	ins->piece = 4;
	return ins->operand_count == tile_count(ins) + 1 ? NULL
							 : "it needs one register for each matrix";
}

WARPWIDE(ldmatrix, MEMORY, "ldmatrix sync aligned m8n8 x1|x2|x4 trans? SHARED? b16", "Dw m0",
	 .flags = ROW_ACCESSES, .ends = END_MEET, .prepare = prepare_tiles)
{
	struct target targets[LANES];
	tiles rows;
	EACH_LANE (lane, locate_rows(warp, ins, tile_count(ins), targets))
		access_read(warp, ins, lane, &targets[lane], rows[lane], sizeof(rows[lane]));
	for (unsigned tile = 0; tile < tile_count(ins); tile++)
		tile_to_register(rows, HAS(ins, trans), tile, slot_at(warp, ins->op[tile]));
	hazards_sync_warp(warp);
}

WARPWIDE(stmatrix, MEMORY, "stmatrix sync aligned m8n8 x1|x2|x4 trans? SHARED? b16", "m0 Sw",
	 .flags = ROW_ACCESSES | ROW_STORES, .ends = END_MEET, .prepare = prepare_tiles)
{
	struct target targets[LANES];
	tiles rows;
	for (unsigned tile = 0; tile < tile_count(ins); tile++)
		tile_from_register(rows, HAS(ins, trans), tile, slot_at(warp, ins->op[1 + tile]));
	EACH_LANE (lane, locate_rows(warp, ins, 0, targets))
		access_write(warp, ins, lane, &targets[lane], rows[lane], sizeof(rows[lane]));
	hazards_sync_warp(warp);
}

WARPWIDE(movmatrix, OTHER, "movmatrix sync aligned m8n8 trans b16", "dw sw", .ends = END_MEET)
{
	tiles rows;
	require_whole_warp(warp, ins);
	tile_from_register(rows, false, 0, slot_at(warp, ins->op[1]));
	tile_to_register(rows, true, 0, slot_at(warp, ins->op[0]));
}

static struct fragment fragment_moved(const struct instruction *ins)
{
	const struct form *form = &ins->form;
	if (HAS(ins, a) || HAS(ins, b))
		return fragment_of(form->type[0], HAS(ins, a) ? form->m : form->n, form->k, false);
	return fragment_of(form->type[0], form->m, form->n, true);
}

/* Locates and counts every lane's `index`-th element. The last operand is the stride. */
static void locate_elements(struct warp *warp, const struct instruction *ins, unsigned index,
			    struct target targets[LANES])
{
	struct fragment fragment = fragment_moved(ins);
	bool writes = ins->form.row->flags & ROW_STORES;
	bool across = (ins->form.column_major & 1) == HAS(ins, b);
	uint64_t stride = ins->group[2]
				  ? slot_at(warp, ins->operands[ins->operand_count - 1].slot)[0]
			  : across ? fragment.columns
				   : fragment.rows;
	uint64_t base = access_address(warp, ins, writes ? 0 : ins->group[0], 0, 0);
	for (unsigned lane = 0; lane < LANES; lane++) {
		struct cell cell = fragment_cell(&fragment, lane, index);
		uint64_t place =
			across ? cell.row * stride + cell.column : cell.column * stride + cell.row;
		targets[lane] = access_locate(
			warp, ins, lane, base + place * ins->size,
			(struct request){ ins->form.space, ins->size, ins->size, writes });
	}
	access_count(warp, targets, ALL_LANES, ins->size);
}

/* Between memory and `values`, which holds each lane's registers. */
static void move_fragment(struct warp *warp, const struct instruction *ins,
			  uint64_t values[MOST_FRAGMENT_REGISTERS][LANES])
{
	struct fragment fragment = fragment_moved(ins);
	require_whole_warp(warp, ins);
	hazards_sync_warp(warp);
	for (unsigned index = 0; index < fragment.registers * fragment.per_register; index++) {
		struct target targets[LANES];
		locate_elements(warp, ins, index, targets);
		for (unsigned lane = 0; lane < LANES; lane++) {
			uint8_t *element = (uint8_t *)&values[index / fragment.per_register][lane] +
					   index % fragment.per_register * ins->size;
			if (ins->form.row->flags & ROW_STORES)
				access_write(warp, ins, lane, &targets[lane], element, ins->size);
			else
				access_read(warp, ins, lane, &targets[lane], element, ins->size);
		}
	}
	hazards_sync_warp(warp);
}

/* An f16 factor has eight registers whatever its shape, so its elements repeat. */
static void load_fragment(struct warp *warp, const struct instruction *ins)
{
	unsigned registers = fragment_moved(ins).registers;
	uint64_t values[MOST_FRAGMENT_REGISTERS][LANES] = { 0 };
	move_fragment(warp, ins, values);
	for (unsigned r = 0; r < ins->group[0]; r++)
		for (unsigned lane = 0; lane < LANES; lane++)
			operand_set(warp, &ins->operands[r], lane,
				    values[r & (registers - 1)][lane]);
}

static void store_fragment(struct warp *warp, const struct instruction *ins)
{
	unsigned registers = fragment_moved(ins).registers;
	uint64_t values[MOST_FRAGMENT_REGISTERS][LANES];
	for (unsigned r = 0; r < registers; r++)
		for (unsigned lane = 0; lane < LANES; lane++)
			values[r][lane] = operand_get(warp, &ins->operands[1 + r], lane);
	move_fragment(warp, ins, values);
}

static const char *check_fragment(struct instruction *ins)
{
	struct fragment fragment = fragment_moved(ins);
	bool repeats = fragment.type == TYPE_F16 && (HAS(ins, a) || HAS(ins, b));
	if (!fragment_is_valid(fragment))
		return "this shape is unknown for this type";
	if (ins->operand_count - 2u != (repeats ? MOST_FRAGMENT_REGISTERS : fragment.registers))
		return "the matrix does not have the right number of registers";
	return NULL;
}

#define WHERE " sync aligned LAYOUT global|SHARED? "
#define SHAPES "m16n16k16|m8n32k16|m32n8k16|m16n16k8 "
#define LOADS                                                                                      \
	.flags = ROW_ACCESSES, .ends = END_MEET, .run = load_fragment, .prepare = check_fragment
#define STORES                                                                                     \
	.flags = ROW_ACCESSES | ROW_STORES, .ends = END_MEET, .run = store_fragment,               \
	.prepare = check_fragment
ROW(wmma_load_factor, MEMORY, "wmma load a|b" WHERE SHAPES "f16|bf16|tf32|s8|u8", "Dw m0 sw?",
    LOADS);
ROW(wmma_load_sum, MEMORY, "wmma load c" WHERE SHAPES "f16|f32|s32", "Dw m0 sw?", LOADS);
ROW(wmma_load_f64, MEMORY, "wmma load a|b|c" WHERE "m8n8k4 f64", "D0 m0 sw?", LOADS);
ROW(wmma_store, MEMORY, "wmma store d" WHERE SHAPES "f16|f32|s32", "m0 Sw sw?", STORES);
ROW(wmma_store_f64, MEMORY, "wmma store d" WHERE "m8n8k4 f64", "m0 S0 sw?", STORES);
