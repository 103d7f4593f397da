/* inputs.c - names the inputs whose effect on results a comparison cannot show.
 *
 * They are notes and not findings, since a test with unseeded random data has other inputs in every
 * run, and a capture cannot tell those from a table that was edited.
 */
#include "compare/pairs/inputs.h"

#include "base/sample.h"
#include "base/text.h"
#include "compare/pairs/pairs.h"

enum { MOST_NAMED = 8 };

struct input {
	const struct schedule *schedule;
	const struct buffer *buffer;
	const char *variable; /* that it is, or is copied into; or NULL */
	size_t place;         /* in the list as it was found */
};

struct inputs {
	struct input *items;
	size_t count, capacity;
};

/* Per buffer. */
static const char **variables_of(const struct schedule *schedule, struct arena *arena)
{
	const char **variables = ARENA_NEW(arena, const char *, schedule->buffer_count);

	for (size_t i = 0; i < schedule->buffer_count; i++)
		variables[i] = schedule->buffers[i].global;
	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
		if (op->kind == OP_COPY && !variables[op->refs[1].buffer])
			variables[op->refs[1].buffer] =
				schedule->buffers[op->refs[0].buffer].global;
	return variables;
}

/* Random test data is mostly large arrays of floats, so other inputs are named before it. */
static int telling_order(const void *left, const void *right)
{
	const struct input *a = left, *b = right;
	int floats = (dtypes[a->buffer->dtype].class == CLASS_FLOAT) -
		     (dtypes[b->buffer->dtype].class == CLASS_FLOAT);

	if (!a->variable != !b->variable)
		return a->variable ? -1 : 1;
	if (floats)
		return floats;
	if (a->buffer->size != b->buffer->size)
		return a->buffer->size < b->buffer->size ? -1 : 1;
	return (a->place > b->place) - (a->place < b->place);
}

static void note(struct outcome *outcome, struct inputs *inputs, const char *what,
		 const char *consequence)
{
	struct strbuf names = STRBUF_INIT;

	if (!inputs->count)
		return;
	VEC_SORT(*inputs, telling_order);
	for (size_t i = 0; i < MIN_OF(inputs->count, MOST_NAMED); i++) {
		const struct input *input = &inputs->items[i];

		strbuf_separate(&names, ", ");
		strbuf_printf(&names, "%s'%s' in %s", input->variable ? "the variable " : "",
			      input->variable ? input->variable : buffer_label(input->buffer),
			      input->schedule->name);
	}
	if (inputs->count > MOST_NAMED)
		strbuf_printf(&names, ", and %zu more", inputs->count - MOST_NAMED);
	outcome_note(outcome, false, "%zu input%s %s: %s. %s", inputs->count,
		     inputs->count == 1 ? " was" : "s were", what, names.data, consequence);
	outcome->notes.items[outcome->notes.count - 1].about_inputs = true;
	strbuf_release(&names);
	VEC_RELEASE(*inputs);
}

/* *variables starts as NULL for each schedule, and is filled in when first needed. */
static void add(struct inputs *inputs, const struct schedule *schedule, size_t buffer,
		const char ***variables, struct arena *arena)
{
	struct input input = { schedule, &schedule->buffers[buffer], .place = inputs->count };

	if (!*variables)
		*variables = variables_of(schedule, arena);
	input.variable = (*variables)[buffer];
	VEC_PUSH(*inputs, input);
}

/* A table of device pointers leaves a gap and no checksum, however small it is. */
static bool is_left_by_gap(const struct schedule *schedule, const struct buffer *buffer)
{
	return !buffer->checksum && schedule_blocking_gap(schedule);
}

void inputs_note_omitted(struct comparison *comparison)
{
	struct inputs omitted = { 0 }, in_gaps = { 0 };

	VEC_EACH (schedule, comparison->sides[HEAD]->schedules) {
		const char **variables = NULL;

		for (size_t i = 0; i < schedule->buffer_count; i++)
			if (schedule->buffers[i].omitted)
				add(is_left_by_gap(schedule, &schedule->buffers[i]) ? &in_gaps
										    : &omitted,
				    schedule, i, &variables, &comparison->arena);
	}
	note(comparison->outcome, &omitted, "too large to record",
	     "A replay uses stand-in values. To use the real ones, capture with a higher --max-input "
	     "or --max-contents.");
	note(comparison->outcome, &in_gaps, "not recorded",
	     "Such a schedule did something that cannot be replayed, such as uploading device pointers.");
}

static uint64_t checksum_of(const struct buffer *buffer)
{
	return buffer->contents.data ? sample_checksum(buffer->contents) : buffer->checksum;
}

bool inputs_are_known_to_differ(const struct buffer *base, const struct buffer *head)
{
	if (base->contents.data && head->contents.data)
		return !span_equal(base->contents, head->contents);
	uint64_t before = checksum_of(base), after = checksum_of(head);

	if (before && after)
		return before != after;
	/* A sample that was taken with a checksum has other rows than one taken without. */
	return !before && !after && base->sample.data && head->sample.data &&
	       !span_equal(base->sample, head->sample);
}

void inputs_note_differing(struct comparison *comparison, const struct pairs *pairs)
{
	struct inputs differing = { 0 }, one_sided = { 0 };

	VEC_EACH (pair, pairs->schedules) {
		const struct schedule *base = pair->pairing.sides[BASE],
				      *head = pair->pairing.sides[HEAD];
		const char **variables = NULL;

		for (size_t i = 0; base && i < head->buffer_count; i++) {
			if (pair->pairing.buffers[HEAD][i] == UNPAIRED)
				continue;
			const struct buffer *before =
						    &base->buffers[pair->pairing.buffers[HEAD][i]],
					    *after = &head->buffers[i];

			if (before->size != after->size) /* which is a finding */
				continue;
			if (inputs_are_known_to_differ(before, after))
				add(&differing, head, i, &variables, &comparison->arena);
			else if (!after->omitted &&
				 (before->omitted ||
				  !before->contents.data != !after->contents.data))
				add(&one_sided, head, i, &variables, &comparison->arena);
		}
	}
	note(comparison->outcome, &differing, "not the same on base and head",
	     "Both sides are replayed from base's values, so what that does to results is not judged, unless the summary names the upload. "
	     "Unseeded random data differs in every run.");
	note(comparison->outcome, &one_sided, "not recorded on both sides",
	     "Whether the values changed is not known.");
}

bool inputs_are_rearranged(const struct buffer *base, const struct buffer *head)
{
	int64_t surplus[UINT8_MAX + 1] = { 0 };

	for (size_t i = 0; i < base->contents.size; i++)
		surplus[(unsigned char)base->contents.data[i]]--;
	for (size_t i = 0; i < head->contents.size; i++)
		surplus[(unsigned char)head->contents.data[i]]++;
	for (size_t i = 1; i < COUNT_OF(surplus); i++)
		if (surplus[i])
			return false;
	return true;
}
