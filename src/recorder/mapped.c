/* The host reads and writes pinned and managed memory without any call, between its waits for the
 * device. So in each stretch up to a wait, mapped memory that the device reads first is an input,
 * and that which it writes last is an output. Both go in the order of allocation, which a changed
 * fusion leaves alone. */
#include "recorder/recording.h"

enum { FIRST_READ = 1, WRITTEN_LAST = 2, USED = 4 };

static void mark_uses(const struct step *step, unsigned visit)
{
	for (size_t i = 0; i < step->use_count; i++) { /* a step's reads come before its writes */
		size_t *mark = memory_mark(step->uses[i].memory, visit);

		if (step_access(step, &step->uses[i]) & ACCESS_READ)
			*mark = (*mark & USED ? *mark : FIRST_READ | USED) & ~(size_t)WRITTEN_LAST;
	}
	for (size_t i = 0; i < step->use_count; i++)
		if (step_access(step, &step->uses[i]) & ACCESS_WRITE)
			*memory_mark(step->uses[i].memory, visit) |= USED | WRITTEN_LAST;
}

static void expand_stretch(struct recording *recording, struct step **steps, size_t count,
			   struct steps *out)
{
	unsigned visit = ++recording->visits;
	struct steps mapped = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (steps[i]->kind == EVENT_MAPPED)
			VEC_PUSH(mapped, steps[i]);
		else
			mark_uses(steps[i], visit);
	}
	VEC_SORT(mapped, step_allocation_order);
	VEC_EACH (step, mapped)
		if (*memory_mark((*step)->uses->memory, visit) & FIRST_READ)
			ARENA_PUSH(recording->arena, *out, *step);
	for (size_t i = 0; i < count; i++)
		if (steps[i]->kind != EVENT_MAPPED)
			ARENA_PUSH(recording->arena, *out, steps[i]);
	VEC_EACH (step, mapped) {
		(*step)->kind = EVENT_WRITE;
		if (*memory_mark((*step)->uses->memory, visit) & WRITTEN_LAST)
			ARENA_PUSH(recording->arena, *out,
				   step_new_read(recording, (*step)->uses->memory));
	}
	VEC_RELEASE(mapped);
}

void mapped_expand(struct recording *recording, struct track *track)
{
	struct steps expanded = { 0 };
	size_t start = 0;

	for (size_t i = 0; track->steps.count && i <= track->steps.count; i++) {
		if (i < track->steps.count && track->steps.items[i]->kind != EVENT_WAIT)
			continue;
		expand_stretch(recording, track->steps.items + start, i - start, &expanded);
		start = i + 1;
	}
	track->steps = expanded;
}
