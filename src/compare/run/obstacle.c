#include "compare/run/obstacle.h"

#include "base/text.h"
#include "compare/code/machine_code.h"
#include "ptx/effects.h"
#include "ptx/scan.h"

static bool lacks_tensor_maps(const struct builder *builder, const struct op *op,
			      struct arena *arena)
{
	struct span ptx = builder_get(builder, op->kernel)->ptx;
	struct signature signature = { 0 };

	if (op_has_tensor_map(op) || !span_contains(ptx, ".tensor."))
		return false;
	ptx = ptx_find_entry(ptx, builder_entry(builder, op->kernel)->symbol);
	return ptx.size && effects_read(&ptx, arena, &signature) && signature.uses_maps &&
	       !signature.makes_maps;
}

const char *obstacle_find(const struct builder *builder, const struct schedule *schedule,
			  struct arena *arena)
{
	const struct gap *gap = schedule_blocking_gap(schedule);

	if (gap)
		return arena_printf(arena, "schedule has what cannot be replayed: %s", gap->what);
	for (size_t i = 0; i < schedule->op_count; i++) {
		const struct kernel *kernel = schedule->ops[i].kernel;
		const char *trouble = kernel ? machine_code_trouble(builder, kernel, arena) : NULL;

		if (kernel && !trouble && lacks_tensor_maps(builder, &schedule->ops[i], arena))
			trouble = "uses tensor maps, and the capture gives it none";
		if (trouble)
			return arena_printf(arena, "kernel '%s' %s", kernel->name, trouble);
	}
	return NULL;
}
