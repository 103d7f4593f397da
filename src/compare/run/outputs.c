#include "compare/run/outputs.h"

#include <inttypes.h>
#include <math.h>

#include "compare/run/elements.h"
#include "compare/run/stored_types.h"
#include "compile/arguments.h"

enum { STRETCH_ELEMENTS = PIECE_SIZE / sizeof(uint64_t), SELF_CHECKS = 4, ROUNDING_CHECKS = 6 };
enum { WHOLE_READS = 4, SMALL_BUFFER = 256 << 10 };
/* A few runs show only part of a spread. One that is a large share of the values hides anything. */
#define SPREAD_MARGIN 4.0
#define TELLING_SLACK 0.25

struct reading {
	const struct instance *sides[SIDES];
	struct buffer_pair buffers;
	struct slack slack;
	bool is_update;
	enum dtype dtypes[SIDES]; /* that the elements are compared as */
	struct element_tally tally;
	uint64_t lengths[SIDES]; /* in elements */
};

static const struct buffer *buffer_of(const struct reading *reading, enum side side)
{
	return &reading->sides[side]->schedule->buffers[reading->buffers.sides[side]];
}

static bool differs(const struct reading *reading)
{
	return reading->tally.differing || reading->lengths[BASE] != reading->lengths[HEAD];
}

/* `slack` has an element for each buffer of base. */
static struct reading reading_of(const struct run_pair *run, struct buffer_pair buffers,
				 const struct slack *slack)
{
	struct reading reading = { .sides = { &run->sides[BASE], &run->sides[HEAD] },
				   .buffers = buffers,
				   .slack = slack[buffers.sides[BASE]],
				   .is_update = run->plan.is_input[BASE][buffers.sides[BASE]] };
	enum dtype stored[SIDES];

	for (int side = 0; side < SIDES; side++) {
		reading.dtypes[side] = buffer_of(&reading, side)->dtype;
		stored[side] =
			run->stored[side] ? run->stored[side][buffers.sides[side]] : DTYPE_BYTES;
	}
	if (buffer_of(&reading, BASE)->size == buffer_of(&reading, HEAD)->size)
		stored_types_apply(stored, buffer_of(&reading, BASE)->size, reading.dtypes);
	return reading;
}

/* How many elements from `at` on hold the same seeded values on both sides. */
static uint64_t untouched(const struct reading *reading, uint64_t at)
{
	const struct instance *base = reading->sides[BASE], *head = reading->sides[HEAD];
	const size_t *buffers = reading->buffers.sides;
	size_t width = dtypes[reading->dtypes[BASE]].size;
	bool alike = reading->dtypes[BASE] == reading->dtypes[HEAD] &&
		     buffer_of(reading, BASE)->dtype == buffer_of(reading, HEAD)->dtype &&
		     base->seeds[buffers[BASE]].key == head->seeds[buffers[HEAD]].key;
	uint64_t size = alike ? instance_untouched(base, buffers[BASE], at * width) : 0;
	uint64_t on_head = size ? instance_untouched(head, buffers[HEAD], at * width) : 0;

	return MIN_OF(size, on_head) / width;
}

