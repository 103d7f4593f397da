#include "compare/run/stored_types.h"

#include "base/map.h"
#include "ptx/effects.h"
#include "ptx/scan.h"

static const struct signature *signature_of(const struct kernel *kernel,
					    const struct builder *builder, struct map *known,
					    struct arena *arena)
{
	void **slot = map_slot(known, span_of(kernel->id));
	struct span ptx = builder_get(builder, kernel)->ptx;

	if (*slot)
		return *slot;
	*slot = ARENA_NEW(arena, struct signature, 1);
	if (ptx.size)
		ptx = ptx_find_entry(ptx, builder_entry(builder, kernel)->symbol);
	if (ptx.size)
		effects_read(&ptx, arena, *slot);
	return *slot;
}

const struct slot *reference_slot(const struct op *op, const struct reference *ref,
				  const struct builder *builder, struct map *known,
				  struct arena *arena)
{
	return signature_slot(signature_of(op->kernel, builder, known, arena), ref->arg, ref->at);
}

const enum dtype *stored_types(const struct schedule *schedule, const struct builder *builder,
			       struct arena *arena)
{
	enum dtype *types = ARENA_NEW(arena, enum dtype, schedule->buffer_count);
	struct map known = { 0 };

	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++) {
		if (op->kind == OP_COPY && !types[op->refs[0].buffer] &&
		    !(op->refs[0].offset | op->refs[1].offset))
			types[op->refs[0].buffer] = types[op->refs[1].buffer];
		for (size_t r = 0; op->kernel && r < op->ref_count; r++) {
			const struct reference *ref = &op->refs[r];
			const struct slot *slot = reference_slot(op, ref, builder, &known, arena);

			if (slot->is_stored_to)
				types[ref->buffer] = ref->offset % dtypes[slot->stored].size
							     ? DTYPE_BYTES
							     : slot->stored;
		}
	}
	map_release(&known);
	return types;
}

static bool is_float(enum dtype dtype)
{
	return dtypes[dtype].class == CLASS_FLOAT;
}

/* One side's integers are enough to ask for equality. A tolerance needs floats on both. */
void stored_types_apply(const enum dtype stored[SIDES], uint64_t size, enum dtype types[SIDES])
{
	enum dtype seen = DTYPE_BYTES;

	if (!is_float(types[BASE]) && !is_float(types[HEAD]))
		seen = is_float(stored[BASE]) && stored[BASE] == stored[HEAD] ? stored[BASE] : seen;
	else if (types[BASE] == types[HEAD] || !types[BASE] || !types[HEAD])
		for (int side = HEAD; side >= BASE; side--)
			seen = stored[side] && !is_float(stored[side]) ? stored[side] : seen;
	if (seen && size % dtypes[seen].size == 0)
		types[BASE] = types[HEAD] = seen;
}
