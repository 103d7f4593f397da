#include "compare/compare.h"

#include "base/text.h"
#include "compare/graph/dependencies.h"
#include "compare/pairs/inputs.h"
#include "compare/pairs/kernel_report.h"
#include "compare/pairs/kernel_verdicts.h"
#include "compare/pairs/profile.h"
#include "compare/pairs/resource_report.h"
#include "compare/pairs/rules.h"
#include "compare/pairs/schedule_report.h"
#include "compare/pairs/schedules.h"
#include "compare/pairs/sharding.h"
#include "compare/pairs/unchanged.h"
#include "compare/pairs/unstable.h"
#include "compare/run/launching.h"
#include "compare/run/reproducer.h"
#include "compare/run/timing.h"
#include "compare/run/unexecuted.h"
#include "compare/search/searches.h"
#include "compile/arguments.h"

/* A stage that could not do its job has set the comparison's error. */
#define TRY(stage)                                                                                 \
	do {                                                                                       \
		if (!(stage))                                                                      \
			return false;                                                              \
	} while (0)

/* All that the stages work on. Each is handed only its part. */
struct state {
	struct comparison *comparison;
	struct pairs pairs;
	struct builder *builder, *search_builder;
	struct pair_finder finder;
	struct launcher launcher;
};

static void note_circumstances(struct comparison *comparison)
{
	const struct capture *base = comparison->sides[BASE], *head = comparison->sides[HEAD];
	struct outcome *outcome = comparison->outcome;

	comparison->compilers_differ =
		base->compiler && head->compiler && !text_equal(base->compiler, head->compiler);
	if (comparison->compilers_differ)
		outcome_note(
			outcome, true,
			"The compiler changed: base was built by %s, and head by %s. Kernels are "
			"compared as each built them, where that was recorded.",
			base->compiler, head->compiler);
	if (capture_is_empty(base))
		outcome_note(outcome, true, "%s is empty, so everything on head is new.",
			     base->shown_as);
	else if (base->partial || base->exit_status || capture_missing_part(base))
		outcome_note(
			outcome, true,
			"%s is incomplete, so what it lacks shows as added and is not compared.",
			base->shown_as);
}

static bool check_arguments(struct comparison *comparison, const struct builder *builder)
{
	for (int side = HEAD; side >= BASE; side--)
		VEC_EACH (schedule, comparison->sides[side]->schedules)
			TRY(arguments_check(builder, schedule, &comparison->error));
	return true;
}

static void judge_schedule(struct comparison *comparison, const struct builder *builder,
			   struct schedule_pair *pair)
{
	enum launch_choice choice = comparison->settings->launch;
	enum kernel_change worst = KERNEL_IDENTICAL;
	bool has_other_masks = false;

	for (size_t i = 0; i < pair->pairing.sides[HEAD]->op_count; i++) {
		if (!pair->kernels[i])
			continue;
		worst = MAX_OF(worst, pair->kernels[i]->verdict.change);
		has_other_masks |= pair->kernels[i]->verdict.has_other_masks;
	}
	if (pair->pairing.sides[BASE] && !pair->rivals)
		pair->diff = schedule_diff(&pair->pairing, builder, &comparison->arena);
	pair->changed = pair->pairing.sides[BASE] && (pair->diff.message || worst == KERNEL_CODE);
	if (resources_report_unlaunchable(comparison, builder, pair))
		worst = KERNEL_BROKEN;
	/* A kernel that cannot be compiled or launched has been reported, and has no results to
	 * judge. */
	pair->to_launch = worst != KERNEL_BROKEN &&
			  (choice == LAUNCH_ALL || !pair->pairing.cases.nothing_to_judge) &&
			  (choice == LAUNCH_ALL ||
			   (choice == LAUNCH_CHANGED && (pair->changed || has_other_masks)));
	comparison->outcome->schedules.unlaunched += pair->changed && choice == LAUNCH_NONE;
	unstable_report(comparison, pair);
}

static bool check_budget(struct comparison *comparison)
{
	return !comparison->undone ||
	       error_set(
		       &comparison->error,
		       "--time-budget ran out with %zu thing%s left to judge, which the `unclear` "
		       "findings name. Raise it, or run less with --launch",
		       comparison->undone, text_plural(comparison->undone));
}

/* Compiles, compares and launches the pairs of schedules from that one on. */
static bool judge_pairs(struct state *state, size_t first_pair)
{
	struct comparison *comparison = state->comparison;
	struct pairs *pairs = &state->pairs;

	for (size_t i = first_pair; i < pairs->schedules.count; i++)
		if (pairs->schedules.items[i].pairing.sides[BASE])
			dependencies_want(&pairs->schedules.items[i].pairing, state->builder);
	for (size_t i = first_pair; i < pairs->schedules.count; i++)
		resources_want(&pairs->schedules.items[i], state->builder);
	TRY(kernels_build(comparison, pairs, state->builder));
	TRY(check_arguments(comparison, state->builder));
	kernels_judge(pairs, state->builder, &comparison->outcome->arena);
	for (size_t i = first_pair; i < pairs->schedules.count; i++)
		judge_schedule(comparison, state->builder, &pairs->schedules.items[i]);
	comparison->outcome->compared = true;
	return launching_run(&state->launcher, pairs, first_pair);
}

