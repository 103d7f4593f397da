#include "capture/generated.h"

#include "base/text.h"
#include "capture/reader.h"

const struct kernel *generated_read_kernel(struct capture *owner, const cJSON *reply,
					   const struct kernel *recorded, struct error *error)
{
	struct capture_defaults defaults = { .arch = recorded->arch ? recorded->arch : "" };
	struct reader reader = { .capture = owner,
				 .arena = &owner->arena,
				 .defaults = &defaults,
				 .error = error,
				 .folder = "." };
	struct kernel *kernel = ARENA_NEW(&owner->arena, struct kernel, 1);

	*kernel = (struct kernel){ .id = recorded->id,
				   .name = recorded->name,
				   .language_name = recorded->language_name,
				   .arch = recorded->arch,
				   .input = recorded->input,
				   .origin = recorded->origin };
	VEC_PUSH(owner->kernels, kernel);
	bool ok = field_text(&reader, reply, "name", OPTIONAL, &kernel->name) &&
		  record_read_program(&reader, reply, kernel);

	return ok ? kernel : NULL;
}

bool generated_read_sizes(const cJSON *launch, struct op *op, struct error *error)
{
	struct arena arena = { 0 };
	struct reader reader = { .arena = &arena, .error = error };
	bool ok = record_read_sizes(&reader, launch, op);

	arena_release(&arena);
	return ok;
}
