#include "compare/run/hard_inputs.h"

#include <inttypes.h>
#include <math.h>

#include "compare/run/buffer_names.h"
#include "compare/run/index_ranges.h"
#include "compare/run/witness.h"

/* A few runs show only part of base's spread, so head's must be several times as wide. */
enum { CONTROLS = 4, MOST_CONTROLS = 16, MARGIN = FAR, CHANCE_COUNT = 4 };
enum { MOST_TURNS = 4 };

struct trier {
	struct hard_run hard;
	struct hard_results results;
	bool undithered; /* base's kernels did not run when they were rewritten to round at random
			  */
};

static bool is_elementwise(const struct trier *trier, const struct variation *input)
{
	VEC_EACH (buffer, trier->results.buffers)
		if (buffer->count >= input->count)
			return !trier->results.combines;
	return false;
}

static bool has_several_floats(const struct hard_plan *plan)
{
	VEC_EACH (input, plan->inputs)
		if (input->variation.place)
			return true;
	return false;
}

static bool suits(const struct hard_plan *plan, const struct round *round,
		  const struct variation *input)
{
	return input->role & round->roles &&
	       (round->family != FAMILY_CONSTANTS || input->constant_count) &&
	       (!(round->traits & ROUND_QUANTISED) || plan->comparisons.makes_integers) &&
	       (!(round->traits & ROUND_LOGITS) ||
		(plan->comparisons.exponentiates && plan->comparisons.takes_maxima)) &&
	       (!(round->traits & ROUND_ASCENDING) || input->ascending) &&
	       (!(round->traits & ROUND_SENTINELS) || variation_sentinel(input) < 0) &&
	       (!(round->traits & ROUND_SEVERAL) || has_several_floats(plan));
}

/* Returns whether the round has anything to vary. */
static bool choose_variations(struct trier *trier, const struct round *round, size_t turn)
{
	struct hard_run *hard = &trier->hard;
	bool any = false;

	for (size_t i = 0; i < hard->plan.inputs.count; i++) {
		struct variation *variation = &hard->variations[i];

		*variation = hard->plan.inputs.items[i].variation;
		if (suits(&hard->plan, round, variation) &&
		    (round->traits & ROUND_IN_TURN ? variation->place == turn : !turn) &&
		    (!(round->traits & ROUND_ALONE) || (!any && is_elementwise(trier, variation))))
			variation->round = round;
		any |= variation->round != NULL;
	}
	return any;
}

/* Runs base again, rounding at random and from inputs that are a few roundings off. */
static bool run_control(struct trier *trier, const struct round *round, uint64_t seed,
			struct deviation *deviation)
{
	struct hard_run *hard = &trier->hard;
	struct arena *arena = &hard->run->arena;
	struct variation *nudged = ARENA_COPY(arena, hard->variations, hard->plan.inputs.count);
	/* A change that only compares floats, as a sort does, has no rounding to be excused. */
	bool nudges = round->traits & ROUND_SMOOTH && hard->plan.comparisons.may_round;

	for (size_t i = 0; nudges && i < hard->plan.inputs.count; i++)
		nudged[i].nudge = seed;
	struct instance control = hard_plan_instance(
		&hard->plan, hard->run, BASE, nudged,
		ARENA_NEW(arena, struct seed, hard->sides[BASE].schedule->buffer_count));

	control.dither = trier->undithered ? 0 : seed;
	hard->allowance -= hard->cost;
	bool ok = instance_run(&control) && !instance_was_sampled(&control) &&
		  hard_results_compare(&trier->results, &hard->sides[BASE], &control, BASE,
				       round->traits, deviation);

	instance_release(&control);
	if (ok)
		return true;
	hard_run_recover(hard);
	if (trier->undithered || hard->gave_out)
		return false;
	trier->undithered = true;
	return hard_run_launch(hard) == HARD_RAN && run_control(trier, round, seed, deviation);
}

/* Whether head is further from base than rounding takes base from itself. A result that is a
 * choice, such as an argmax, flips by any amount, so there the number of flips decides. */
