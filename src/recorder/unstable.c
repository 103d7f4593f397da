/* Two captures of one command tell which schedules cannot be expected to repeat. */
#include "capture/form.h"
#include "ptx/arithmetic.h"
#include "recorder/recording.h"

/* All that a comparison would look at; contents are no part of that. */
static struct digest schedule_digest(const struct schedule *schedule)
{
	struct hasher hasher;

	hasher_init(&hasher);
	for (size_t i = 0; i < schedule->buffer_count; i++) {
		hasher_add_number(&hasher, schedule->buffers[i].size);
		hasher_add_text(&hasher, schedule->buffers[i].name);
	}
	for (size_t i = 0; i < schedule->gap_count; i++) {
		hasher_add_text(&hasher, schedule->gaps[i].what);
		hasher_add_number(&hasher, schedule->gaps[i].count);
	}
	for (size_t i = 0; i < schedule->op_count; i++) {
		const struct op *op = &schedule->ops[i];

		op_hash_shape(op, &hasher);
		hasher_add_number(&hasher, op->size);
		if (op->kernel)
			hasher_add_digest(&hasher, &op->kernel->identity);
		for (size_t j = 0; j < op->ref_count; j++) {
			hasher_add_number(&hasher, op->refs[j].buffer);
			hasher_add_number(&hasher, op->refs[j].offset);
			if (op->refs[j].map)
				hasher_add(&hasher, op->refs[j].map, sizeof(struct tensor_map));
		}
	}
	return hasher_finish(&hasher);
}

static void add_launched(struct map *kernels, const struct schedule *schedule)
{
	for (size_t i = 0; schedule && i < schedule->op_count; i++)
		if (schedule->ops[i].kernel)
			map_keep_first(kernels, digest_span(&schedule->ops[i].kernel->identity),
				       schedule);
}

static bool have_same_forms(const struct schedule *a, const struct schedule *b)
{
	for (size_t i = 0; a->op_count == b->op_count && i < a->op_count; i++) {
		if (a->ops[i].kind != b->ops[i].kind)
			return false;
		if (!a->ops[i].kernel)
			continue;
		struct form ours = kernel_form(a->ops[i].kernel),
			    theirs = kernel_form(b->ops[i].kernel);

		if (!digest_equal(&ours.digest, &theirs.digest))
			return false;
	}
	return a->op_count == b->op_count;
}

static void mark_steady_arithmetic(struct schedule *schedule, const struct schedule *again)
{
	struct arithmetic a = arithmetic_of(schedule->ops, schedule->op_count),
			  b = arithmetic_of(again->ops, again->op_count);

	schedule->steady_operations = a.known && b.known && a.operations == b.operations;
	/* A test that draws its operation draws that operation's constants too. */
	schedule->steady_constants =
		schedule->steady_operations && arithmetic_same_constants(&a, &b);
	VEC_RELEASE(a.constants);
	VEC_RELEASE(b.constants);
}

static void mark_schedule(struct schedule *schedule, const struct schedule *again)
{
	struct map launched_again = { 0 };

	if (again) {
		struct digest ours = schedule_digest(schedule), theirs = schedule_digest(again);

		if (digest_equal(&ours, &theirs))
			return;
		mark_steady_arithmetic(schedule, again);
	}
	schedule->unstable = !again ? "it ran in only one of two runs of one commit"
			     : have_same_forms(schedule, again)
				     ? UNSTABLE_IN_NUMBERS
				     : "it differed between two runs of one commit";
	add_launched(&launched_again, again);
	for (struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
		op->varies |=
			op->kernel && !map_get(&launched_again, digest_span(&op->kernel->identity));
	map_release(&launched_again);
}

size_t join_mark_unstable(struct capture *first, const struct capture *second)
{
	struct map wanted = { 0 };
	size_t kept = 0, before = first->kernels.count;

	VEC_EACH (schedule, first->schedules) {
		add_launched(&wanted, schedule);
		if (!schedule->search)
			mark_schedule(schedule, second->schedules.count
							? bsearch(schedule, second->schedules.items,
								  second->schedules.count,
								  sizeof *schedule, strings_order)
							: NULL);
	}
	VEC_EACH (kernel, second->kernels)
		map_keep_first(&wanted, digest_span(&(*kernel)->identity), *kernel);
	for (size_t i = 0; i < before; i++) {
		struct kernel *kernel = first->kernels.items[i];

		if (map_get(&wanted, digest_span(&kernel->identity)))
			first->kernels.items[kept++] = kernel;
	}
	first->kernels.count = kept;
	map_release(&wanted);
	return before - kept;
}
