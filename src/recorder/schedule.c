/* A track's steps become buffers and operations.
 *
 * Names must outlast a changed fusion, so they come from what the host does: "in2@4096" is its
 * third write of 4096 bytes, "out0" its first read, and "held0@4096" the oldest allocation of that
 * size which the schedule reads but an earlier one filled.
 */
#include <inttypes.h>

#include "recorder/recording.h"

/* What the builder knows of a buffer. */
struct backing {
	struct memory *memory; /* NULL for one that only carries the host's data */
	size_t last_write;     /* the step's index + 1 */
	bool used, held, launched_with;
	bool settled; /* its dtype is a tensor's, or kernels disagree about it */
};

struct builder {
	struct recording *recording;
	struct arena *arena;
	struct schedule schedule;
	unsigned visit;
	VEC(struct buffer) buffers;
	VEC(struct backing) backings; /* one for each buffer */
	VEC(struct op) ops;
	struct map ordinals; /* a name's pattern -> how often it was given out */
	struct map loads;    /* a program -> the first of its modules to be launched */
	struct gaps *gaps;
	size_t outputs;
};

static size_t next_ordinal(struct builder *builder, const char *pattern)
{
	void **count = map_slot(&builder->ordinals, span_of(pattern));
	size_t ordinal = (uintptr_t)*count;

	*count = (void *)(uintptr_t)(ordinal + 1);
	return ordinal;
}

static const char *name_by_size(struct builder *builder, const char *role, uint64_t size)
{
	size_t ordinal =
		next_ordinal(builder, arena_printf(builder->arena, "%s@%" PRIu64, role, size));

	return arena_printf(builder->arena, "%s%zu@%" PRIu64, role, ordinal, size);
}

static size_t add_buffer(struct builder *builder, uint64_t size, struct memory *memory)
{
	const char *id = arena_printf(builder->arena, "b%zu", builder->buffers.count);
	enum dtype dtype = memory ? dtype_named(span_of(memory->dtype)) : DTYPE_COUNT;
	bool is_tensor = dtype != DTYPE_COUNT && size % dtypes[dtype].size == 0;

	VEC_PUSH(builder->buffers, (struct buffer){ .id = id,
						    .size = size,
						    .dtype = is_tensor ? dtype : DTYPE_BYTES });
	VEC_PUSH(builder->backings, (struct backing){ .memory = memory, .settled = is_tensor });
	return builder->buffers.count - 1;
}

static size_t buffer_of(struct builder *builder, struct memory *memory)
{
	size_t *mark = memory_mark(memory, builder->visit);

	if (!*mark)
		*mark = add_buffer(builder, memory->size, memory) + 1;
	return *mark - 1;
}

static void give_contents(struct buffer *buffer, struct span contents,
			  const struct omission *omitted)
{
	buffer->contents = contents;
	buffer->omitted = omitted;
	buffer->sample = omitted ? omitted->sample : (struct span){ 0 };
	buffer->checksum = omitted ? omitted->checksum : 0;
}

static struct reference refer(struct builder *builder, const struct use *use, enum access access)
{
	size_t index = buffer_of(builder, use->memory);
	struct backing *backing = &builder->backings.items[index];

	if (!backing->used && access & ACCESS_READ && !use->memory->module &&
	    (use->earlier.data || use->inherited)) {
		backing->held = true;
		if (use->earlier.size == use->memory->size || use->earlier_omitted)
			give_contents(&builder->buffers.items[index], use->earlier,
				      use->earlier_omitted);
	}
	backing->used = true;
	return (struct reference){ index,          use->offset, use->arg, (uint32_t)use->at,
				   ACCESS_UNKNOWN, use->map };
}

static struct op *add_op(struct builder *builder, struct op op, size_t ref_count)
{
	op.refs = ARENA_NEW(builder->arena, struct reference, ref_count);
	VEC_PUSH(builder->ops, op);
	return &builder->ops.items[builder->ops.count - 1];
}

static void add_copy(struct builder *builder, struct reference to, struct reference from,
		     uint64_t size)
{
	struct op *op =
		add_op(builder, (struct op){ .kind = OP_COPY, .size = size, .ref_count = 2 }, 2);

	op->refs[0] = (struct reference){ to.buffer, to.offset, .access = ACCESS_WRITE };
	op->refs[1] = (struct reference){ from.buffer, from.offset, .access = ACCESS_READ };
}

static bool covers_plain_memory(const struct step *step)
{
	return step->size == step->uses->memory->size && !step->uses->memory->module;
}

static void add_write(struct builder *builder, const struct step *step)
{
	size_t index = buffer_of(builder, step->uses->memory);
	bool is_first = !builder->backings.items[index].used;
	struct reference to = refer(builder, step->uses, ACCESS_WRITE);

	if (!is_first || !covers_plain_memory(step)) {
		index = add_buffer(builder, step->size, NULL);
		add_copy(builder, to, (struct reference){ .buffer = index }, step->size);
	}
	builder->buffers.items[index].name = name_by_size(builder, "in", step->size);
	give_contents(&builder->buffers.items[index], step->contents, step->omitted);
	builder->buffers.items[index].omitted = !step->contents.data;
	builder->recording->report->inputs_not_recorded += !step->contents.data;
}

