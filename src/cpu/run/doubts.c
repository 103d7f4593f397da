#include "cpu/run/doubts.h"

#include "cpu/run/row_fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool can_be_followed(const struct program *program)
{
	for (uint32_t i = 0; i < program->function_count; i++) {
		const struct function *function = program->functions[i];
		for (uint32_t k = 0; function && k < function->params.count; k++)
			if (function->params.items[k].role != ROLE_FRAME)
				return false;
		for (uint32_t k = 0; function && k < function->results.count; k++)
			if (function->results.items[k].role != ROLE_FRAME)
				return false;
	}
	return !program->recursive;
}

bool undefined_prepare(struct warp *warp)
{
	const struct block *block = warp->block;
	if (!block->grid->check_hazards)
		return true;
	struct doubts *doubts = warp->doubts = calloc(1, sizeof(*doubts));
	if (!doubts)
		return false;
	doubts->block =
		warp->index ? block->warps[0]->doubts->block : malloc(sizeof(*doubts->block));
	if (doubts->block && !warp->index)
		memset(doubts->block, 0, offsetof(struct block_doubts, origins));
	doubts->is_followed = can_be_followed(block->program);
	doubts->local =
		malloc((size_t)block->program->stack_bytes * LANES * sizeof(*doubts->local) + 1);
	return doubts->block && doubts->local;
}

void undefined_release(struct warp *warp)
{
	struct doubts *doubts = warp->doubts;
	if (!doubts)
		return;
	if (!warp->index && doubts->block) {
		free(doubts->block->shared);
		free(doubts->block);
	}
	free(doubts->bits);
	free(doubts->local);
	free(doubts);
}

/* The interpreter's loop stops after the running instruction, and leaves the rest to us. */
static void start_doubting(struct warp *warp)
{
	struct doubts *doubts = warp->doubts;
	size_t size = warp->block->program->warp_bytes;
	if (!doubts->bits) {
		void *room;
		if (posix_memalign(&room, 64, 2 * size + size / 4 + LANES) != 0)
			fault(warp, NULL, 0, CUDA_ERROR_OUT_OF_MEMORY,
			      "the CPU device has no memory to follow undefined values");
		doubts->bits = memset(room, 0, 2 * size + size / 4 + LANES);
		doubts->twin = (void *)((char *)room + size);
		doubts->origins = (uint8_t *)room + 2 * size;
	}
	warp->has_doubts = true;
	warp->stop = NULL;
}

void doubts_spread(struct block *block)
{
	for (uint32_t i = 0; i < block->warp_count; i++)
		start_doubting(block->warps[i]);
}

void doubts_settle(struct warp *warp, const struct operand *operand, uint8_t origin)
{
	struct doubts *doubts = warp->doubts;
	for (unsigned plane = 0; plane < planes_of(operand); plane++) {
		const uint32_t *bits = slot_at(doubts->bits, operand->slot + plane * PLANE_BYTES);
		uint8_t *own = &doubts->origins[operand->slot / 4 + plane * LANES];
		uint32_t any = *bits;
		for (unsigned lane = 0; operand->type != TYPE_PRED && lane < LANES; lane++)
			any |= bits[lane];
		doubts->count += (uint32_t)((any != 0) - (*own != DEFINED));
		*own = !any ? DEFINED : origin ? origin : *own ? *own : UNWRITTEN;
	}
}

void doubts_clear(struct warp *warp, const struct operand *operand, uint32_t lanes)
{
	if (!doubts_origin(warp->doubts, operand))
		return;
	uint32_t *bits = slot_at(warp->doubts->bits, operand->slot);
	if (operand->type == TYPE_PRED)
		*bits &= ~lanes;
	for (unsigned i = 0; i < type_planes(operand->type) * LANES; i++)
		bits[i] &= (lanes >> i % LANES & 1) - 1;
	doubts_settle(warp, operand, DEFINED);
}

/* Two are huge, so that no sum absorbs them, and of either sign, so that one wins a minimum or a
 * maximum. The third is a NaN, which survives a multiplication by zero. */
uint8_t doubts_junk(const struct warp *warp, unsigned lane)
{
	static const uint8_t bytes[] = { 0x7f, 0xfe, 0xff };
	return bytes[(lane + warp->index + warp->block->id[0]) % 3];
}

static void unwrite(struct warp *warp, const struct function *function, uint32_t lanes)
{
	struct doubts *doubts = warp->doubts;
	if (function->undefined.count)
		start_doubting(warp);
	for (uint32_t i = 0; i < function->undefined.count; i++) {
		const struct operand *operand = &function->undefined.items[i];
		EACH_LANE (lane, lanes)
			operand_set(doubts->bits, operand, lane,
				    doubts_junk(warp, lane) * UINT64_C(0x0101010101010101));
		doubts_settle(warp, operand, UNWRITTEN);
	}
	EACH_LANE (lane, function->frame_bytes ? lanes : 0) {
		struct byte_doubt *frame = doubts->local + warp->frame[0][lane] +
					   (size_t)lane * warp->block->program->stack_bytes;
		memset(frame, UNWRITTEN, function->frame_bytes * sizeof(*frame));
		for (uint32_t i = 0; i < function->params.count; i++)
			memset(frame + function->params.items[i].slot, DEFINED,
			       function->params.items[i].size * sizeof(*frame));
	}
}

