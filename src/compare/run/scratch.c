#include "compare/run/scratch.h"

#include <math.h>

#include "compile/arguments.h"

static enum access access_to(const struct run_pair *run, const struct op *op, size_t buffer)
{
	enum access access = 0;

	for (size_t r = 0; r < op->ref_count; r++)
		if (op->refs[r].buffer == buffer)
			access |= arguments_access(run->builder, op, &op->refs[r]);
	return access;
}

static bool writes_an_output(const struct run_pair *run, const struct op *op)
{
	for (size_t r = 0; r < op->ref_count; r++)
		if (run->sides[HEAD].schedule->buffers[op->refs[r].buffer].output &&
		    access_to(run, op, op->refs[r].buffer) & ACCESS_WRITE)
			return true;
	return false;
}

bool scratch_may_be(const struct run_pair *run, struct buffer_pair buffers, size_t writer)
{
	if (writer == UNPAIRED)
		return false;
	for (int side = 0; side < SIDES; side++) {
		const struct buffer *buffer =
			&run->sides[side].schedule->buffers[buffers.sides[side]];

		if (buffer->output || buffer->global)
			return false;
	}
	if (!run->plan.is_result[HEAD][buffers.sides[HEAD]])
		return true;
	const struct op *op = &run->sides[HEAD].schedule->ops[writer];

	return access_to(run, op, buffers.sides[HEAD]) == ACCESS_BOTH && writes_an_output(run, op);
}

/* Whether another run of head has other results than the first. */
static bool results_move(struct run_pair *run, const struct instance *again,
			 const struct slack *slack, bool *moved)
{
	*moved = false;
	for (size_t i = 0; !*moved && i < run->plan.compared_count; i++) {
		struct reading reading = reading_of(run, run->plan.compared[i], slack);

		reading.sides[BASE] = &run->sides[HEAD];
		reading.sides[HEAD] = again;
		reading.buffers.sides[BASE] = reading.buffers.sides[HEAD];
		reading.dtypes[BASE] = reading.dtypes[HEAD];
		if (!reading_take(run->settings, &reading))
			return false;
		*moved = reading_differs(&reading);
	}
	return true;
}

/* An error as large as the difference from base's. All go one way, lest they cancel in a sum. */
static uint64_t with_error(enum dtype dtype, uint64_t base, uint64_t head)
{
	double value = dtype_to_double(dtype, head),
	       distance = fabs(value - dtype_to_double(dtype, base));

	if (base == head || dtypes[dtype].class != CLASS_FLOAT)
		return MAX_OF(base, head);
	return isfinite(distance) ? dtype_from_double(dtype, value + distance) : base;
}

static bool add_errors(const struct reading *reading, const struct instance *again)
{
	enum dtype dtype = reading->dtypes[HEAD];
	uint64_t size = MIN_OF(buffer_of(reading, BASE)->size, buffer_of(reading, HEAD)->size);
	char *base = xreallocarray(NULL, SIDES, PIECE_SIZE), *head = base + PIECE_SIZE;
	size_t buffer = reading->buffers.sides[HEAD];
	bool ok = true;

	for (uint64_t at = 0; ok && at < size; at += PIECE_SIZE) {
		size_t count = MIN_OF(size - at, PIECE_SIZE);

		ok = instance_read(reading->sides[BASE], reading->buffers.sides[BASE], at, base,
				   count) &&
		     instance_read(again, buffer, at, head, count);
		for (size_t i = 0; ok && i < count / dtypes[dtype].size; i++)
			dtype_store(dtype, head, i,
				    with_error(dtype, dtype_load(dtype, base, i),
					       dtype_load(dtype, head, i)));
		ok = ok && device_write(again->device, again->addresses[buffer] + at,
					(struct span){ head, count });
	}
	free(base);
	return ok;
}

/* Results that would show errors in the buffer, and that agree, vouch for it. */
static enum scratch_verdict judge_between_launches(struct run_pair *run,
						   const struct reading *reading, size_t writer,
						   const struct slack *slack,
						   struct instance *again)
{
	bool ok = instance_set_up(again), moved = false;