static void add_read(struct builder *builder, const struct step *step, size_t position)
{
	struct reference from = refer(builder, step->uses, ACCESS_READ);
	const struct backing *backing = &builder->backings.items[from.buffer];
	size_t index = from.buffer;

	if (!covers_plain_memory(step) || backing->held || backing->last_write > position ||
	    builder->buffers.items[index].name) {
		index = add_buffer(builder, step->size, NULL);
		add_copy(builder, (struct reference){ .buffer = index }, from, step->size);
	}
	builder->buffers.items[index].name =
		arena_printf(builder->arena, "out%zu", builder->outputs++);
	builder->buffers.items[index].output = true;
}

static void add_fill(struct builder *builder, const struct step *step)
{
	struct reference to = refer(builder, step->uses, ACCESS_WRITE);
	struct op *op = add_op(
		builder,
		(struct op){ .kind = OP_FILL, .size = step->size, .ref_count = 1, .arg_count = 1 },
		1);
	size_t element = step->contents.size;

	to.access = ACCESS_WRITE;
	op->refs[0] = to;
	op->args = ARENA_NEW(builder->arena, struct arg, 1);
	*op->args = (struct arg){ ARG_SCALAR,
				  element == 1   ? DTYPE_U8
				  : element == 2 ? DTYPE_U16
						 : DTYPE_U32,
				  step->contents };
}

/* Integers are compared exactly anyway, but a tolerance must not be applied to the wrong bits. */
static void suggest_dtype(struct builder *builder, size_t index, enum dtype dtype)
{
	struct buffer *buffer = &builder->buffers.items[index];
	bool *settled = &builder->backings.items[index].settled;
	bool was_float = dtypes[buffer->dtype].class == CLASS_FLOAT,
	     is_float = dtypes[dtype].class == CLASS_FLOAT;

	if (*settled || dtype == DTYPE_BYTES || buffer->size % dtypes[dtype].size)
		return;
	*settled =
		buffer->dtype != DTYPE_BYTES && buffer->dtype != dtype && (was_float || is_float);
	buffer->dtype = *settled ? DTYPE_BYTES : buffer->dtype ? buffer->dtype : dtype;
}

/* What the host put into a module's globals before this schedule began, such as a table. */
static void restore_globals(struct builder *builder, const struct step *launch)
{
	VEC_EACH (global, launch->function->module->globals) {
		size_t *mark = memory_mark(*global, builder->visit);
		size_t first = 0, count = 0;

		if (*mark && builder->backings.items[*mark - 1].launched_with)
			continue;
		for (; count < (*global)->writes.count &&
		       (*global)->writes.items[count]->sequence < launch->sequence;
		     count++)
			first = (*global)->writes.items[count]->size == (*global)->size ? count
											: first;
		bool written_here = *mark && builder->backings.items[*mark - 1].used;

		for (size_t i = first; !written_here && i < count; i++)
			add_write(builder, (*global)->writes.items[i]);
	}
}

/* A program has variables of its own on each device that loads it, and a replay has one set. */
static void note_second_load(struct builder *builder, const struct function *function)
{
	const char *what = "a launch from a second copy of a module that has variables";
	const struct module *module = function->module;
	struct span program = { (const char *)&module->program, sizeof(void *) };
	const struct module *first = map_keep_first(&builder->loads, program, module);

	if (first == module || !(first->globals.count || module->globals.count ||
				 function->entry->signature.writes_globals))
		return;
	gaps_add(builder->arena, builder->gaps, what, 1);
	gaps_add(builder->arena, &builder->recording->report->gaps, what, 1);
}

static void add_pointer(struct builder *builder, struct op *op, const struct step *step,
			const struct use *use)
{
	struct slot slot = step_slot(step, use);

	op->refs[op->ref_count] = refer(builder, use, slot.access);
	suggest_dtype(builder, op->refs[op->ref_count++].buffer, slot.points_to);
	builder->schedule.indirect |= slot.access != slot.direct;
}

static void add_launch(struct builder *builder, const struct step *step)
{
	const struct entry_point *entry = step->function->entry;
	const struct module *module = step->function->module;
	const struct use *use = step->uses, *end = use + step->use_count;

	if (builder->recording->settings->has_several_devices)
		note_second_load(builder, step->function);
	restore_globals(builder, step);
	struct op *op = add_op(builder, step->shape, step->use_count + module->globals.count);

	op->kernel = &entry->kernel;
	op->varies = entry->search && !builder->schedule.search;
	if (op->varies && !builder->schedule.unstable)
		builder->schedule.unstable = arena_printf(
			builder->arena, "it launches what the search '%s' chose", entry->search);
	for (; use < end && use->arg != ARG_OF_MAP; use++)
		add_pointer(builder, op, step, use);
	VEC_EACH (global, module->globals) {
		size_t mark = *memory_mark(*global, builder->visit);

		if (!mark)
			continue;
		builder->backings.items[mark - 1].launched_with = true;
		builder->buffers.items[mark - 1].global = (*global)->name;
		op->refs[op->ref_count++] =
			(struct reference){ .buffer = mark - 1, .arg = ARG_OF_GLOBAL };
	}
	for (; use < end; use++)
		add_pointer(builder, op, step, use);
}