static bool read_buffers(const struct compare_settings *settings, struct reading *reading)
{
	char *pieces = xreallocarray(NULL, SIDES + 1, PIECE_SIZE),
	     *initial = pieces + (size_t)SIDES * PIECE_SIZE;
	struct stretch stretch = { .elements = { pieces, pieces + PIECE_SIZE },
				   .initial = initial,
				   .is_update = reading->is_update,
				   .slack = reading->slack };
	const struct instance *base = reading->sides[BASE];
	size_t widths[SIDES];
	bool ok = true, is_quiet = false; /* neither side wrote the last stretch */

	for (int side = 0; side < SIDES; side++) {
		stretch.dtypes[side] = reading->dtypes[side];
		widths[side] = dtypes[stretch.dtypes[side]].size;
		reading->lengths[side] = buffer_of(reading, side)->size / widths[side];
	}
	uint64_t length = MIN_OF(reading->lengths[BASE], reading->lengths[HEAD]);

	for (uint64_t at = 0; ok && at < length; at += stretch.count) {
		stretch.count = is_quiet ? untouched(reading, at) : 0;
		reading->tally.compared += stretch.count;
		if (stretch.count)
			continue;
		stretch.count = MIN_OF(length - at, STRETCH_ELEMENTS);
		for (int side = 0; ok && side < SIDES; side++)
			ok = instance_read(reading->sides[side], reading->buffers.sides[side],
					   at * widths[side], pieces + (size_t)side * PIECE_SIZE,
					   stretch.count * widths[side]);
		seed_fill(&base->seeds[reading->buffers.sides[BASE]],
			  buffer_of(reading, BASE)->dtype, base->outliers, at * widths[BASE],
			  initial, stretch.count * widths[BASE]);
		if (ok)
			elements_compare(&stretch, &settings->rtol, &settings->atol,
					 &reading->tally);
		is_quiet = ok && widths[BASE] == widths[HEAD] &&
			   memcmp(initial, pieces, stretch.count * widths[BASE]) == 0 &&
			   memcmp(initial, pieces + PIECE_SIZE, stretch.count * widths[BASE]) == 0;
	}
	free(pieces);
	return ok;
}

/* Per buffer of head: the last op that may write it, or UNPAIRED. */
static size_t *last_writers(struct run_pair *run)
{
	const struct schedule *head = run->sides[HEAD].schedule;
	size_t *writers = ARENA_NEW(&run->arena, size_t, head->buffer_count);

	for (size_t i = 0; i < head->buffer_count; i++)
		writers[i] = UNPAIRED;
	for (size_t i = 0; i < head->op_count; i++)
		for (size_t r = 0; r < head->ops[i].ref_count; r++)
			if (arguments_access(run->builder, &head->ops[i], &head->ops[i].refs[r]) &
			    ACCESS_WRITE)
				writers[head->ops[i].refs[r].buffer] = i;
	return writers;
}

/* A search for the first launch that differs. */
struct replay {
	struct run_pair *run;
	const struct slack *slack;
	struct reading found; /* at first, the difference that the whole schedules showed */
	unsigned *reads;      /* per buffer of head; 0 until a change may have reached it */
	bool skipped;         /* so an earlier difference may have been missed */
};

static bool may_write(const struct run_pair *run, const struct op *op, size_t buffer)
{
	for (size_t r = 0; r < op->ref_count; r++)
		if (op->refs[r].buffer == buffer &&
		    arguments_access(run->builder, op, &op->refs[r]) & ACCESS_WRITE)
			return true;
	return false;
}

static bool change_reaches(const struct replay *replay, size_t index)
{
	const struct schedule_pair *pair = replay->run->pair;
	const struct op *op = &pair->pairing.sides[HEAD]->ops[index];
	bool reaches =
		pair->diff.message || !pair->changed ||
		(pair->kernels[index] && pair->kernels[index]->verdict.change == KERNEL_CODE);

	for (size_t r = 0; r < op->ref_count; r++)
		reaches |= replay->reads[op->refs[r].buffer] > 0;
	return reaches;
}

/* Whether the element that differed in the end has its last value on both sides. */
static bool has_settled(const struct reading *found)
{
	for (int side = 0; side < SIDES; side++) {
		size_t width = dtypes[found->dtypes[side]].size;
		uint64_t bits = 0;

		if (!instance_read(found->sides[side], found->buffers.sides[side],
				   found->tally.first * width, &bits, width) ||
		    bits != found->tally.first_bits[side])
			return false;
	}
	return true;
}

/* Reading a large buffer after each of many launches would be quadratic, so after a few reads only
 * the element that is known to differ is watched. */
