/* matrix.c - wmma's loads and stores: moving matrices between memory and a warp's registers. See
 * fragment.h. */
#include "cpu/ops/fragment.h"
#include "cpu/ops/row.h"
#include "cpu/run/access.h"
#include "cpu/run/hazards.h"

#include <string.h>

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
