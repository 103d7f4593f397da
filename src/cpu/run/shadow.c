#include "cpu/run/shadow.h"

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
	struct shadow *shadow = warp->shadow = calloc(1, sizeof(*shadow));
	if (!shadow)
		return false;
	shadow->block =
		warp->index ? block->warps[0]->shadow->block : malloc(sizeof(*shadow->block));
	if (shadow->block && !warp->index)
		memset(shadow->block, 0, offsetof(struct block_shadow, origins));
	shadow->is_followed = can_be_followed(block->program);
	shadow->local =
		malloc((size_t)block->program->stack_bytes * LANES * sizeof(*shadow->local) + 1);
	return shadow->block && shadow->local;
}

void undefined_release(struct warp *warp)
{
	struct shadow *shadow = warp->shadow;
	if (!shadow)
		return;
	if (!warp->index && shadow->block) {
		free(shadow->block->shared);
		free(shadow->block);
	}
	free(shadow->bits);
	free(shadow->local);
	free(shadow);
}

/* The interpreter's loop stops after the running instruction, and leaves the rest to us. */
static void start_tracking(struct warp *warp)
{
	struct shadow *shadow = warp->shadow;
	size_t size = warp->block->program->warp_bytes;
	if (!shadow->bits) {
		void *room;
		if (posix_memalign(&room, 64, 2 * size + size / 4 + LANES) != 0)
			fault(warp, NULL, 0, CUDA_ERROR_OUT_OF_MEMORY,
			      "the CPU device has no memory to follow undefined values");
		shadow->bits = memset(room, 0, 2 * size + size / 4 + LANES);
		shadow->second_run = (void *)((char *)room + size);
		shadow->origins = (uint8_t *)room + 2 * size;
	}
	warp->has_undefined = true;
	warp->stop = NULL;
}

void shadow_track_all_warps(struct block *block)
{
	for (uint32_t i = 0; i < block->warp_count; i++)
		start_tracking(block->warps[i]);
}

void shadow_update_origin(struct warp *warp, const struct operand *operand, uint8_t origin)
{
	struct shadow *shadow = warp->shadow;
	for (unsigned plane = 0; plane < planes_of(operand); plane++) {
		const uint32_t *bits = slot_at(shadow->bits, operand->slot + plane * PLANE_BYTES);
		uint8_t *own = &shadow->origins[operand->slot / 4 + plane * LANES];
		uint32_t any = *bits;
		for (unsigned lane = 0; operand->type != TYPE_PRED && lane < LANES; lane++)
			any |= bits[lane];
		shadow->count += (uint32_t)((any != 0) - (*own != DEFINED));
		*own = !any ? DEFINED : origin ? origin : *own ? *own : UNWRITTEN;
	}
}

void shadow_clear(struct warp *warp, const struct operand *operand, uint32_t lanes)
{
	if (!shadow_origin(warp->shadow, operand))
		return;
	uint32_t *bits = slot_at(warp->shadow->bits, operand->slot);
	if (operand->type == TYPE_PRED)
		*bits &= ~lanes;
	for (unsigned i = 0; i < type_planes(operand->type) * LANES; i++)
		bits[i] &= (lanes >> i % LANES & 1) - 1;
	shadow_update_origin(warp, operand, DEFINED);
}

/* Two are huge, so that no sum absorbs them, and of either sign, so that one wins a minimum or a
 * maximum. The third is a NaN, which survives a multiplication by zero. */
uint8_t shadow_poison(const struct warp *warp, unsigned lane)
{
	static const uint8_t bytes[] = { 0x7f, 0xfe, 0xff };
	return bytes[(lane + warp->index + warp->block->id[0]) % 3];
}

void shadow_poison_operand(struct warp *warp, const struct operand *operand, uint32_t lanes,
			   uint8_t origin)
{
	EACH_LANE (lane, lanes)
		operand_set(warp->shadow->bits, operand, lane,
			    shadow_poison(warp, lane) * UINT64_C(0x0101010101010101));
	shadow_update_origin(warp, operand, origin);
}

static void unwrite(struct warp *warp, const struct function *function, uint32_t lanes)
{
	struct shadow *shadow = warp->shadow;
	if (function->undefined.count)
		start_tracking(warp);
	for (uint32_t i = 0; i < function->undefined.count; i++)
		shadow_poison_operand(warp, &function->undefined.items[i], lanes, UNWRITTEN);
	EACH_LANE (lane, function->frame_bytes ? lanes : 0) {
		struct byte_shadow *frame = shadow->local + warp->frame[0][lane] +
					    (size_t)lane * warp->block->program->stack_bytes;
		memset(frame, UNWRITTEN, function->frame_bytes * sizeof(*frame));
		for (uint32_t i = 0; i < function->params.count; i++)
			memset(frame + function->params.items[i].slot, DEFINED,
			       function->params.items[i].size * sizeof(*frame));
	}
}