static bool differs_after(struct replay *replay, size_t index, size_t buffer)
{
	struct run_pair *run = replay->run;
	const struct pairing *pairing = &run->pair->pairing;
	struct buffer_pair buffers = { { pairing->buffers[HEAD][buffer], buffer } };
	struct reading reading = reading_of(run, buffers, replay->slack);
	uint64_t size = buffer_of(&reading, HEAD)->size;

	if (!may_write(run, &pairing->sides[HEAD]->ops[index], buffer) &&
	    !may_write(run, &pairing->sides[BASE]->ops[pairing->ops[HEAD][index]],
		       buffers.sides[BASE]))
		return false;
	if (replay->reads[buffer]++ >= WHOLE_READS && size > SMALL_BUFFER &&
	    (buffer != replay->found.buffers.sides[HEAD] || !has_settled(&replay->found))) {
		replay->skipped = true;
		return false;
	}
	if (size != buffer_of(&reading, BASE)->size || !read_buffers(run->settings, &reading) ||
	    !differs(&reading))
		return false;
	replay->found = reading;
	return true;
}

/* With the same graph on both sides, base can run in head's order. UNPAIRED if nothing shows. */
static size_t first_differing_op(struct replay *replay)
{
	struct run_pair *run = replay->run;
	const struct pairing *pairing = &run->pair->pairing;
	const struct schedule *head = pairing->sides[HEAD];
	bool ok = true;

	if (run->plan.by_name || run->pair->diff.reordered || !pairing_is_wired_alike(pairing))
		return UNPAIRED;
	if (head->op_count == 1)
		return 0;
	for (int side = 0; side < SIDES; side++) {
		instance_release(&run->sides[side]);
		ok = ok && instance_set_up(&run->sides[side]);
	}
	for (size_t i = 0; ok && i < head->op_count; i++) {
		ok = instance_step(&run->sides[BASE], pairing->ops[HEAD][i]) &&
		     instance_step(&run->sides[HEAD], i);
		if (!ok || !change_reaches(replay, i))
			continue;
		for (size_t r = 0; r < head->ops[i].ref_count; r++)
			if (differs_after(replay, i, head->ops[i].refs[r].buffer))
				return i;
	}
	return UNPAIRED;
}

static void describe_reading(const struct reading *reading, struct strbuf *out)
{
	const char *label = buffer_label(buffer_of(reading, HEAD));

	if (reading->lengths[BASE] != reading->lengths[HEAD]) {
		strbuf_printf(out, "'%s' has %" PRIu64 " elements, where base's has %" PRIu64,
			      label, reading->lengths[HEAD], reading->lengths[BASE]);
		return;
	}
	strbuf_printf(out, "element %" PRIu64 " of '%s' is ", reading->tally.first, label);
	dtype_format(reading->dtypes[HEAD], reading->tally.first_bits[HEAD], out);
	strbuf_puts(out, ", where base has ");
	dtype_format(reading->dtypes[BASE], reading->tally.first_bits[BASE], out);
	strbuf_printf(out, " (%" PRIu64 " of %" PRIu64 " differ", reading->tally.differing,
		      reading->tally.compared);
	if (reading->slack.spread > 0)
		strbuf_printf(out, ", beyond the %.3g by which base differs from itself",
			      reading->slack.spread / SPREAD_MARGIN);
	strbuf_putc(out, ')');
}

static void report_difference(struct run_pair *run, struct reading reading, size_t last_writer,
			      const struct slack *slack)
{
	struct replay replay = {
		run, slack, reading,
		ARENA_NEW(&run->arena, unsigned, run->sides[HEAD].schedule->buffer_count), false
	};
	size_t first = first_differing_op(&replay);
	struct strbuf message = STRBUF_INIT;

	run->op = first == UNPAIRED ? last_writer : first;
	if (run->op != UNPAIRED)
		strbuf_printf(&message, "%s launch %zu (%s), ",
			      first == UNPAIRED || replay.skipped ? "after" : "first at",
			      run->op + 1, op_label(&run->sides[HEAD].schedule->ops[run->op]));
	describe_reading(&replay.found, &message);
	if (run->plan.inputs_by_order)
		strbuf_puts(&message, "; inputs without a name were matched by order of first use");
	run->end = RUN_PAIR_DIFFERS;
	run->message = strbuf_move_to(&message, &run->arena);
}