static void pair_stages(struct state *state)
{
	kernels_index(&state->finder);
	schedules_pair(&state->finder);
	kernels_pair_unscheduled(&state->finder);
	inputs_note_differing(state->comparison, &state->pairs);
	sharding_divide(state->comparison, &state->pairs);
}

/* The most telling work comes first, in case the time budget runs out. */
static bool judge_stages(struct state *state, bool has_schedules)
{
	size_t ordinary = state->pairs.schedules.count;

	TRY(launching_prepare(&state->launcher, has_schedules));
	TRY(judge_pairs(state, 0));
	TRY(searches_run(&state->launcher, &state->finder, state->search_builder));
	if (state->pairs.schedules.count > ordinary)
		TRY(judge_pairs(state, ordinary));
	TRY(timing_judge(&state->launcher, &state->pairs));
	return true;
}

/* What was found is reported even if judging did not end well. */
static bool report_stages(struct state *state, bool judged)
{
	struct comparison *comparison = state->comparison;

	if (comparison->outcome->compared) {
		unexecuted_find(comparison, &state->pairs, state->builder);
		kernels_report(comparison, &state->pairs, state->builder);
		resources_report(comparison, &state->pairs, state->builder);
		schedules_report(comparison, &state->pairs, state->builder);
		rules_drop_findings(comparison->settings, comparison->outcome);
	}
	TRY(judged);
	if (comparison->profiling)
		profile_report(comparison->outcome, &state->pairs, state->builder);
	if (comparison->settings->keep)
		TRY(reproducers_write(comparison, &state->pairs, state->builder));
	return check_budget(comparison);
}

static void start(struct state *state, struct comparison *comparison)
{
	const struct replay_settings *settings = &comparison->settings->replay;
	struct builder *builder = builder_new(settings, comparison->compilers_differ);

	*state = (struct state){
		.comparison = comparison,
		.builder = builder,
		.search_builder = builder_new_for_searches(settings),
		.finder = { .comparison = comparison, .pairs = &state->pairs, .builder = builder },
		.launcher = { .comparison = comparison, .builder = builder },
	};
}

static void release(struct state *state)
{
	struct builder *builders[] = { state->builder, state->search_builder };
	struct outcome *outcome = state->comparison->outcome;

	launching_close(&state->launcher);
	for (size_t i = 0; i < COUNT_OF(builders); i++) {
		outcome->kernels.compiled += builder_compile_count(builders[i]);
		if (!outcome->compiler)
			outcome->compiler =
				arena_strdup(&outcome->arena, builder_compiler(builders[i]));
		builder_free(builders[i]);
	}
	pair_finder_release(&state->finder);
	VEC_EACH (pair, state->pairs.kernels)
		VEC_RELEASE((*pair)->coverage.blocks);
	VEC_RELEASE(state->pairs.kernels);
	VEC_RELEASE(state->pairs.schedules);
	arena_release(&state->comparison->arena);
}

static bool run(struct comparison *comparison, struct error *error)
{
	struct capture views[SIDES];
	struct state state;

	rules_make_views(comparison->settings, comparison->sides, views, comparison->outcome);
	for (int side = 0; side < SIDES; side++)
		comparison->sides[side] = &views[side];
	bool has_schedules = views[HEAD].schedules.count;

	unstable_note_gaps(comparison);
	inputs_note_omitted(comparison);
	TRY(unchanged_exclude(comparison, views, error));
	start(&state, comparison);
	pair_stages(&state);
	bool judged = judge_stages(&state, has_schedules);
	bool ok = report_stages(&state, judged);

	*error = comparison->error;
	release(&state);
	rules_release_views(views);
	return ok;
}

bool compare_captures(const struct capture *base, const struct capture *head,
		      const struct compare_settings *settings, struct outcome *outcome,
		      struct error *error)
{
	struct comparison comparison = { .sides = { base, head },
					 .settings = settings,
					 .outcome = outcome };

	note_circumstances(&comparison);
	return run(&comparison, error);
}

bool profile_capture(const struct capture *capture, const struct compare_settings *settings,
		     struct outcome *outcome, struct error *error)
{
	struct compare_settings launching_all = *settings;
	struct capture nothing = { 0 };
	struct comparison comparison = { .sides = { &nothing, capture },
					 .settings = &launching_all,
					 .outcome = outcome,
					 .profiling = true };

	if (settings->launch != LAUNCH_NONE)
		launching_all.launch = LAUNCH_ALL;
	bool ok = run(&comparison, error);

	outcome->compared = false;
	return ok;
}