void undefined_start_warp(struct warp *warp)
{
	struct shadow *shadow = warp->shadow;
	const struct block *block = warp->block;
	if (!warp->index) {
		if (shadow->block->has_shared)
			memset(shadow->block->shared, 0,
			       block->shared_bytes * sizeof(struct shared_shadow));
		shadow->block->has_shared = false;
		shadow->block->origin_count = FIRST_ORIGIN;
	}
	if (shadow->count) {
		memset(shadow->bits, 0, block->program->warp_bytes);
		memset(shadow->origins, DEFINED, block->program->warp_bytes / 4);
	}
	shadow->count = shadow->storing = shadow->in_arms = 0;
	warp->has_undefined = false;
	if (shadow->is_followed)
		unwrite(warp, program_entry(block->program), warp->present);
}

void undefined_enter(struct warp *warp, unsigned lane, const struct function *callee)
{
	if (warp->shadow->is_followed)
		unwrite(warp, callee, 1u << lane);
}

bool shadow_is_load(const struct instruction *ins)
{
	return strncmp(ins->form.row->syntax, "ld|", 3) == 0;
}

static struct value_origin *find_origin(struct block_shadow *block, const struct hazard *hazard)
{
	for (uint32_t i = block->origin_count; i-- > FIRST_ORIGIN;) {
		const struct hazard *known = &block->origins[i].hazard;
		if (known->site == hazard->site && known->other_site == hazard->other_site &&
		    known->kind == hazard->kind)
			return &block->origins[i];
	}
	if (block->origin_count == MOST_ORIGINS)
		return &block->origins[MOST_ORIGINS - 1];
	struct value_origin *origin = &block->origins[block->origin_count++];
	origin->hazard = *hazard;
	origin->is_immediate = false;
	*origin->cause = '\0';
	return origin;
}

struct value_origin *undefined_origin(struct warp *warp, const struct instruction *ins,
				      const struct hazard *hazard, struct value_origin *spare)
{
	if (warp->shadow->is_followed &&
	    (shadow_is_load(ins) || !(ins->form.row->flags & ROW_ACCESSES)))
		return find_origin(warp->shadow->block, hazard);
	spare->hazard = *hazard;
	spare->is_immediate = true;
	*spare->cause = '\0';
	return spare;
}

uint8_t shadow_unwritten_origin(struct warp *warp, const struct instruction *ins, const char *what)
{
	struct block_shadow *block = warp->shadow->block;
	struct value_origin *origin = find_origin(
		block, &(struct hazard){ .kind = HAZARD_UNWRITTEN_PRIVATE, .site = site_of(ins) });
	if (!*origin->cause)
		snprintf(origin->cause, sizeof(origin->cause), "read of %s that nothing wrote",
			 what);
	return (uint8_t)(origin - block->origins);
}

void shadow_add(struct warp *warp, const struct instruction *ins, unsigned lane, uint32_t byte,
		struct byte_shadow added)
{
	start_tracking(warp);
	struct shadow *shadow = warp->shadow;
	unsigned size = type_bits(ins->form.type[0]) / 8;
	const struct operand *result = &ins->operands[byte / size];
	uint64_t bits = operand_get(shadow->bits, result, lane) | (uint64_t)added.bits
									  << byte % size * 8;
	operand_set(shadow->bits, result, lane, bits);
	for (unsigned plane = 0; plane < planes_of(result); plane++) {
		uint8_t *origin = &shadow->origins[result->slot / 4 + plane * LANES];
		shadow->count += *origin == DEFINED;
		*origin = added.origin;
	}
}

void undefined_result(struct warp *warp, const struct instruction *ins, unsigned lane,
		      const struct value_origin *origin, uint32_t first, uint32_t size,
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
		shadow_add(
			warp, ins, lane, first + i,
			(struct byte_shadow){ is_zero ? shadow_poison(warp, lane) : bytes[i],
					      (uint8_t)(origin - warp->shadow->block->origins) });
}

void undefined_access_local(struct warp *warp, const struct instruction *ins, unsigned lane,
			    const uint8_t *host, uint32_t size, bool writes)
{
	struct byte_shadow *local = warp->shadow->local + (host - warp->stack);
	if (!warp->shadow->is_followed)
		return;
	if (writes) {
		if (!(warp->shadow->storing >> lane & 1))
			memset(local, DEFINED, size * sizeof(*local));
		return;
	}
	/* A call's results arrive unseen. */
	for (uint32_t i = 0; ins->form.space != SPACE_PARAM && i < size; i++) {
		struct byte_shadow shadow = local[i];
		if (LIKELY(!shadow.origin) || !shadow_is_load(ins))
			continue;
		if (shadow.origin == UNWRITTEN)
			shadow = (struct byte_shadow){ shadow_poison(warp, lane),
						       shadow_unwritten_origin(warp, ins,
									       "local memory") };
		shadow_add(warp, ins, lane, i, shadow);
	}
}

void undefined_copy(struct warp *warp, const struct operand *to, const struct operand *from,
		    unsigned lane)
{
	struct shadow *shadow = warp->shadow;
	operand_set(shadow->bits, to, lane, operand_get(shadow->bits, from, lane));
	shadow_update_origin(warp, to, shadow_origin(shadow, from));
}