/* NaNs elsewhere in a schedule do not weaken what is known of the launches that changed. */
static bool is_telling(const struct run_pair *run, const struct reading *reading, size_t writer)
{
	const struct kernel_pair *kernel = writer == UNPAIRED ? NULL : run->pair->kernels[writer];

	return buffer_of(reading, HEAD)->output || run->pair->diff.message ||
	       (kernel && kernel->verdict.change == KERNEL_CODE);
}

struct survey {
	struct reading earliest; /* of those that differ, the one whose last writer comes first */
	bool informative;        /* something other than NaN was written */
	const char *all_nan, *swamped; /* buffers that prove nothing */
	bool telling_nan;
	bool swamped_by_rounding;
	struct closeness closeness;
};

static bool survey_buffers(struct run_pair *run, const size_t *writers, const struct slack *slack,
			   struct survey *survey)
{
	*survey = (struct survey){ 0 };
	for (size_t i = 0; i < run->plan.compared_count; i++) {
		struct reading reading = reading_of(run, run->plan.compared[i], slack);
		const struct element_tally *tally = &reading.tally;
		size_t writer = writers[reading.buffers.sides[HEAD]];
		const char *label = buffer_label(buffer_of(&reading, HEAD));

		if (!read_buffers(run->settings, &reading))
			return false;
		if (differs(&reading) && (!differs(&survey->earliest) ||
					  writer < writers[survey->earliest.buffers.sides[HEAD]]))
			survey->earliest = reading;
		survey->informative |= tally->written > tally->written_nan;
		if (tally->written && tally->written == tally->written_nan &&
		    !survey->telling_nan) {
			survey->all_nan = label;
			survey->telling_nan = is_telling(run, &reading, writer);
		}
		if ((reading.slack.spread + (tally->inexact ? reading.slack.rounding : 0)) *
				    (double)tally->written >
			    TELLING_SLACK * tally->written_magnitude &&
		    (reading.slack.spread > 0 ||
		     tally->widest > dtypes[reading.dtypes[BASE]].atol)) {
			survey->swamped = label;
			survey->swamped_by_rounding = reading.slack.rounding > reading.slack.spread;
		}
		if (tally->inexact &&
		    (!survey->closeness.inexact || tally->widest > survey->closeness.error))
			survey->closeness = (struct closeness){ true, tally->widest,
								tally->widest_base, label };
	}
	return true;
}

/* Runs base again, rounding at random if `dither` is not 0, and widens the slack to cover that. */
static bool compare_base_with_itself(struct run_pair *run, uint64_t dither, struct slack *slack)
{
	struct instance again = instance_like(&run->sides[BASE]);

	again.dither = dither;
	bool ok = instance_run(&again), whole = true;

	for (size_t i = 0; ok && i < again.schedule->op_count; i++)
		whole &= !again.costs[i].sampled;
	for (size_t i = 0; ok && whole && i < run->plan.compared_count; i++) {
		size_t buffer = run->plan.compared[i].sides[BASE];
		struct slack *own = &slack[buffer];
		enum dtype dtype = reading_of(run, run->plan.compared[i], slack).dtypes[BASE];
		struct reading reading = { .sides = { &run->sides[BASE], &again },
					   .buffers = { { buffer, buffer } },
					   .dtypes = { dtype, dtype } };

		ok = read_buffers(run->settings, &reading);
		own->rounding_is_measured |= dither != 0;
		if (dither)
			own->rounding = fmax(own->rounding, SPREAD_MARGIN * reading.tally.drift);
		else
			own->spread = fmax(own->spread, SPREAD_MARGIN * reading.tally.widest);
	}
	instance_release(&again);
	return ok;
}

/* Atomics make a GPU's results differ from run to run. Only base's spread counts: a spread that is
 * new on head is a change of results. */
static bool measure_spread(struct run_pair *run, struct slack *slack)
{
	bool ok = true;

	for (int check = 0; ok && check < SELF_CHECKS; check++)
		ok = compare_base_with_itself(run, 0, slack);
	return ok;
}