static bool is_beyond_rounding(struct trier *trier, const struct round *round,
			       const struct deviation *head, enum drop_cause *cause)
{
	const struct result_buffer *buffer = head->worst.buffer;
	struct deviation own;

	if (dtypes[buffer->dtypes[BASE]].class == CLASS_FLOAT && buffer->tolerance == 0)
		return true;
	/* A term that base loses to rounding seldom survives in a control, yet a step that keeps
	 * only a sign, as Adam's does, magnifies it and spreads it over a row. */
	bool may_be_rare = isfinite(head->worst.excess) && head->over < head->compared / MARGIN;

	for (uint64_t seed = 1; seed <= (may_be_rare ? MOST_CONTROLS : CONTROLS); seed++) {
		if ((seed > CONTROLS && !hard_run_affords(&trier->hard, MOST_CONTROLS)) ||
		    !run_control(trier, round, seed, &own))
			break;
		bool is_commoner = head->far_over > MARGIN * own.over + CHANCE_COUNT;

		if (!is_commoner && head->worst.excess <= MARGIN * own.worst.excess) {
			*cause = own.over > own.compared / 2 ? DROP_MEANINGLESS : DROP_NONE;
			return false;
		}
		if (!may_be_rare && head->far_over > CONTROLS * (MARGIN * own.over + CHANCE_COUNT))
			break;
	}
	return true;
}

static size_t changed_launch(const struct schedule_pair *pair)
{
	for (size_t i = 0; i < pair->pairing.sides[HEAD]->op_count; i++)
		if (pair->kernels[i] && pair->kernels[i]->verdict.change == KERNEL_CODE)
			return i;
	return UNPAIRED;
}

static void describe_difference(const struct run_pair *run, const struct difference *difference,
				const struct op *focus, struct strbuf *out)
{
	const struct result_buffer *buffer = difference->buffer;

	strbuf_puts(out, ", head gives ");
	dtype_format(buffer->dtypes[HEAD], difference->bits[HEAD], out);
	strbuf_puts(out, " where base gives ");
	dtype_format(buffer->dtypes[BASE], difference->bits[BASE], out);
	strbuf_puts(out, ", in ");
	buffer_name_add(run->sides[HEAD].schedule, buffer->sides[HEAD], focus, out);
	strbuf_printf(out, "[%" PRIu64 "]", difference->index);
}

/* Without a deviation, head failed. */
static void report(struct hard_run *hard, const struct round *round, struct deviation *deviation)
{
	struct run_pair *run = hard->run;
	struct strbuf message = STRBUF_INIT;

	hard->allowance = run->settings->edge_budget;
	if (deviation || hard->failure.kind != FAILURE_TIMEOUT)
		witness_shrink(hard, deviation ? &deviation->worst : NULL);
	run->op = deviation ? changed_launch(run->pair) : hard->failed_op;
	const struct op *focus =
		run->op == UNPAIRED ? NULL : &run->sides[HEAD].schedule->ops[run->op];

	strbuf_puts(&message, "for ");
	witness_describe(hard, focus, &message);
	if (deviation) {
		describe_difference(run, &deviation->worst, focus, &message);
		strbuf_printf(&message,
			      "; on the '%s' inputs, %" PRIu64 " of %" PRIu64 " results differ",
			      family_names[round->family], deviation->over, deviation->compared);
	} else {
		strbuf_printf(&message, ", head fails where base runs; on the '%s' inputs, ",
			      family_names[round->family]);
		if (focus)
			strbuf_printf(&message, "launch %zu (%s): ", run->op + 1, op_label(focus));
		strbuf_puts(&message, hard->failure.message);
		run->hard.failure = hard->failure.kind;
		run->source_line = hard->failure.source_line;
	}
	run->end = RUN_PAIR_EDGE;
	run->message = strbuf_move_to(&message, &run->arena);
	run->hard.family = round->family;
	for (int side = 0; side < SIDES; side++)
		run->hard.witness[side] = hard_plan_instance(&hard->plan, run, side,
							     hard->variations, hard->seeds[side])
						  .seeds;
}

/* A GPU lets base read past a buffer, and what lies there is not what head finds. */
static bool base_strays(struct hard_run *hard)
{
	return device_facts(hard->run->device)->is_gpu && hard_run_probe(hard) == HARD_BASE_FAILS &&
	       device_failure(hard->probe)->kind == FAILURE_FAULT;
}

static enum drop_cause try_round(struct trier *trier, const struct round *round)
{
	struct hard_run *hard = &trier->hard;
	enum hard_end end = hard_run_launch(hard);
	enum drop_cause cause = DROP_NONE;
	struct deviation deviation;

