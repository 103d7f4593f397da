#include "compare/graph/lineage.h"

#include "base/text.h"
#include "compare/graph/wiring.h"

#define DIGITS "0123456789"

enum host_role buffer_host_role(const struct buffer *buffer)
{
	static const char *const prefixes[] = {
		[HOST_UPLOADED] = "in", [HOST_HELD] = "held", [HOST_RESULT] = "out"
	};

	for (enum host_role role = HOST_UPLOADED; buffer->name && role <= HOST_RESULT; role++) {
		if (!text_starts(buffer->name, prefixes[role]))
			continue;
		const char *number = buffer->name + strlen(prefixes[role]);
		const char *end = number + strspn(number, DIGITS);

		if (end > number && (role == HOST_RESULT ? !*end && buffer->output : *end == '@'))
			return role;
	}
	return HOST_NONE;
}

bool buffer_is_host_input(const struct buffer *buffer)
{
	enum host_role role = buffer_host_role(buffer);

	return role == HOST_UPLOADED || role == HOST_HELD;
}

unsigned long buffer_host_ordinal(const struct buffer *buffer)
{
	return strtoul(buffer->name + strcspn(buffer->name, DIGITS), NULL, 10);
}

struct tracer {
	const struct schedule *schedule;
	struct arena *arena;
	struct value **values;
	bool *read_back; /* per buffer: the host or a copy reads it */
};

/* Sets are joined by OR, so that an input counts once however often it is used. */
static uint64_t set_of(uint64_t hash)
{
	return 1ULL << (hash & 63) | 1ULL << (hash >> 6 & 63) | 1ULL << (hash >> 12 & 63);
}

static struct value *first_value(const struct tracer *tracer, size_t index)
{
	const struct buffer *buffer = &tracer->schedule->buffers[index];
	struct value *value = ARENA_NEW(tracer->arena, struct value, 1);
	uint64_t size = hash_mix(1, buffer->size);

	*value = (struct value){ index, .code = size, .code_fresh = size, .shapes = size };
	if (buffer_is_host_input(buffer)) {
		value->data = hash_mix(size, hash_span(buffer->contents));
		value->input_sizes = set_of(size);
		value->input_contents = set_of(value->data);
	}
	return value;
}

static bool is_blank(const struct value *value)
{
	return !value->source_count && !value->input_sizes;
}

/* What all that the op writes has in common. */
static struct value combine(const struct tracer *tracer, const struct op *op)
{
	uint64_t shape = op_shape(op), code = hash_mix(shape, op_source_key(op));
	struct value made = { .kernel = op->kernel,
			      .sources = ARENA_NEW(tracer->arena, struct value *, op->ref_count),
			      .code = code,
			      .code_fresh = code,
			      .shapes = shape };

	for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count; ref++) {
		struct value *source = tracer->values[ref->buffer];

		if (!op->kernel && ref == op->refs && op->ref_count > 1 &&
		    op->size == tracer->schedule->buffers[ref->buffer].size)
			continue;
		made.sources[made.source_count++] = source;
		made.kernel = made.kernel ? made.kernel : source->kernel;
		made.code = hash_mix(made.code, source->code);
		made.code_fresh = hash_mix(made.code_fresh, source->code_fresh);
		made.shapes = hash_mix(made.shapes, source->shapes);
		made.data = hash_mix(made.data, source->data);
		made.updates = MAX_OF(made.updates, source->updates);
		made.input_sizes |= source->input_sizes;
		made.input_contents |= source->input_contents;
	}
	return made;
}

/* A launch is taken to write the likeliest of its buffers. */
enum likelihood { NOT_WRITTEN, ANY_BUFFER, READ_BACK, BLANK };

static enum likelihood likelihood_of(const struct tracer *tracer, const struct reference *ref)
{
	if (ref->access)
		return ref->access & ACCESS_WRITE ? BLANK : NOT_WRITTEN;
	if (is_blank(tracer->values[ref->buffer]))
		return BLANK;
	return tracer->read_back[ref->buffer] ? READ_BACK : ANY_BUFFER;
}

static void trace_op(struct tracer *tracer, const struct op *op)
{
	struct value made = combine(tracer, op);
	enum likelihood best = ANY_BUFFER;

	for (size_t i = 0; i < op->ref_count; i++)
		best = MAX_OF(best, likelihood_of(tracer, &op->refs[i]));
	for (size_t i = 0; i < op->ref_count; i++) {
		struct value **slot = &tracer->values[op->refs[i].buffer];

		if (likelihood_of(tracer, &op->refs[i]) != best)
			continue;
		struct value *value = ARENA_COPY(tracer->arena, &made, 1);
		bool in_place = op->kernel && !is_blank(*slot);

		value->buffer = op->refs[i].buffer;
		value->code = hash_mix(made.code, i);
		value->code_fresh = in_place ? (*slot)->code_fresh : hash_mix(made.code_fresh, i);
		value->updates += in_place;
		*slot = value;
	}
}

struct value **lineage_trace(const struct schedule *schedule, struct arena *arena)
{
	struct tracer tracer = { schedule, arena,
				 ARENA_NEW(arena, struct value *, schedule->buffer_count),
				 ARENA_NEW(arena, bool, schedule->buffer_count) };

	for (size_t i = 0; i < schedule->buffer_count; i++) {
		tracer.values[i] = first_value(&tracer, i);
		tracer.read_back[i] = schedule->buffers[i].output;
	}
	for (size_t i = 0; i < schedule->op_count; i++)
		if (schedule->ops[i].kind == OP_COPY)
			tracer.read_back[schedule->ops[i].refs[1].buffer] = true;
	for (size_t i = 0; i < schedule->op_count; i++)
		trace_op(&tracer, &schedule->ops[i]);
	return tracer.values;
}
