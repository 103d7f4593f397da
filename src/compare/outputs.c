#include "compare/outputs.h"

#include <inttypes.h>

#include "base/text.h"
#include "compare/elements.h"
#include "replay/arguments.h"

enum { STRETCH_ELEMENTS = PIECE_SIZE / sizeof(uint64_t) };

struct reading {
	struct buffer_pair buffers;
	struct element_tally tally;
	uint64_t lengths[SIDES]; /* in elements */
};

static const struct buffer *buffer_of(const struct trial_run *run, struct buffer_pair pair,
				      enum side side)
{
	return &run->sides[side].schedule->buffers[pair.sides[side]];
}

static bool differs(const struct reading *reading)
{
	return reading->tally.differing || reading->lengths[BASE] != reading->lengths[HEAD];
}

static bool read_buffers(const struct trial_run *run, struct buffer_pair pair,
			 struct reading *reading)
{
	char *pieces = xreallocarray(NULL, SIDES + 1, PIECE_SIZE),
	     *initial = pieces + (size_t)SIDES * PIECE_SIZE;
	struct stretch stretch = { .elements = { pieces, pieces + PIECE_SIZE },
				   .initial = initial };
	size_t widths[SIDES];
	bool ok = true;

	*reading = (struct reading){ .buffers = pair };
	for (int side = 0; side < SIDES; side++) {
		stretch.dtypes[side] = buffer_of(run, pair, side)->dtype;
		widths[side] = dtypes[stretch.dtypes[side]].size;
		reading->lengths[side] = buffer_of(run, pair, side)->size / widths[side];
	}
	for (uint64_t at = 0; ok && at < MIN_OF(reading->lengths[BASE], reading->lengths[HEAD]);
	     at += stretch.count) {
		stretch.count = MIN_OF(MIN_OF(reading->lengths[BASE], reading->lengths[HEAD]) - at,
				       STRETCH_ELEMENTS);
		for (int side = 0; ok && side < SIDES; side++)
			ok = instance_read(&run->sides[side], pair.sides[side], at * widths[side],
					   pieces + (size_t)side * PIECE_SIZE,
					   stretch.count * widths[side]);
		seed_fill(&run->plan.seeds[BASE][pair.sides[BASE]], stretch.dtypes[BASE],
			  run->sides[BASE].outliers, at * widths[BASE], initial,
			  stretch.count * widths[BASE]);
		if (ok)
			elements_compare(&stretch, &run->settings->rtol, &run->settings->atol,
					 &reading->tally);
	}
	free(pieces);
	return ok;
}

static bool writes(const struct trial_run *run, const struct op *op, const struct reference *ref)
{
	return arguments_access(run->sides[HEAD].builder, op, ref) & ACCESS_WRITE;
}

/* Per buffer of head: the last op that may write it, or UNPAIRED. */
static size_t *last_writers(struct trial_run *run)
{
	const struct schedule *head = run->sides[HEAD].schedule;
	size_t *writers = ARENA_NEW(&run->arena, size_t, head->buffer_count);

	for (size_t i = 0; i < head->buffer_count; i++)
		writers[i] = UNPAIRED;
	for (size_t i = 0; i < head->op_count; i++)
		for (size_t r = 0; r < head->ops[i].ref_count; r++)
			if (writes(run, &head->ops[i], &head->ops[i].refs[r]))
				writers[head->ops[i].refs[r].buffer] = i;
	return writers;
}

/* Returns whether one of the op's buffers differs now. */
static bool check_step(const struct trial_run *run, const struct op *op, struct reading *reading)
{
	for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count; ref++) {
		struct buffer_pair pair = { { run->pair->pairing.buffers[HEAD][ref->buffer],
					      ref->buffer } };

		if (buffer_of(run, pair, BASE)->size == buffer_of(run, pair, HEAD)->size &&
		    read_buffers(run, pair, reading) && differs(reading))
			return true;
	}
	return false;
}

