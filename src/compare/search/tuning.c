#include "compare/search/tuning.h"

#include <math.h>

#include "compare/code/resource_check.h"
#include "compare/pairs/rules.h"
#include "compare/pairs/schedules.h"
#include "compare/run/run_pair.h"
#include "launch/stopwatch.h"

/* Ranking needs less certainty than a verdict does; the winners are timed again, in turns. */
#define RANKING_SHARE 0.25

struct tuner {
	struct tuning *tuning;
	struct comparison *comparison;
	const struct builder *builder;
	struct device *device;
	struct error *error;
	bool device_failed;
};

void tuning_check_builds(struct tuning *tuning, const struct builder *builder, struct arena *arena)
{
	for (int side = 0; side < SIDES; side++) {
		VEC_EACH (candidate, tuning->sides[side].candidates) {
			const struct schedule *schedule = candidate->schedule;

			for (size_t i = 0; candidate_survives(candidate) && i < schedule->op_count;
			     i++) {
				if (!schedule->ops[i].kernel)
					continue;
				struct kernel_verdict verdict = machine_code_judge_new(
					builder, schedule->ops[i].kernel, true, arena);

				if (verdict.change == KERNEL_ADDED) {
					verdict.message = launch_lacks_registers(
						builder_entry(builder, schedule->ops[i].kernel),
						&schedule->ops[i], arena);
					verdict.reason =
						verdict.message ? REASON_REGISTERS : REASON_NONE;
				}
				tuning->undone |= verdict.change == KERNEL_UNJUDGED;
				candidate->row.reason = verdict.reason;
				candidate->row.message = verdict.message;
			}
		}
	}
}

static void mark(struct tuner *tuner, struct candidate *candidate, enum reason reason,
		 const char *message)
{
	candidate->row.reason = reason;
	candidate->row.message = arena_strdup(&tuner->comparison->outcome->arena, message);
}

/* Runs a candidate, beside a reference if there is one. Release the attempt. */
static struct run_pair try_out(struct tuner *tuner, const struct candidate *reference,
			       const struct candidate *candidate)
{
	struct comparison *comparison = tuner->comparison;
	struct compare_settings *settings =
		ARENA_NEW(&comparison->arena, struct compare_settings, 1);
	struct schedule_pair *pair = ARENA_NEW(&comparison->arena, struct schedule_pair, 1);
	struct run_pair run = { .pair = pair,
				.settings = settings,
				.builder = tuner->builder,
				.device = tuner->device };

	*settings = rules_apply(comparison->settings, candidate->schedule, NULL);
	*pair = schedule_pair_of_rivals(reference ? reference->schedule : NULL, candidate->schedule,
					&comparison->arena);
	if (tuner->device_failed || !run_pair_launch(&run, tuner->error)) {
		tuner->device_failed = true;
		run.end = RUN_PAIR_UNDONE;
	}
	tuner->tuning->undone |= run.end == RUN_PAIR_UNDONE;
	return run;
}

static double count_score(const struct run_pair *run)
{
	uint64_t score = 0;

	for (size_t i = 0; i < run->pair->pairing.sides[HEAD]->op_count; i++) {
		const uint64_t *counts = run->costs[HEAD][i].counts;

		score += counts[CPU_COUNT_INSTRUCTIONS] + counts[CPU_COUNT_GLOBAL_SECTORS] +
			 counts[CPU_COUNT_BANK_CONFLICTS];
	}
	return (double)score;
}

static double time_score(struct tuner *tuner, struct candidate *candidate, struct run_pair *run)
{
	struct instance instance = instance_like(&run->sides[HEAD]);
	struct times times;

	if (stopwatch_measure(&instance, 1, run->settings->replay.timing_budget * RANKING_SHARE,
			      &run->arena, &times))
		return times.total.value;
	tuner->tuning->undone |= device_failure(tuner->device)->kind == FAILURE_UNDONE;
	mark(tuner, candidate, REASON_NONE, device_failure(tuner->device)->message);
	tuner->device_failed |= !device_restart(tuner->device, tuner->error);
	return NAN;
}

static void run_alone(struct tuner *tuner, struct candidate *candidate)
{
	struct run_pair run = try_out(tuner, NULL, candidate);

	if (run.end != RUN_PAIR_RAN)
		mark(tuner, candidate, run.reason, run.message);
	else if (device_facts(tuner->device)->is_gpu)
		candidate->row.score = time_score(tuner, candidate, &run);
	else
		candidate->row.score = count_score(&run);
	run_pair_release(&run);
}

