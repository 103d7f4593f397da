#include "compare/graph/external_work.h"

#include "base/text.h"

static const struct gap *find_gap(const struct schedule *schedule, const char *what)
{
	for (size_t i = 0; i < schedule->gap_count; i++)
		if (text_equal(schedule->gaps[i].what, what))
			return &schedule->gaps[i];
	return NULL;
}

static bool records_what_other_counts(const struct schedule *one, const struct schedule *other)
{
	for (size_t i = 0; i < other->gap_count; i++)
		if (other->gaps[i].external)
			return false;
	for (size_t i = 0; i < one->gap_count; i++)
		if (one->gaps[i].external && find_gap(other, one->gaps[i].what))
			return true;
	return false;
}

static const struct schedule *launches_of(const struct schedule *schedule, struct arena *arena)
{
	struct schedule *copy = ARENA_COPY(arena, schedule, 1);
	size_t *places = ARENA_NEW(arena, size_t, schedule->buffer_count); /* the new index + 1 */

	copy->buffers = ARENA_NEW(arena, struct buffer, schedule->buffer_count);
	copy->ops = ARENA_NEW(arena, struct op, schedule->op_count);
	copy->gaps = ARENA_NEW(arena, struct gap, schedule->gap_count);
	copy->buffer_count = copy->op_count = copy->gap_count = 0;
	for (size_t i = 0; i < schedule->gap_count; i++)
		if (text_starts(schedule->gaps[i].what, GAP_OF_LAUNCH))
			copy->gaps[copy->gap_count++] = schedule->gaps[i];
	for (size_t i = 0; i < schedule->op_count; i++) {
		struct op op = schedule->ops[i];

		if (!op.kernel)
			continue;
		op.refs = ARENA_COPY(arena, op.refs, op.ref_count);
		for (struct reference *ref = op.refs; ref < op.refs + op.ref_count; ref++) {
			const struct buffer *buffer = &schedule->buffers[ref->buffer];

			if (!places[ref->buffer]) {
				copy->buffers[copy->buffer_count] =
					(struct buffer){ .id = buffer->id,
							 .size = buffer->size,
							 .global = buffer->global };
				places[ref->buffer] = ++copy->buffer_count;
			}
			ref->buffer = places[ref->buffer] - 1;
		}
		copy->ops[copy->op_count++] = op;
	}
	return copy;
}

bool external_work_reconcile(const struct schedule *pair[SIDES], struct arena *arena)
{
	if (!records_what_other_counts(pair[BASE], pair[HEAD]) &&
	    !records_what_other_counts(pair[HEAD], pair[BASE]))
		return false;
	for (int side = 0; side < SIDES; side++)
		pair[side] = launches_of(pair[side], arena);
	return true;
}
