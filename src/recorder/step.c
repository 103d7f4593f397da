/* What several stages ask of one recorded launch, copy or fill. */
#include "recorder/recording.h"

struct slot step_slot(const struct step *step, const struct use *use)
{
	const struct signature *signature = &step->function->entry->signature;
	enum access access = use->map ? ACCESS_BOTH : ACCESS_READ;

	if (!use->map && use->arg != ARG_OF_MAP)
		return *signature_slot(signature, use->arg, use->at);
	if (use->arg < signature->param_count && signature->params[use->arg].proven.access)
		access = signature->params[use->arg].proven.access;
	return (struct slot){ .points_to = use->map ? tensor_map_float_type(use->map) : DTYPE_BYTES,
			      .access = access,
			      .direct = access };
}

enum access step_access(const struct step *step, const struct use *use)
{
	if (step->kind == EVENT_LAUNCH)
		return step->function->entry ? step_slot(step, use).access : ACCESS_BOTH;
	return step->kind == EVENT_READ || use != step->uses ? ACCESS_READ : ACCESS_WRITE;
}

struct step *step_new_read(struct recording *recording, struct memory *memory)
{
	struct step *step = ARENA_NEW(recording->arena, struct step, 1);

	*step = (struct step){ .kind = EVENT_READ,
			       .uses = ARENA_NEW(recording->arena, struct use, 1),
			       .use_count = 1,
			       .size = memory->size };
	step->uses->memory = memory;
	return step;
}

int step_allocation_order(const void *left, const void *right)
{
	const struct step *a = *(struct step *const *)left, *b = *(struct step *const *)right;
	uint64_t first = a->uses->memory->id, second = b->uses->memory->id;

	return first != second ? (first > second) - (first < second)
			       : (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

void step_hash_shape(const struct step *step, struct hasher *hasher)
{
	op_hash_shape(&step->shape, hasher);
	for (size_t i = 0; i < step->use_count; i++) {
		hasher_add_number(hasher, step->uses[i].memory->size);
		hasher_add_number(hasher, step->uses[i].offset);
		if (step->uses[i].map)
			hasher_add(hasher, step->uses[i].map, sizeof(struct tensor_map));
	}
}

void op_hash_shape(const struct op *op, struct hasher *hasher)
{
	hasher_add(hasher, op->grid, sizeof op->grid);
	hasher_add(hasher, op->block, sizeof op->block);
	hasher_add(hasher, op->cluster, sizeof op->cluster);
	hasher_add_number(hasher, op->shared);
	hasher_add_number(hasher, op->cooperative);
	hasher_add_text(hasher, op->hints);
	for (size_t i = 0; i < op->arg_count; i++)
		hasher_add_span(hasher, op->args[i].bytes);
}

size_t *memory_mark(struct memory *memory, unsigned visit)
{
	if (memory->visit != visit)
		memory->mark = 0;
	memory->visit = visit;
	return &memory->mark;
}
