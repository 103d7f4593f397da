#include "generator/draft.h"

#include "base/map.h"
#include "generator/request.h"

struct index {
	struct map tasks;  /* JSON -> struct task */
	struct map groups; /* the task's address and the launch's JSON -> struct launch_group */
	struct map copies; /* the address of a kernel of base -> struct copy */
};

struct copy {
	struct kernel kernel;
	struct task *task; /* NULL if it has no input */
};

static struct span address_key(struct kernel *const *kernel)
{
	return (struct span){ (const char *)kernel, sizeof(struct kernel *) };
}

static struct task *task_for(struct draft *draft, struct index *index, const struct kernel *kernel)
{
	struct strbuf json = STRBUF_INIT;

	request_describe_kernel(&json, kernel);
	struct task *task = map_get(&index->tasks, strbuf_span(&json));

	if (!task) {
		task = ARENA_NEW(&draft->head.arena, struct task, 1);
		task->json = strbuf_move_to(&json, &draft->head.arena);
		*map_slot(&index->tasks, span_of(task->json)) = task;
		ARENA_PUSH(&draft->head.arena, draft->tasks, task);
	}
	strbuf_release(&json);
	return task;
}

static void copy_kernel(struct draft *draft, struct index *index, struct kernel *const *listed)
{
	struct copy *copy = ARENA_NEW(&draft->head.arena, struct copy, 1);
	struct kernel *kernel = &copy->kernel;

	*kernel = **listed;
	kernel->built_ptx = kernel->built_cubin = (struct span){ 0 };
	kernel->shortfall.kind = kernel->input ? SHORTFALL_STOPPED : SHORTFALL_NO_INPUT;
	if (kernel->input) {
		copy->task = task_for(draft, index, kernel);
		ARENA_PUSH(&draft->head.arena, copy->task->kernels, kernel);
	}
	draft->without_input += !kernel->input;
	*map_slot(&index->copies, address_key(listed)) = copy;
	ARENA_PUSH(&draft->head.arena, draft->head.kernels, kernel);
}

static void group_launch(struct draft *draft, struct index *index, struct task *task, struct op *op)
{
	struct strbuf key = STRBUF_INIT;

	strbuf_printf(&key, "%p", (void *)task);
	size_t json_at = key.size;

	request_describe_launch(&key, op);
	struct launch_group *group = map_get(&index->groups, strbuf_span(&key));

	if (!group) {
		const char *kept = strbuf_move_to(&key, &draft->head.arena);

		group = ARENA_NEW(&draft->head.arena, struct launch_group, 1);
		group->json = kept + json_at;
		*map_slot(&index->groups, span_of(kept)) = group;
		ARENA_PUSH(&draft->head.arena, task->groups, group);
	}
	ARENA_PUSH(&draft->head.arena, group->ops, op);
	strbuf_release(&key);
}

static void copy_schedule(struct draft *draft, struct index *index, const struct schedule *base)
{
	struct schedule schedule = *base;

	schedule.ops = ARENA_NEW(&draft->head.arena, struct op, base->op_count);
	for (size_t i = 0; i < base->op_count; i++) {
		struct op *op = &schedule.ops[i];

		*op = base->ops[i];
		if (!op->kernel)
			continue;
		struct copy *copy =
			map_get(&index->copies, address_key((struct kernel *const *)&op->kernel));

		op->kernel = &copy->kernel;
		if (copy->task)
			group_launch(draft, index, copy->task, op);
	}
	ARENA_PUSH(&draft->head.arena, draft->head.schedules, schedule);
}

void draft_init(struct draft *draft, const struct capture *base)
{
	struct index index = { 0 };

	/* Partial, since it cannot show what the project's tests would now add or remove. */
	*draft = (struct draft){ .head = { .producer = "kreplay replay --generator",
					   .variant = base->variant,
					   .partial = true,
					   .regenerated = true },
				 .made = xcalloc(1, sizeof(struct capture)) };
	VEC_EACH (kernel, base->kernels)
		copy_kernel(draft, &index, kernel);
	VEC_EACH (schedule, base->schedules)
		copy_schedule(draft, &index, schedule);
	map_release(&index.tasks);
	map_release(&index.groups);
	map_release(&index.copies);
}

void draft_release(struct draft *draft)
{
	arena_release(&draft->head.arena);
	capture_free(draft->made);
}

void draft_charge(struct draft *draft, struct task *task, enum shortfall_kind kind,
		  const char *message, const char *log)
{
	struct shortfall shortfall = { kind, arena_strdup(&draft->head.arena, message),
				       arena_strdup(&draft->head.arena, log && *log ? log : NULL) };

	VEC_EACH (kernel, task->kernels)
		(*kernel)->shortfall = shortfall;
}
