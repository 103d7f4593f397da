#include "generator/reply.h"

#include "base/text.h"
#include "capture/generated.h"

enum { MOST_MESSAGE_BYTES = 300, MOST_LOG_BYTES = 4096 };

/* What becomes of one group of launches. */
struct resizing {
	struct op sizes;   /* only its grid, block, cluster and shared */
	const cJSON *pick; /* valid indexes of arguments, or NULL */
};

/* The last line is the message, since a traceback ends in its cause. */
static void charge_refusal(struct draft *draft, struct task *task, const char *words)
{
	struct span rest = span_of(words), last = span_of("it gave no reason");
	size_t lines = 0, size = rest.size;

	for (struct span line; span_take_line(&rest, &line); lines++)
		last = line.size ? line : last;
	const char *message =
		arena_printf(&draft->made->arena, "the generator refused its input: %.*s",
			     (int)text_cut(last, MOST_MESSAGE_BYTES), last.data);

	draft_charge(draft, task, SHORTFALL_REFUSED, message,
		     lines > 1 ? words + size - MIN_OF(size, MOST_LOG_BYTES) : NULL);
}

static bool check_pick(const cJSON *pick, const struct op *op, struct error *error)
{
	const cJSON *item;
	bool ok = !pick || cJSON_IsArray(pick);
	uint64_t index;

	cJSON_ArrayForEach (item, pick)
		ok = ok && json_to_u64(item, &index) && index < op->arg_count;
	return ok || error_set(error, "\"pick\" must list indexes of the %zu recorded argument%s",
			       op->arg_count, text_plural(op->arg_count));
}

static bool gives_sizes(const cJSON *reply)
{
	static const char *const keys[] = {
		"launches", "grid", "block", "cluster", "shared", "pick"
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (json_get(reply, keys[i]))
			return true;
	return false;
}

static bool read_resizings(const struct task *task, const cJSON *reply, struct resizing *resizings,
			   struct error *error)
{
	const cJSON *launches = json_get(reply, "launches");
	const cJSON *item = launches ? launches->child : reply;
	size_t count = task->groups.count;

	if (launches && (!cJSON_IsArray(launches) || (size_t)cJSON_GetArraySize(launches) != count))
		return error_set(error, "\"launches\" must be an array of %zu, as in the request",
				 count);
	for (size_t i = 0; i < count; i++, item = launches ? item->next : reply) {
		resizings[i].pick = json_get(item, "pick");
		if (generated_read_sizes(item, &resizings[i].sizes, error) &&
		    check_pick(resizings[i].pick, task->groups.items[i]->ops.items[0], error))
			continue;
		return launches && error_prefix(error, "launch %zu: ", i + 1);
	}
	return true;
}

static void copy_references(const struct op *from, size_t arg, struct op *to, size_t new_arg)
{
	for (size_t i = 0; i < from->ref_count; i++) {
		if (from->refs[i].arg != arg)
			continue;
		to->refs[to->ref_count] = from->refs[i];
		to->refs[to->ref_count++].arg = new_arg;
	}
}

/* Returns whether that changed the arguments. */
static bool pick_arguments(struct op *op, const cJSON *pick, struct arena *arena)
{
	const struct op old = *op;
	size_t count = (size_t)cJSON_GetArraySize(pick);
	bool changed = count != old.arg_count;
	const cJSON *item;

	op->args = ARENA_NEW(arena, struct arg, count);
	op->refs = ARENA_NEW(arena, struct reference, old.ref_count * (count + 1));
	op->arg_count = op->ref_count = 0;
	cJSON_ArrayForEach (item, pick) {
		size_t index = (size_t)item->valuedouble;

		changed |= index != op->arg_count;
		copy_references(&old, index, op, op->arg_count);
		op->args[op->arg_count++] = old.args[index];
	}
	copy_references(&old, ARG_OF_GLOBAL, op, ARG_OF_GLOBAL);
	copy_references(&old, ARG_OF_MAP, op, ARG_OF_MAP);
	return changed;
}

static bool replace_sizes(uint32_t sizes[3], const uint32_t with[3])
{
	bool changed = memcmp(sizes, with, 3 * sizeof *sizes) != 0;

	memcpy(sizes, with, 3 * sizeof *sizes);
	return changed;
}

static void resize(struct draft *draft, struct task *task, struct op *op,
		   const struct resizing *resizing)
{
	task->changed |= replace_sizes(op->grid, resizing->sizes.grid);
	task->changed |= replace_sizes(op->block, resizing->sizes.block);
	task->changed |= replace_sizes(op->cluster, resizing->sizes.cluster);
	task->changed |= op->shared != resizing->sizes.shared;
	op->shared = resizing->sizes.shared;
	if (resizing->pick)
		task->changed |= pick_arguments(op, resizing->pick, &draft->head.arena);
}

static bool read_kernels(struct draft *draft, const struct task *task, cJSON *reply,
			 struct kernel *kernels, struct error *error)
{
	for (size_t i = 0; i < task->kernels.count; i++) {
		const struct kernel *recorded = task->kernels.items[i];
		const struct kernel *made =
			generated_read_kernel(draft->made, reply, recorded, error);

		if (!made)
			return false;
		kernels[i] = *made;
	}
	return true;
}

static bool apply_kernels(struct draft *draft, struct task *task, cJSON *reply, struct error *error)
{
	struct arena scratch = { 0 };
	struct kernel *kernels = ARENA_NEW(&scratch, struct kernel, task->kernels.count);
	struct resizing *resizings = ARENA_NEW(&scratch, struct resizing, task->groups.count);
	bool sized = gives_sizes(reply);
	bool ok = read_kernels(draft, task, reply, kernels, error) &&
		  (!sized || read_resizings(task, reply, resizings, error));

	for (size_t i = 0; ok && i < task->kernels.count; i++) {
		struct kernel *kernel = task->kernels.items[i];

		task->changed |= !digest_equal(&kernel->identity, &kernels[i].identity);
		*kernel = kernels[i];
		kernel->shortfall =
			(struct shortfall){ .kind = task->groups.count && !sized ? SHORTFALL_UNSIZED
										 : SHORTFALL_NONE };
	}
	for (size_t i = 0; ok && sized && i < task->groups.count; i++)
		VEC_EACH (op, task->groups.items[i]->ops)
			resize(draft, task, *op, &resizings[i]);
	arena_release(&scratch);
	return ok;
}

bool reply_apply(struct draft *draft, struct task *task, size_t id, struct span line,
		 struct error *error)
{
	cJSON *reply = json_parse(line, error);
	const cJSON *refusal = json_get(reply, "error");
	uint64_t answered;
	bool ok = true;

	if (!reply)
		return false;
	if (!json_to_u64(json_get(reply, "id"), &answered) || answered != id)
		ok = error_set(error, "\"id\" must be the request's, %zu", id);
	else if (refusal && !cJSON_IsString(refusal))
		ok = error_set(error, "\"error\" must be a string");
	else if (refusal)
		charge_refusal(draft, task, refusal->valuestring);
	else
		ok = apply_kernels(draft, task, reply, error);
	cJSON_Delete(reply);
	return ok;
}
