#include "capture/generated.h"

#include "base/text.h"
#include "capture/reader.h"

#define SHORTFALL_ROW(id, ...) { __VA_ARGS__ },
const struct shortfall_info shortfalls[SHORTFALL_COUNT] = { SHORTFALLS(SHORTFALL_ROW) };

bool record_read_shortfall(struct reader *reader, const cJSON *record, struct shortfall *shortfall)
{
	const cJSON *object = json_get(record, "shortfall");
	const char *kind;

	if (!object)
		return true;
	if (!field_text(reader, object, "kind", REQUIRED, &kind) ||
	    !field_text(reader, object, "message", OPTIONAL, &shortfall->message) ||
	    !field_text(reader, object, "log", OPTIONAL, &shortfall->log))
		return error_prefix(reader->error, "\"shortfall\": ");
	for (shortfall->kind = 0; shortfall->kind < SHORTFALL_COUNT; shortfall->kind++)
		if (text_equal(kind, shortfalls[shortfall->kind].name))
			return true;
	return error_set(reader->error, "\"shortfall\": unknown kind '%s'", kind);
}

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
