#include "compare/run/outputs.h"

#include <inttypes.h>
#include <math.h>

#include "compare/run/scratch.h"
#include "compare/run/stored_types.h"
#include "compile/arguments.h"
#include "ptx/reverse.h"
#include "ptx/truncate.h"

enum { SELF_CHECKS = 4, ROUNDING_CHECKS = 6 };
enum { WHOLE_READS = 4, SMALL_BUFFER = 256 << 10, TELLING_VALUES = 16 };
enum { LEAST_TRUNCATED = 32, TRUNCATED_PER_STRAY = 16 };
/* A few runs show only part of a spread. One that is a large share of the values hides anything. */
#define SPREAD_MARGIN 4.0
#define TELLING_SLACK 0.25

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
	if (size != buffer_of(&reading, BASE)->size || !reading_take(run->settings, &reading) ||
	    !reading_differs(&reading))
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
	if (reading->is_truncated) {
		strbuf_printf(
			out,
			"the values of '%s' are truncated to %s, where base rounds them (%" PRIu64
			" of %" PRIu64 " are nearer to 0)",
			label, dtypes[reading->dtypes[HEAD]].name, reading->tally.smaller,
			reading->tally.compared);
		return;
	}
	if (!reading->tally.differing) {
		double bias = elements_bias(&reading->tally);

		strbuf_printf(
			out,
			"the values of '%s' are %.2g%% %s than base's on average, which rounding does not explain",
			label, 100 * fabs(bias), bias > 0 ? "larger" : "smaller");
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
	size_t first = reading.is_truncated ? UNPAIRED : first_differing_op(&replay);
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
	struct reading shrunk;   /* the first that may be truncated; or all zeros */
	bool informative;        /* something other than NaN was written */
	const char *all_nan, *swamped; /* buffers that prove nothing */
	const char *workspace;         /* one that differs, and may or may not be a result */
	bool telling_nan;
	bool varies; /* the results are more than a few bits */
	bool swamped_by_rounding;
	struct closeness closeness;
};

static bool may_be_truncated(const struct compare_settings *settings, const struct reading *reading)
{
	const struct element_tally *tally = &reading->tally;
	enum dtype dtype = reading->dtypes[BASE];

	return (dtype == DTYPE_F16 || dtype == DTYPE_BF16) && dtype == reading->dtypes[HEAD] &&
	       !settings->rtol.given[dtype] && !settings->atol.given[dtype] &&
	       tally->smaller >= LEAST_TRUNCATED &&
	       tally->inexact - tally->smaller <= tally->inexact / TRUNCATED_PER_STRAY;
}