/* With the same graph on both sides, base can run in head's order. UNPAIRED if nothing shows. */
static size_t first_differing_op(struct trial_run *run, struct reading *found)
{
	const struct pairing *pairing = &run->pair->pairing;
	const struct schedule *head = pairing->sides[HEAD];
	struct reading reading;

	if (run->plan.by_name || run->pair->diff.reordered || !pairing_is_wired_alike(pairing))
		return UNPAIRED;
	if (head->op_count == 1)
		return 0;
	for (int side = 0; side < SIDES; side++) {
		instance_release(&run->sides[side]);
		if (!instance_set_up(&run->sides[side]))
			return UNPAIRED;
	}
	for (size_t i = 0; i < head->op_count; i++) {
		if (!instance_step(&run->sides[BASE], pairing->ops[HEAD][i]) ||
		    !instance_step(&run->sides[HEAD], i))
			break;
		if (check_step(run, &head->ops[i], &reading)) {
			*found = reading;
			return i;
		}
	}
	return UNPAIRED;
}

static void describe_reading(const struct trial_run *run, const struct reading *reading,
			     struct strbuf *out)
{
	const char *label = buffer_label(buffer_of(run, reading->buffers, HEAD));

	if (reading->lengths[BASE] != reading->lengths[HEAD]) {
		strbuf_printf(out, "'%s' has %" PRIu64 " elements, where base's has %" PRIu64,
			      label, reading->lengths[HEAD], reading->lengths[BASE]);
		return;
	}
	strbuf_printf(out, "element %" PRIu64 " of '%s' is ", reading->tally.first, label);
	dtype_format(buffer_of(run, reading->buffers, HEAD)->dtype, reading->tally.first_bits[HEAD],
		     out);
	strbuf_puts(out, ", where base has ");
	dtype_format(buffer_of(run, reading->buffers, BASE)->dtype, reading->tally.first_bits[BASE],
		     out);
	strbuf_printf(out, " (%" PRIu64 " of %" PRIu64 " differ)", reading->tally.differing,
		      reading->tally.compared);
}

static struct output_report report_difference(struct trial_run *run, struct reading reading,
					      size_t last_writer)
{
	size_t first = first_differing_op(run, &reading);
	struct output_report report = { OUTPUTS_DIFFER, NULL,
					first == UNPAIRED ? last_writer : first };
	struct strbuf message = STRBUF_INIT;

	if (report.op != UNPAIRED)
		strbuf_printf(&message, "%s launch %zu (%s), ",
			      first == UNPAIRED ? "after" : "first at", report.op + 1,
			      op_label(&run->sides[HEAD].schedule->ops[report.op]));
	describe_reading(run, &reading, &message);
	if (run->plan.inputs_by_order)
		strbuf_puts(&message, "; inputs without a name were matched by order of first use");
	report.message = strbuf_move_to(&message, &run->arena);
	return report;
}

/* NaNs elsewhere in a schedule do not weaken what is known of the launches that changed. */
static bool is_telling(const struct trial_run *run, const struct reading *reading, size_t writer)
{
	const struct kernel_pair *kernel = writer == UNPAIRED ? NULL : run->pair->kernels[writer];

	return buffer_of(run, reading->buffers, HEAD)->output || run->pair->diff.message ||
	       (kernel && kernel->verdict.change == KERNEL_CODE);
}

struct output_report outputs_compare(struct trial_run *run)
{
	struct output_report report = { OUTPUTS_PROVE_NOTHING,
					"no launch changed any buffer that is compared", UNPAIRED };
	const size_t *writers = last_writers(run);
	struct reading reading, earliest = { 0 };
	const char *all_nan = NULL;
	bool informative = false, telling_nan = false;

	for (size_t i = 0; i < run->plan.compared_count; i++) {
		if (!read_buffers(run, run->plan.compared[i], &reading))
			return (struct output_report){ OUTPUTS_UNREADABLE, NULL, UNPAIRED };
		size_t writer = writers[reading.buffers.sides[HEAD]];

		if (differs(&reading) &&
		    (!differs(&earliest) || writer < writers[earliest.buffers.sides[HEAD]]))
			earliest = reading;
		informative |= reading.tally.written > reading.tally.written_nan;
		if (reading.tally.written && reading.tally.written == reading.tally.written_nan &&
		    !telling_nan) {
			all_nan = buffer_label(buffer_of(run, reading.buffers, HEAD));
			telling_nan = is_telling(run, &reading, writer);
		}
	}
	if (differs(&earliest))
		return report_difference(run, earliest, writers[earliest.buffers.sides[HEAD]]);
	if (informative && !telling_nan)
		report.verdict = OUTPUTS_SAME;
	else if (all_nan)
		report.message = arena_printf(
			&run->arena, "all that was written to '%s' is NaN on both sides", all_nan);
	return report;
}