	if (end == HARD_RAN &&
	    !hard_results_compare(&trier->results, &hard->sides[BASE], &hard->sides[HEAD], HEAD,
				  round->traits, &deviation)) {
		hard_run_recover(hard);
		end = HARD_NOT_RUN;
	}
	if (end == HARD_NOT_RUN)
		return hard->failure.kind == FAILURE_UNDONE ? DROP_BUDGET : DROP_DEVICE;
	if (end == HARD_RAN && !deviation.over)
		return deviation.base_broke_down ||
				       !(deviation.informative || round->traits & ROUND_NAN)
			       ? DROP_MEANINGLESS
			       : DROP_NONE;
	if (end == HARD_RAN && !is_beyond_rounding(trier, round, &deviation, &cause))
		return cause;
	if (end == HARD_BASE_FAILS || base_strays(hard))
		return DROP_BASE_FAILS;
	report(hard, round, end == HARD_RAN ? &deviation : NULL);
	return DROP_NONE;
}

static void try_rounds(struct trier *trier)
{
	struct hard_run *hard = &trier->hard;
	struct run_pair *run = hard->run;
	enum drop_cause *dropped = run->hard.dropped;
	bool judged[FAMILY_COUNT] = { 0 };

	for (size_t i = 0; i < round_count * MOST_TURNS && run->end == RUN_PAIR_SAME; i++) {
		const struct round *round = &rounds[i / MOST_TURNS];
		enum family family = round->family;

		if (!choose_variations(trier, round, i % MOST_TURNS))
			continue;
		enum drop_cause cause = run->settings->skipped_families >> family & 1 ? DROP_SKIPPED
					: !hard_run_affords(hard, 1)                  ? DROP_BUDGET
								     : try_round(trier, round);

		judged[family] |= !cause;
		run->hard.tried |= !cause;
		if (cause && (!dropped[family] || cause < dropped[family]))
			dropped[family] = cause;
	}
	/* A family goes on past where base has a meaning, so one round with a meaning is enough. */
	for (enum family family = 0; family < FAMILY_COUNT; family++)
		if (judged[family] && dropped[family] == DROP_MEANINGLESS)
			dropped[family] = DROP_NONE;
}

static void drop(struct run_pair *run, enum family family, enum drop_cause cause)
{
	run->hard.dropped[family] =
		run->settings->skipped_families >> family & 1 ? DROP_SKIPPED : cause;
}

static bool varies_integers(const struct compare_settings *settings)
{
	for (const struct round *round = rounds; round < rounds + round_count; round++)
		if (round->roles & ROLE_INTEGERS &&
		    !(settings->skipped_families >> round->family & 1))
			return true;
	return false;
}

bool hard_inputs_try(struct run_pair *run, struct error *error)
{
	struct trier trier = { .hard = { .run = run, .error = error } };
	struct hard_run *hard = &trier.hard;

	hard_run_start(hard);
	enum drop_cause cause = hard->plan.unlike                                ? DROP_UNLIKE
				: hard->plan.untyped && !hard->plan.inputs.count ? DROP_UNTYPED
										 : DROP_NONE;

	if (!cause && hard->plan.inputs.count && hard_run_affords(hard, 1) &&
	    !hard_results_find(run, hard->plan.comparisons.combines, &trier.results))
		cause = DROP_DEVICE;
	for (int side = 0; side < SIDES; side++)
		instance_release(&run->sides[side]);
	for (enum family family = FAMILY_NONE + 1; cause && family < FAMILY_COUNT; family++)
		drop(run, family, cause);
	if (!cause && varies_integers(run->settings) && hard_run_affords(hard, 1) &&
	    !index_ranges_find(hard)) {
		drop(run, FAMILY_INTEGERS, DROP_UNTYPED);
		drop(run, FAMILY_INDEXES, DROP_UNTYPED);
	}
	if (!cause && hard->plan.untyped)
		drop(run, FAMILY_INTEGERS, DROP_UNTYPED);
	if (!cause)
		try_rounds(&trier);
	for (enum family family = FAMILY_NONE + 1; hard->plan.relaid && family < FAMILY_COUNT;
	     family++)
		if (!run->hard.dropped[family])
			drop(run, family, DROP_UNLIKE);
	hard_run_release(hard);
	return !hard->gave_out;
}