void undefined_start_warp(struct warp *warp)
{
	struct doubts *doubts = warp->doubts;
	const struct block *block = warp->block;
	if (!warp->index) {
		if (doubts->block->has_shared)
			memset(doubts->block->shared, 0,
			       block->shared_bytes * sizeof(struct shared_doubt));
		doubts->block->has_shared = false;
		doubts->block->origin_count = FIRST_ORIGIN;
	}
	if (doubts->count) {
		memset(doubts->bits, 0, block->program->warp_bytes);
		memset(doubts->origins, DEFINED, block->program->warp_bytes / 4);
	}
	doubts->count = doubts->storing = 0;
	warp->has_doubts = false;
	if (doubts->is_followed)
		unwrite(warp, program_entry(block->program), warp->present);
}

void undefined_enter(struct warp *warp, unsigned lane, const struct function *callee)
{
	if (warp->doubts->is_followed)
		unwrite(warp, callee, 1u << lane);
}

bool doubts_is_load(const struct instruction *ins)
{
	return strncmp(ins->form.row->syntax, "ld|", 3) == 0;
}

static struct origin_of_doubt *find_origin(struct block_doubts *block, const struct hazard *hazard)
{
	for (uint32_t i = block->origin_count; i-- > FIRST_ORIGIN;) {
		const struct hazard *known = &block->origins[i].hazard;
		if (known->site == hazard->site && known->other_site == hazard->other_site &&
		    known->kind == hazard->kind)
			return &block->origins[i];
	}
	if (block->origin_count == MOST_ORIGINS)
		return &block->origins[MOST_ORIGINS - 1];
	struct origin_of_doubt *origin = &block->origins[block->origin_count++];
	origin->hazard = *hazard;
	origin->is_immediate = false;
	*origin->cause = '\0';
	return origin;
}

struct origin_of_doubt *undefined_origin(struct warp *warp, const struct instruction *ins,
					 const struct hazard *hazard, struct origin_of_doubt *spare)
{
	if (warp->doubts->is_followed &&
	    (doubts_is_load(ins) || !(ins->form.row->flags & ROW_ACCESSES)))
		return find_origin(warp->doubts->block, hazard);
	spare->hazard = *hazard;
	spare->is_immediate = true;
	*spare->cause = '\0';
	return spare;
}

uint8_t doubts_unwritten(struct warp *warp, const struct instruction *ins, const char *what)
{
	struct block_doubts *block = warp->doubts->block;
	struct origin_of_doubt *origin = find_origin(
		block, &(struct hazard){ .kind = HAZARD_UNWRITTEN_PRIVATE, .site = site_of(ins) });
	if (!*origin->cause)
		snprintf(origin->cause, sizeof(origin->cause), "read of %s that nothing wrote",
			 what);
	return (uint8_t)(origin - block->origins);
}

void doubts_add(struct warp *warp, const struct instruction *ins, unsigned lane, uint32_t byte,
		struct byte_doubt doubt)
{
	start_doubting(warp);
	struct doubts *doubts = warp->doubts;
	unsigned size = type_bits(ins->form.type[0]) / 8;
	const struct operand *result = &ins->operands[byte / size];
	uint64_t bits = operand_get(doubts->bits, result, lane) | (uint64_t)doubt.bits
									  << byte % size * 8;
	operand_set(doubts->bits, result, lane, bits);
	for (unsigned plane = 0; plane < planes_of(result); plane++) {
		uint8_t *origin = &doubts->origins[result->slot / 4 + plane * LANES];
		doubts->count += *origin == DEFINED;
		*origin = doubt.origin;
	}
}

void undefined_result(struct warp *warp, const struct instruction *ins, unsigned lane,
		      const struct origin_of_doubt *origin, uint32_t first, uint32_t size,
		      const uint8_t *bytes)
{
	if (origin->is_immediate) {
		hazard_report(warp, &origin->hazard, "%s", origin->cause);
		return;
	}
	/* The second value is zero, unless the first is. */
	bool is_zero = true;
	for (uint32_t i = 0; bytes && i < size; i++)
		is_zero &= !bytes[i];
	for (uint32_t i = 0; i < size; i++)
		doubts_add(warp, ins, lane, first + i,
			   (struct byte_doubt){ is_zero ? doubts_junk(warp, lane) : bytes[i],
						(uint8_t)(origin - warp->doubts->block->origins) });
}

void undefined_access_local(struct warp *warp, const struct instruction *ins, unsigned lane,
			    const uint8_t *host, uint32_t size, bool writes)
{
	struct byte_doubt *local = warp->doubts->local + (host - warp->stack);
	if (!warp->doubts->is_followed)
		return;
	if (writes) {
		if (!(warp->doubts->storing >> lane & 1))
			memset(local, DEFINED, size * sizeof(*local));
		return;
	}
	/* A call's results arrive unseen. */
	for (uint32_t i = 0; ins->form.space != SPACE_PARAM && i < size; i++) {
		struct byte_doubt doubt = local[i];
		if (LIKELY(!doubt.origin) || !doubts_is_load(ins))
			continue;
		if (doubt.origin == UNWRITTEN)
			doubt = (struct byte_doubt){ doubts_junk(warp, lane),
						     doubts_unwritten(warp, ins, "local memory") };
		doubts_add(warp, ins, lane, i, doubt);
	}
}

void undefined_copy(struct warp *warp, const struct operand *to, const struct operand *from,
		    unsigned lane)
{
	struct doubts *doubts = warp->doubts;
	operand_set(doubts->bits, to, lane, operand_get(doubts->bits, from, lane));
	doubts_settle(warp, to, doubts_origin(doubts, from));
}