	for (size_t i = 0; ok && i < again->schedule->op_count; i++)
		ok = instance_step(again, i) && (i != writer || add_errors(reading, again));
	if (!ok || !results_move(run, again, slack, &moved))
		return SCRATCH_FAILED;
	return moved ? SCRATCH_RELAID : SCRATCH_WRONG;
}

struct workspace {
	int64_t surplus[UINT8_MAX + 1]; /* of each value of a byte: head's count less base's */
	bool carries_state;             /* what is written depends on what it held at first */
};

static bool read_workspace(const struct reading *reading, const struct instance *again,
			   struct workspace *workspace)
{
	const struct buffer *buffer = buffer_of(reading, HEAD);
	size_t index = reading->buffers.sides[HEAD];
	bool alike = buffer->size == buffer_of(reading, BASE)->size, ok = true;
	unsigned char(*pieces)[PIECE_SIZE] = xreallocarray(NULL, 4, PIECE_SIZE);
	enum { AGAIN = SIDES, INITIAL };

	workspace->surplus[0] = !alike;
	for (uint64_t at = 0; ok && at < buffer->size; at += PIECE_SIZE) {
		size_t count = MIN_OF(buffer->size - at, PIECE_SIZE);

		ok = instance_read(reading->sides[HEAD], index, at, pieces[HEAD], count) &&
		     instance_read(again, index, at, pieces[AGAIN], count) &&
		     (!alike || instance_read(reading->sides[BASE], reading->buffers.sides[BASE],
					      at, pieces[BASE], count));
		seed_fill(&again->seeds[index], buffer->dtype, again->outliers, at, pieces[INITIAL],
			  count);
		for (size_t i = 0; ok && i < count; i++) {
			workspace->carries_state |= pieces[AGAIN][i] != pieces[HEAD][i] &&
						    pieces[AGAIN][i] != pieces[INITIAL][i];
			if (alike) {
				workspace->surplus[pieces[HEAD][i]]++;
				workspace->surplus[pieces[BASE][i]]--;
			}
		}
	}
	free(pieces);
	return ok;
}

/* Nothing can be changed in the middle of a launch, but what a workspace starts as is of no effect.
 */
static enum scratch_verdict judge_within_launch(struct run_pair *run, const struct reading *reading,
						const struct slack *slack, struct instance *again)
{
	struct seed *seeds = ARENA_COPY(&run->arena, again->seeds, again->schedule->buffer_count),
		    *own = &seeds[reading->buffers.sides[HEAD]];
	struct workspace workspace = { 0 };
	bool moved = false;

	*own = (struct seed){ .key = hash_mix(own->key, 1) };
	again->seeds = seeds;
	if (!instance_run(again) || !results_move(run, again, slack, &moved) ||
	    !read_workspace(reading, again, &workspace))
		return SCRATCH_FAILED;
	if (moved || workspace.carries_state)
		return SCRATCH_WRONG;
	for (size_t i = 0; i < COUNT_OF(workspace.surplus); i++)
		if (workspace.surplus[i])
			return SCRATCH_UNKNOWN;
	return SCRATCH_RELAID;
}

enum scratch_verdict scratch_judge(struct run_pair *run, struct buffer_pair buffers, size_t writer,
				   const struct slack *slack)
{
	struct reading reading = reading_of(run, buffers, slack);
	struct instance again = instance_like(&run->sides[HEAD]);
	bool within = run->plan.is_result[HEAD][buffers.sides[HEAD]];
	struct error error;

	again.coverage = NULL;
	enum scratch_verdict verdict =
		within ? judge_within_launch(run, &reading, slack, &again)
		       : judge_between_launches(run, &reading, writer, slack, &again);

	instance_release(&again);
	if (verdict != SCRATCH_FAILED || device_failure(run->device)->kind < FAILURE_FAULT)
		return verdict;
	/* Head faulted on the other values, so they matter. */
	for (int side = 0; side < SIDES; side++)
		instance_release(&run->sides[side]);
	if (!device_restart(run->device, &error) || !instance_run(&run->sides[BASE]) ||
	    !instance_run(&run->sides[HEAD]))
		return SCRATCH_FAILED;
	return within ? SCRATCH_WRONG : SCRATCH_RELAID;
}