static bool is_ranked(const struct candidate *candidate)
{
	return candidate_survives(candidate) && !isnan(candidate->row.score);
}

/* Finds an earlier candidate with the same results, or makes this one a leader. */
static void find_leader(struct tuner *tuner, struct tuning_side *side, struct candidate *candidate)
{
	for (struct candidate *leader = side->candidates.items; leader < candidate; leader++) {
		if (leader->leader != leader)
			continue;
		struct run_pair run = try_out(tuner, leader, candidate);
		enum run_pair_end end = run.end;

		if (end != RUN_PAIR_SAME && end != RUN_PAIR_DIFFERS)
			mark(tuner, candidate, run.reason, run.message);
		run_pair_release(&run);
		if (end == RUN_PAIR_DIFFERS)
			continue;
		candidate->leader = end == RUN_PAIR_SAME ? leader : NULL;
		leader->followers += end == RUN_PAIR_SAME;
		return;
	}
	candidate->leader = candidate;
	candidate->followers = 1;
}

static bool agree(struct tuner *tuner, const struct candidate *reference,
		  const struct candidate *candidate)
{
	struct run_pair run = try_out(tuner, reference, candidate);

	run_pair_release(&run);
	return run.end == RUN_PAIR_SAME;
}

/* The results of base's winner, where some candidate gives them; else those that most give. */
static const struct candidate *right_leader(struct tuner *tuner, struct tuning_side *side,
					    const struct candidate *known)
{
	const struct candidate *most = NULL;
	bool tied = false;

	VEC_EACH (leader, side->candidates) {
		if (leader->leader != leader)
			continue;
		if (known && agree(tuner, known, leader))
			return leader;
		tied = most && (leader->followers == most->followers ||
				(tied && leader->followers < most->followers));
		most = most && most->followers >= leader->followers ? most : leader;
	}
	if (tied)
		side->inconclusive = "its candidates disagree, and no result has a majority";
	return tied ? NULL : most;
}

static void strike_wrong(struct tuner *tuner, struct tuning_side *side,
			 const struct candidate *right)
{
	VEC_EACH (candidate, side->candidates) {
		if (!candidate->leader || candidate->leader == right)
			continue;
		struct run_pair run = try_out(tuner, right, candidate);

		mark(tuner, candidate, REASON_WRONG,
		     arena_printf(&run.arena,
				  "its results differ from those of %s (here \"base\")%s%s",
				  right->schedule->name, run.message ? ": " : "",
				  run.message ? run.message : ""));
		run_pair_release(&run);
	}
}

/* Base's winner keeps its place unless another is clearly better, so that noise changes nothing. */
static void pick_winner(struct tuning_side *side, struct candidate *holder, double margin)
{
	VEC_EACH (candidate, side->candidates)
		if (is_ranked(candidate) && candidate->leader &&
		    (!side->winner || candidate->row.score < side->winner->row.score))
			side->winner = candidate;
	if (side->winner && is_ranked(holder) && holder->leader &&
	    holder->row.score <= side->winner->row.score * (1 + margin))
		side->winner = holder;
}

static void run_side(struct tuner *tuner, struct tuning_side *side,
		     const struct candidate *base_winner)
{
	bool gpu = device_facts(tuner->device)->is_gpu;

	VEC_EACH (candidate, side->candidates) {
		if (candidate_survives(candidate))
			run_alone(tuner, candidate);
		if (is_ranked(candidate))
			find_leader(tuner, side, candidate);
	}
	const struct candidate *right = right_leader(tuner, side, base_winner);

	if (right)
		strike_wrong(tuner, side, right);
	pick_winner(side, base_winner ? base_winner->namesake : NULL,
		    gpu ? tuner->comparison->settings->bench.threshold / 100 : 0);
}

bool tuning_run(struct tuning *tuning, struct comparison *comparison, const struct builder *builder,
		struct device *device, struct error *error)
{
	struct tuner tuner = { tuning, comparison, builder, device, error, false };

	tuning->ranked_by = device_facts(device)->is_gpu ? RANKED_BY_TIME : RANKED_BY_COUNTS;
	run_side(&tuner, &tuning->sides[BASE], NULL);
	run_side(&tuner, &tuning->sides[HEAD], tuning->sides[BASE].winner);
	return !tuner.device_failed;
}
