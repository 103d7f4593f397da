/* Gives a launch's arguments their types, and clears the bytes that the kernel never reads. */
#include "recorder/recording.h"

static const struct parameter unknown_parameter;

static const struct parameter *parameter_of(const struct step *step, size_t index)
{
	const struct signature *signature = &step->function->entry->signature;

	return signature->param_count == step->shape.arg_count ? &signature->params[index]
							       : &unknown_parameter;
}

static bool has_map(const struct step *step, bool stored_only)
{
	for (size_t i = 0; i < step->use_count; i++)
		if (step->uses[i].map && (!stored_only || step->uses[i].arg == ARG_OF_MAP))
			return true;
	return false;
}

static bool lacks_maps(const struct step *step)
{
	const struct signature *signature = &step->function->entry->signature;

	return signature->uses_maps && !signature->makes_maps && !has_map(step, false);
}

/* Padding holds whatever was on the stack, which may even look like a pointer. */
static bool is_read(const struct step *step, size_t index, size_t at)
{
	if (index == ARG_OF_MAP)
		return true;
	const struct parameter *param = parameter_of(step, index);
	bool is_opaque = step->shape.args[index].bytes.size % TENSOR_MAP_BYTES == 0 &&
			 step->has_unknown_handles;

	return !is_opaque && (!param->loaded || at >= param->struct_size || param->loaded[at]);
}

static enum dtype scalar_type(const struct parameter *param, size_t size)
{
	static const enum dtype by_size[] = {
		[1] = DTYPE_U8, [2] = DTYPE_U16, [4] = DTYPE_U32, [8] = DTYPE_U64
	};

	if (param->struct_size || size >= COUNT_OF(by_size))
		return DTYPE_BYTES;
	return param->scalar > DTYPE_BOOL && dtypes[param->scalar].size == size ? param->scalar
										: by_size[size];
}

static void settle_argument(struct recording *recording, struct track *track, struct step *step,
			    size_t index)
{
	const struct signature *signature = &step->function->entry->signature;
	struct arg *arg = &step->shape.args[index];
	char *bytes = arena_copy(recording->arena, arg->bytes.data, arg->bytes.size);

	arg->bytes.data = bytes;
	arg->dtype = scalar_type(parameter_of(step, index), arg->bytes.size);
	arg->form = arg->dtype == DTYPE_BYTES ? ARG_BYTES : ARG_SCALAR;
	for (size_t at = 0; at < arg->bytes.size; at++)
		bytes[at] = is_read(step, index, at) ? bytes[at] : 0;
	for (size_t i = 0; i < step->use_count; i++) {
		if (step->uses[i].arg != index)
			continue;
		memset(bytes + step->uses[i].at, 0,
		       step->uses[i].map ? TENSOR_MAP_BYTES : sizeof(uint64_t));
		if (arg->form == ARG_SCALAR)
			*arg = (struct arg){ ARG_BUFFER, DTYPE_U64, arg->bytes };
	}
	for (size_t at = 0; at + sizeof(uint64_t) <= arg->bytes.size; at += sizeof(uint64_t)) {
		if (!(dtype_load(DTYPE_U64, bytes + at, 0) >> 32) ||
		    !signature_slot(signature, index, at)->is_pointer)
			continue;
		memset(bytes + at, 0, sizeof(uint64_t));
		gaps_add(recording->arena, &track->gaps,
			 arena_printf(recording->arena,
				      "a pointer given to %s that no recorded call allocated",
				      step->function->name),
			 1);
	}
}

static const char *why_unreplayable(struct arena *arena, const struct step *step)
{
	const struct function *function = step->function;

	if (!function->entry && function->module && *function->module->library)
		return arena_printf(arena, GAP_OF_LAUNCH "%s, from %s", function->name,
				    function->module->library);
	if (!function->entry)
		return arena_printf(arena, GAP_OF_LAUNCH "%s, whose code the hook could not read",
				    function->name);
	if (!step->arguments_known)
		return arena_printf(
			arena,
			"the arguments of %s, which neither the driver nor its code describes",
			function->name);
	if (function->entry->signature.unreplayable)
		return arena_printf(arena, "%s given to %s",
				    function->entry->signature.unreplayable, function->name);
	if (lacks_maps(step))
		return arena_printf(arena, GAP_OF_TENSOR_MAP "%s", function->name);
	/* A replay stores the host's maps before each launch, which would undo the kernel's work.
	 */
	if (function->entry->signature.makes_maps && has_map(step, true))
		return arena_printf(arena, "a tensor map from the host that %s may change",
				    function->name);
	return NULL;
}

void arguments_settle(struct recording *recording, struct track *track, struct step *step)
{
	const char *gap = why_unreplayable(recording->arena, step);
	size_t kept = 0;

	if (gap)
		gaps_add(recording->arena, &track->gaps, gap, 1)->external += step->by_library;
	if (!step->function->entry)
		return;
	const char *options = step->function->module->options;

	step->has_unknown_handles =
		step->function->entry->signature.unreplayable || lacks_maps(step);
	if (*options) /* the driver's own compiler was given these */
		step->shape.hints = arena_printf(recording->arena, "%s%s", options,
						 step->shape.hints ? step->shape.hints : "");
	for (size_t i = 0; i < step->use_count; i++)
		if (is_read(step, step->uses[i].arg, step->uses[i].at) &&
		    is_read(step, step->uses[i].arg, step->uses[i].at + 7))
			step->uses[kept++] = step->uses[i];
	step->use_count = kept;
	for (size_t i = 0; i < step->shape.arg_count; i++)
		settle_argument(recording, track, step, i);
}