static bool survey_buffers(struct run_pair *run, const size_t *writers, const struct slack *slack,
			   struct survey *survey)
{
	*survey = (struct survey){ 0 };
	for (size_t i = 0; i < run->plan.compared_count; i++) {
		struct reading reading = reading_of(run, run->plan.compared[i], slack);
		const struct element_tally *tally = &reading.tally;
		size_t writer = writers[reading.buffers.sides[HEAD]];
		const char *label = buffer_label(buffer_of(&reading, HEAD));

		if (!reading_take(run->settings, &reading))
			return false;
		if (reading_differs(&reading) &&
		    (!reading_differs(&survey->earliest) ||
		     writer < writers[survey->earliest.buffers.sides[HEAD]]))
			survey->earliest = reading;
		if (!survey->shrunk.tally.smaller && may_be_truncated(run->settings, &reading))
			survey->shrunk = reading;
		survey->informative |= tally->written > tally->written_nan;
		survey->varies |=
			tally->written_distinct >= TELLING_VALUES || tally->written_fraction;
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

/* Base's flips excuse head's only if some element is among both. Then the rerun differs from head
 * in fewer places than the two do from base. */
static bool allow_flips(struct run_pair *run, struct reading head, const struct reading *own,
			struct slack *slack)
{
	struct reading between = head;

	between.sides[BASE] = own->sides[HEAD];
	if (!reading_take(run->settings, &head) || !reading_take(run->settings, &between))
		return false;
	if (between.tally.inexact < head.tally.inexact + own->tally.inexact) {
		slack->flips = MAX_OF(slack->flips, (uint64_t)SPREAD_MARGIN * own->tally.inexact);
		slack->flip_size = fmax(slack->flip_size, SPREAD_MARGIN * own->tally.widest);
	}
	return true;
}

/* Runs base again, perhaps rewritten as an instance can be, and widens the slack to cover that. */
static bool compare_base_with_itself(struct run_pair *run, uint64_t dither, bool reversed,
				     struct slack *slack)
{
	struct instance again = instance_like(&run->sides[BASE]);

	again.dither = dither;
	again.rewrite = reversed ? ptx_reverse : NULL;
	bool ok = instance_run(&again), whole = true;

	for (size_t i = 0; ok && i < again.schedule->op_count; i++)
		whole &= !again.costs[i].sampled;
	for (size_t i = 0; ok && whole && i < run->plan.compared_count; i++) {
		size_t buffer = run->plan.compared[i].sides[BASE];
		struct slack *own = &slack[buffer];
		struct reading head = reading_of(run, run->plan.compared[i], slack);
		enum dtype dtype = head.dtypes[BASE];
		struct reading reading = { .sides = { &run->sides[BASE], &again },
					   .buffers = { { buffer, buffer } },
					   .dtypes = { dtype, dtype } };

		ok = reading_take(run->settings, &reading);
		own->rounding_is_measured |= dither != 0;
		if (dither) {
			own->rounding = fmax(own->rounding, SPREAD_MARGIN * reading.tally.drift);
			own->bias = fmax(own->bias,
					 SPREAD_MARGIN * fabs(elements_mean_error(&reading.tally)));
		} else {
			own->spread = fmax(own->spread, SPREAD_MARGIN * reading.tally.widest);
		}
		if (ok && dither && reading.tally.inexact && !reading_has_floats(&head))
			ok = allow_flips(run, head, &reading, own);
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
		ok = compare_base_with_itself(run, 0, false, slack);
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
static bool may_be_rounding(const struct run_pair *run, const struct survey *survey)
{
	const struct reading *earliest = &survey->earliest;

	if (!reading_has_floats(earliest))
		return earliest->tally.differing && reading_may_be_flips(run->settings, earliest);
	return (earliest->tally.differing || earliest->is_biased) &&
	       !earliest->tally.beyond_rounding;
}

/* Head need not repeat base's rounding errors, which another order of its sums would change. Only
 * base's count, so a head that is less accurate gains nothing. */
static bool allow_for_rounding(struct run_pair *run, const size_t *writers, struct slack *slack,
			       struct survey *survey)
{
	for (uint64_t seed = 1; seed <= ROUNDING_CHECKS && may_be_rounding(run, survey); seed++) {
		/* The rewritten kernels are not the user's, so their failure is no finding. */
		if (!compare_base_with_itself(run, seed, false, slack))
			return run_afresh(run);
		if (!survey_buffers(run, writers, slack, survey))
			return false;
	}
	return true;
}

static bool has_atomics(const struct run_pair *run)
{
	const struct schedule *base = run->sides[BASE].schedule;

	for (const struct op *op = base->ops; op < base->ops + base->op_count; op++)
		if (op->kernel &&
		    span_contains(builder_get(run->builder, op->kernel)->ptx, "atom."))
			return true;
	return false;
}

/* Atomics may hand out the places of a list, in an order that only the CPU device keeps fixed. */
static bool allow_for_order(struct run_pair *run, const size_t *writers, struct slack *slack,
			    struct survey *survey)
{
	const struct element_tally *tally = &survey->earliest.tally;

	if (!tally->differing || tally->surplus || device_facts(run->device)->is_gpu ||
	    !has_atomics(run))
		return true;
	if (!compare_base_with_itself(run, 0, true, slack))
		return run_afresh(run);
	return survey_buffers(run, writers, slack, survey);
}

static size_t count_roundings(const struct run_pair *run, enum side side)
{
	const struct schedule *schedule = run->sides[side].schedule;
	struct map seen = { 0 };
	size_t count = 0;

	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
		if (op->kernel &&
		    map_keep_first(&seen, digest_span(&op->kernel->identity), op) == op)
			count += ptx_count_roundings(builder_get(run->builder, op->kernel)->ptx);
	map_release(&seen);
	return count;
}

/* Rounding a common factor may shrink results as much as truncating them does. Truncating also
 * gives the very bits that base does when it is made to truncate. */
static bool look_for_truncation(struct run_pair *run, struct survey *survey)
{
	struct instance again = instance_like(&run->sides[BASE]);
	struct reading between = survey->shrunk;

	again.rewrite = ptx_truncate;
	between.sides[BASE] = &again;
	between.tally = (struct element_tally){ 0 };
	bool ok = instance_run(&again) && reading_take(run->settings, &between);

	instance_release(&again);
	if (!ok)
		return run_afresh(run);
	if (between.tally.inexact <= survey->shrunk.tally.inexact / TRUNCATED_PER_STRAY) {
		survey->earliest = survey->shrunk;
		survey->earliest.is_biased = survey->earliest.is_truncated = true;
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
	if (survey->workspace)
		return arena_printf(
			&run->arena,
			"the outputs agree, but '%s' differs, which is either a launch's workspace or a result that is not marked as an output",
			survey->workspace);
	if (survey->swamped)
		return arena_printf(&run->arena, "base's '%s' %s", survey->swamped,
				    survey->swamped_by_rounding
					    ? "depends too much on how its sums are rounded"
				    : device_facts(run->device)->is_gpu
					    ? "differs too much from one run to the next"
					    : "depends on the order in which its threads run");
	if (survey->informative && !survey->telling_nan)
		return NULL;
	if (survey->all_nan)
		return arena_printf(&run->arena,
				    "all that was written to '%s' is NaN on both sides",
				    survey->all_nan);
	return "no launch changed any buffer that is compared";
}

/* The buffers that differ and may be scratch, once they are taken off the plan's list. */
struct set_aside {
	VEC(struct buffer_pair) buffers;
};

static bool set_scratch_aside(struct run_pair *run, const size_t *writers,
			      const struct slack *slack, struct set_aside *aside)
{
	struct buffer_pair *rest =
		ARENA_NEW(&run->arena, struct buffer_pair, run->plan.compared_count);
	size_t count = 0;

	for (size_t i = 0; i < run->plan.compared_count; i++) {
		struct reading reading = reading_of(run, run->plan.compared[i], slack);

		if (scratch_may_be(run, reading.buffers, writers[reading.buffers.sides[HEAD]]) &&
		    !reading_take(run->settings, &reading))
			return false;
		if (reading_differs(&reading))
			ARENA_PUSH(&run->arena, aside->buffers, reading.buffers);
		else
			rest[count++] = reading.buffers;
	}
	run->plan.compared = rest;
	run->plan.compared_count = count;
	return true;
}

/* The worst verdict. One buffer stands for all that the same kernel wrote last. */
static enum scratch_verdict judge_scratch(struct run_pair *run, const size_t *writers,
					  const struct slack *slack, const struct set_aside *aside,
					  const char **culprit)
{
	const struct schedule *head = run->sides[HEAD].schedule;
	enum scratch_verdict worst = SCRATCH_RELAID;
	struct map first_ops = { 0 };

	VEC_EACH (buffers, aside->buffers) {
		size_t writer = writers[buffers->sides[HEAD]];
		const struct op *op = &head->ops[writer];

		if (worst >= SCRATCH_WRONG ||
		    (op->kernel &&
		     map_keep_first(&first_ops, digest_span(&op->kernel->identity), op) != op))
			continue;
		enum scratch_verdict verdict = scratch_judge(run, *buffers, writer, slack);

		*culprit = verdict > worst ? buffer_label(&head->buffers[buffers->sides[HEAD]])
					   : *culprit;
		worst = MAX_OF(worst, verdict);
	}
	map_release(&first_ops);
	return worst;
}

/* If only scratch differs, and the other buffers vouch for it, those are all that is compared. */
static bool excuse_scratch(struct run_pair *run, const size_t *writers, struct slack *slack,
			   struct survey *survey)
{
	struct input_plan whole = run->plan;
	struct set_aside aside = { 0 };
	struct survey rest;
	enum scratch_verdict verdict = SCRATCH_WRONG;

	if (!set_scratch_aside(run, writers, slack, &aside) ||
	    (aside.buffers.count && !(survey_buffers(run, writers, slack, &rest) &&
				      allow_for_rounding(run, writers, slack, &rest))))
		return false;
	if (aside.buffers.count && !reading_differs(&rest.earliest) &&
	    !why_nothing_is_proved(run, &rest))
		verdict = judge_scratch(run, writers, slack, &aside, &survey->workspace);
	if (verdict >= SCRATCH_WRONG) {
		run->plan = whole;
		return verdict != SCRATCH_FAILED;
	}
	rest.workspace = survey->workspace;
	*survey = rest;
	run->scratch = aside.buffers.items;
	run->scratch_count = aside.buffers.count;
	return true;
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
	if (ok && reading_differs(&survey.earliest) && device_facts(run->device)->is_gpu)
		ok = measure_spread(run, slack) && survey_buffers(run, writers, slack, &survey);
	if (ok)
		ok = allow_for_rounding(run, writers, slack, &survey);
	if (ok && reading_differs(&survey.earliest))
		ok = excuse_scratch(run, writers, slack, &survey);
	if (ok)
		ok = allow_for_order(run, writers, slack, &survey);
	if (ok && !reading_differs(&survey.earliest) && survey.shrunk.tally.smaller &&
	    count_roundings(run, HEAD) < count_roundings(run, BASE))
		ok = look_for_truncation(run, &survey);
	run->closeness = survey.closeness;
	run->results_vary = survey.varies;
	if (!ok) {
		const struct failure *failure = device_failure(run->device);

		run->end = failure->kind == FAILURE_UNDONE ? RUN_PAIR_UNDONE : RUN_PAIR_UNCLEAR;
		run->message = arena_printf(&run->arena, "they could not be checked: %s",
					    failure->message);
	} else if (reading_differs(&survey.earliest)) {
		report_difference(run, survey.earliest,
				  writers[survey.earliest.buffers.sides[HEAD]], slack);
	} else {
		run->message = why_nothing_is_proved(run, &survey);
		run->end = run->message ? RUN_PAIR_UNCLEAR : RUN_PAIR_SAME;
	}
}