/* A failure takes both sides' results with it. */
static bool run_afresh(struct run_pair *run)
{
	struct error error;

	for (int side = 0; side < SIDES; side++)
		instance_release(&run->sides[side]);
	return device_restart(run->device, &error) && instance_run(&run->sides[BASE]) &&
	       instance_run(&run->sides[HEAD]);
}

/* Later launches may magnify a difference, so the earliest decides. */
static bool may_be_rounding(const struct survey *survey)
{
	const struct reading *earliest = &survey->earliest;

	return earliest->tally.differing && !earliest->tally.beyond_rounding;
}

/* Head need not repeat base's rounding errors, which another order of its sums would change. Only
 * base's count, so a head that is less accurate gains nothing. */
static bool allow_for_rounding(struct run_pair *run, const size_t *writers, struct slack *slack,
			       struct survey *survey)
{
	for (uint64_t seed = 1; seed <= ROUNDING_CHECKS && may_be_rounding(survey); seed++) {
		/* The rewritten kernels are not the user's, so their failure is no finding. */
		if (!compare_base_with_itself(run, seed, slack))
			return run_afresh(run);
		if (!survey_buffers(run, writers, slack, survey))
			return false;
	}
	return true;
}

/* Equal bits need no type, which spares most schedules the reading of their PTX. */
static bool correct_types(struct run_pair *run, const size_t *writers, const struct slack *slack,
			  struct survey *survey)
{
	bool corrected = false;

	for (int side = 0; side < SIDES; side++)
		run->stored[side] =
			stored_types(run->sides[side].schedule, run->builder, &run->arena);
	for (size_t i = 0; i < run->plan.compared_count; i++) {
		struct reading reading = reading_of(run, run->plan.compared[i], slack);

		for (int side = 0; side < SIDES; side++)
			corrected |= reading.dtypes[side] != buffer_of(&reading, side)->dtype;
	}
	return !corrected || survey_buffers(run, writers, slack, survey);
}

static const char *why_nothing_is_proved(struct run_pair *run, const struct survey *survey)
{
	if (survey->swamped)
		return arena_printf(&run->arena, "base's '%s' %s", survey->swamped,
				    survey->swamped_by_rounding
					    ? "depends too much on how its sums are rounded"
					    : "differs too much from one run to the next");
	if (survey->informative && !survey->telling_nan)
		return NULL;
	if (survey->all_nan)
		return arena_printf(&run->arena,
				    "all that was written to '%s' is NaN on both sides",
				    survey->all_nan);
	return "no launch changed any buffer that is compared";
}

void outputs_compare(struct run_pair *run)
{
	const size_t *writers = last_writers(run);
	struct slack *slack =
		ARENA_NEW(&run->arena, struct slack, run->sides[BASE].schedule->buffer_count);
	struct survey survey;
	bool ok = survey_buffers(run, writers, slack, &survey);

	if (ok && survey.closeness.inexact)
		ok = correct_types(run, writers, slack, &survey);
	if (ok && differs(&survey.earliest) && device_facts(run->device)->is_gpu)
		ok = measure_spread(run, slack) && survey_buffers(run, writers, slack, &survey);
	if (ok)
		ok = allow_for_rounding(run, writers, slack, &survey);
	run->closeness = survey.closeness;
	if (!ok) {
		const struct failure *failure = device_failure(run->device);

		run->end = failure->kind == FAILURE_UNDONE ? RUN_PAIR_UNDONE : RUN_PAIR_UNCLEAR;
		run->message = arena_printf(&run->arena, "they could not be checked: %s",
					    failure->message);
	} else if (differs(&survey.earliest)) {
		report_difference(run, survey.earliest,
				  writers[survey.earliest.buffers.sides[HEAD]], slack);
	} else {
		run->message = why_nothing_is_proved(run, &survey);
		run->end = run->message ? RUN_PAIR_UNCLEAR : RUN_PAIR_SAME;
	}
}
