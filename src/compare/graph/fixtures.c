#include "compare/graph/fixtures.h"

#include "compare/graph/lineage.h"
#include "compare/graph/wiring.h"

struct launch_key {
	struct digest kernel;
	uint64_t shape;
};

struct split {
	const struct schedule *schedule;
	struct span *keys; /* per op */
	bool *extra;       /* per op: the other side's schedule lacks it */
	size_t extra_count;
	bool *prepared; /* per buffer: an extra op uses it */
	bool *kept;     /* per buffer: another op does */
};

static struct span key_of(const struct op *op, struct arena *arena)
{
	struct launch_key *key = ARENA_NEW(arena, struct launch_key, 1);

	if (op->kernel)
		key->kernel = op->kernel->identity;
	key->shape = op_shape(op);
	return (struct span){ (const char *)key, sizeof *key };
}

static bool is_launched(struct fixture_finder *finder, enum side side, struct span key)
{
	struct map *launches = &finder->launches[side];

	if (!launches->count)
		VEC_EACH (schedule, finder->captures[side]->schedules)
			for (size_t i = 0; i < schedule->op_count; i++)
				map_keep_first(launches, key_of(&schedule->ops[i], &finder->arena),
					       schedule);
	return map_get(launches, key);
}

static bool holds_a_buffer(const struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->buffer_count; i++)
		if (buffer_host_role(&schedule->buffers[i]) == HOST_HELD)
			return true;
	return false;
}

static struct split split_start(const struct schedule *schedule, struct arena *arena)
{
	struct split split = { .schedule = schedule,
			       .keys = ARENA_NEW(arena, struct span, schedule->op_count),
			       .extra = ARENA_NEW(arena, bool, schedule->op_count),
			       .prepared = ARENA_NEW(arena, bool, schedule->buffer_count),
			       .kept = ARENA_NEW(arena, bool, schedule->buffer_count) };

	for (size_t i = 0; i < schedule->op_count; i++)
		split.keys[i] = key_of(&schedule->ops[i], arena);
	return split;
}

/* Of equal ops, the earliest are taken to be the extra ones. */
static void mark_extra(struct split *own, const struct split *other)
{
	struct map counts = { 0 };

	for (size_t i = 0; i < other->schedule->op_count; i++) {
		void **count = map_slot(&counts, other->keys[i]);

		*count = (void *)((uintptr_t)*count + 1);
	}
	for (size_t i = own->schedule->op_count; i--;) {
		void **count = map_slot(&counts, own->keys[i]);

		own->extra[i] = !*count;
		own->extra_count += own->extra[i];
		*count = (void *)((uintptr_t)*count - !own->extra[i]);
	}
	map_release(&counts);
}

/* Whether the extra ops come before all other uses of their buffers, and yield no result. */
static bool extra_ops_only_prepare(struct split *split)
{
	const struct schedule *schedule = split->schedule;

	for (size_t i = 0; i < schedule->op_count; i++) {
		for (size_t r = 0; r < schedule->ops[i].ref_count; r++) {
			size_t index = schedule->ops[i].refs[r].buffer;
			const struct buffer *buffer = &schedule->buffers[index];

			if (split->extra[i] && (buffer->output || buffer->global))
				return false;
			if (split->extra[i] && split->kept[index])
				return false;
			(split->extra[i] ? split->prepared : split->kept)[index] = true;
		}
	}
	return true;
}

/* Whether the other ops are the same, and the other side found ready what this side prepared. */
static bool other_side_holds(const struct split *own, const struct split *other)
{
	bool any = false;

	for (size_t i = 0, j = 0; i < own->schedule->op_count; i++) {
		if (own->extra[i])
			continue;
		while (other->extra[j])
			j++;
		const struct op *ours = &own->schedule->ops[i], *theirs = &other->schedule->ops[j];

		if (!span_equal(own->keys[i], other->keys[j++]))
			return false;
		for (size_t r = 0; r < ours->ref_count; r++) {
			size_t buffer = ours->refs[r].buffer, partner = theirs->refs[r].buffer;
			bool held =
				buffer_host_role(&other->schedule->buffers[partner]) == HOST_HELD;
			bool input_of_both = other->prepared[partner] &&
					     buffer_is_host_input(&own->schedule->buffers[buffer]);

			if (own->prepared[buffer] && !held && !input_of_both)
				return false;
			/* What both sides found ready shows no fixture: the op came or went. */
			any |= own->prepared[buffer] && held &&
			       buffer_host_role(&own->schedule->buffers[buffer]) != HOST_HELD;
		}
	}
	return any || !own->extra_count;
}

static const struct schedule *without_extra(const struct split *split, struct arena *arena)
{
	struct schedule *copy = ARENA_COPY(arena, split->schedule, 1);

	copy->buffers = ARENA_COPY(arena, copy->buffers, copy->buffer_count);
	copy->ops = ARENA_NEW(arena, struct op, copy->op_count);
	copy->op_count = 0;
	for (size_t i = 0; i < split->schedule->op_count; i++)
		if (!split->extra[i])
			copy->ops[copy->op_count++] = split->schedule->ops[i];
	/* Numbered past all that the schedule held already. */
	for (size_t i = 0; i < copy->buffer_count; i++)
		if (split->prepared[i])
			copy->buffers[i].name =
				arena_printf(arena, "held%zu@%zu", copy->buffer_count + i,
					     (size_t)copy->buffers[i].size);
	return copy;
}

void fixtures_leave_out(struct fixture_finder *finder, const struct schedule *sides[SIDES],
			struct arena *kept)
{
	if ((!holds_a_buffer(sides[BASE]) && !holds_a_buffer(sides[HEAD])) ||
	    sides[BASE]->incomplete || sides[HEAD]->incomplete)
		return;
	struct arena arena = { 0 };
	struct split splits[SIDES] = { split_start(sides[BASE], &arena),
				       split_start(sides[HEAD], &arena) };
	bool found = true;

	for (int side = 0; side < SIDES; side++) {
		mark_extra(&splits[side], &splits[!side]);
		found = found && extra_ops_only_prepare(&splits[side]);
	}
	for (int side = 0; side < SIDES; side++) {
		found = found && other_side_holds(&splits[side], &splits[!side]);
		for (size_t i = 0; found && i < sides[side]->op_count; i++)
			found = !splits[side].extra[i] ||
				is_launched(finder, !side, splits[side].keys[i]);
	}
	for (int side = 0; found && side < SIDES; side++)
		if (splits[side].extra_count)
			sides[side] = without_extra(&splits[side], kept);
	arena_release(&arena);
}

void fixture_finder_release(struct fixture_finder *finder)
{
	map_release(&finder->launches[BASE]);
	map_release(&finder->launches[HEAD]);
	arena_release(&finder->arena);
}