static void add_step(struct builder *builder, const struct step *step, size_t position)
{
	if (step->kind == EVENT_WRITE) {
		add_write(builder, step);
	} else if (step->kind == EVENT_READ) {
		add_read(builder, step, position);
	} else if (step->kind == EVENT_FILL) {
		add_fill(builder, step);
	} else if (step->kind == EVENT_COPY) {
		struct reference from = refer(builder, &step->uses[1], ACCESS_READ);

		add_copy(builder, refer(builder, &step->uses[0], ACCESS_WRITE), from, step->size);
	} else if (step->function->entry && step->arguments_known) {
		add_launch(builder, step);
	}
}

/* Makes a buffer for each allocation, and returns whether anything was launched. */
static bool survey(struct builder *builder, const struct steps *steps)
{
	bool launches = false;

	for (size_t i = 0; i < steps->count; i++) {
		const struct step *step = steps->items[i];

		launches |= step->kind == EVENT_LAUNCH;
		for (const struct use *use = step->uses; use < step->uses + step->use_count;
		     use++) {
			size_t index = buffer_of(builder, use->memory);

			if (step_access(step, use) & ACCESS_WRITE)
				builder->backings.items[index].last_write = i + 1;
		}
	}
	return launches;
}

/* Copies carry dtypes to the buffers that only the host touches, in either direction. */
static void spread_dtypes(struct builder *builder)
{
	for (size_t pass = 0; pass < 2 * builder->ops.count; pass++) {
		size_t count = builder->ops.count;
		const struct op *op =
			&builder->ops.items[pass < count ? pass : 2 * count - 1 - pass];

		for (size_t end = 0; op->kind == OP_COPY && end < 2; end++) {
			enum dtype known = builder->buffers.items[op->refs[end].buffer].dtype;
			const struct reference *other = &op->refs[1 - end];

			if (!builder->buffers.items[other->buffer].dtype &&
			    (op->refs[end].offset | other->offset) % dtypes[known].size == 0)
				suggest_dtype(builder, other->buffer, known);
		}
	}
}

struct held {
	uint64_t id;
	size_t buffer;
};

static int held_order(const void *left, const void *right)
{
	const struct held *a = left, *b = right;

	return a->id != b->id ? (a->id > b->id) - (a->id < b->id)
			      : (a->buffer > b->buffer) - (a->buffer < b->buffer);
}

static void name_held(struct builder *builder)
{
	VEC(struct held) held = { 0 };

	for (size_t i = 0; i < builder->buffers.count; i++)
		if (builder->backings.items[i].held)
			VEC_PUSH(held, (struct held){ builder->backings.items[i].memory->id, i });
	VEC_SORT(held, held_order);
	VEC_EACH (one, held) {
		struct buffer *buffer = &builder->buffers.items[one->buffer];

		buffer->name = name_by_size(builder, "held", buffer->size);
	}
	VEC_RELEASE(held);
}

void schedule_build(struct recording *recording, struct track *track)
{
	struct builder builder = { .recording = recording,
				   .arena = recording->arena,
				   .gaps = &track->gaps,
				   .visit = ++recording->visits };
	struct schedule *schedule = &builder.schedule;

	*schedule = (struct schedule){ .name = track->name,
				       .search = track->search,
				       .origin = track->origin,
				       .body = track->body,
				       .incomplete = track->incomplete };
	builder.buffers.items = xcalloc(builder.buffers.capacity = 1, sizeof(struct buffer));
	builder.backings.items = xcalloc(builder.backings.capacity = 1, sizeof(struct backing));
	if (survey(&builder, &track->steps)) {
		for (size_t i = 0; i < track->steps.count; i++)
			add_step(&builder, track->steps.items[i], i);
		spread_dtypes(&builder);
		name_held(&builder);
	}
	if (builder.ops.count || track->gaps.count) {
		VEC_SORT(track->gaps, strings_order);
		schedule->buffers =
			ARENA_COPY(builder.arena, builder.buffers.items, builder.buffers.count);
		schedule->buffer_count = builder.buffers.count;
		schedule->ops = ARENA_COPY(builder.arena, builder.ops.items, builder.ops.count);
		schedule->op_count = builder.ops.count;
		schedule->gaps = track->gaps.items;
		schedule->gap_count = track->gaps.count;
		VEC_PUSH(recording->capture->schedules, *schedule);
	}
	VEC_RELEASE(builder.buffers);
	VEC_RELEASE(builder.backings);
	VEC_RELEASE(builder.ops);
	map_release(&builder.ordinals);
	map_release(&builder.loads);
}
