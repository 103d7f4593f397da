#include "compare/compare.h"

#include "base/text.h"
#include "compare/graph/dependencies.h"
#include "compare/pairs/comparison.h"
#include "compare/pairs/inputs.h"
#include "compare/pairs/rules.h"
#include "compare/pairs/unchanged.h"
#include "compile/arguments.h"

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

static bool compile_changes(struct comparison *comparison, size_t first_pair)
{
	for (size_t i = first_pair; i < comparison->schedules.count; i++)
		if (comparison->schedules.items[i].pairing.sides[BASE])
			dependencies_want(&comparison->schedules.items[i].pairing,
					  comparison->builder);
	if (!kernels_build(comparison))
		return false;
	for (int side = HEAD; side >= BASE; side--)
		VEC_EACH (schedule, comparison->sides[side]->schedules)
			if (!arguments_check(comparison->builder, schedule, &comparison->error))
				return false;
	return true;
}

static void judge_schedule(struct comparison *comparison, struct schedule_pair *pair)
{
	enum launch_choice choice = comparison->settings->launch;
	enum kernel_change worst = KERNEL_IDENTICAL;

	for (size_t i = 0; i < pair->pairing.sides[HEAD]->op_count; i++)
		if (pair->kernels[i])
			worst = MAX_OF(worst, pair->kernels[i]->verdict.change);
	if (pair->pairing.sides[BASE] && !pair->rivals)
		pair->diff = schedule_diff(&pair->pairing, comparison->builder, &comparison->arena);
	pair->changed = pair->pairing.sides[BASE] && (pair->diff.message || worst == KERNEL_CODE);
	/* A kernel that does not compile has been reported, and has no results to judge. */
	pair->to_launch = worst != KERNEL_BROKEN &&
			  (choice == LAUNCH_ALL || !pair->pairing.cases.nothing_to_judge) &&
			  (choice == LAUNCH_ALL || (choice == LAUNCH_CHANGED && pair->changed));
	comparison->outcome->schedules.unlaunched += pair->changed && choice == LAUNCH_NONE;
	unstable_report(comparison, pair);
}

/* Compiles, compares and launches the pairs of schedules from that one on. */
static bool judge_pairs(struct comparison *comparison, size_t first_pair)
{
	if (!compile_changes(comparison, first_pair))
		return false;
	kernels_judge(comparison);
	for (size_t i = first_pair; i < comparison->schedules.count; i++)
		judge_schedule(comparison, &comparison->schedules.items[i]);
	comparison->outcome->compared = true;
	return launching_run(comparison, first_pair);
}

/* The most telling work comes first, in case the time budget runs out. */
static bool judge_all(struct comparison *comparison)
{
	size_t ordinary = comparison->schedules.count;

	return launching_prepare(comparison) && judge_pairs(comparison, 0) &&
	       searches_run(comparison) &&
	       (ordinary == comparison->schedules.count || judge_pairs(comparison, ordinary)) &&
	       timing_judge(comparison);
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

static void release(struct comparison *comparison)
{
	struct builder *builders[] = { comparison->builder, comparison->search_builder };
	struct outcome *outcome = comparison->outcome;

	launching_close(comparison);
	for (size_t i = 0; i < COUNT_OF(builders); i++) {
		outcome->kernels.compiled += builder_compile_count(builders[i]);
		if (!outcome->compiler)
			outcome->compiler =
				arena_strdup(&outcome->arena, builder_compiler(builders[i]));
		builder_free(builders[i]);
	}
	for (int side = 0; side < SIDES; side++) {
		map_release(&comparison->known[side]);
		map_release(&comparison->paired[side]);
	}
	map_release(&comparison->kernels_by_key);
	map_release(&comparison->loans);
	VEC_RELEASE(comparison->kernels);
	VEC_RELEASE(comparison->schedules);
	arena_release(&comparison->arena);
}

static bool run(struct comparison *comparison, struct error *error)
{
	const struct compare_settings *settings = comparison->settings;
	struct outcome *outcome = comparison->outcome;
	struct capture views[SIDES];

	rules_make_views(settings, comparison->sides, views, outcome);
	for (int side = 0; side < SIDES; side++)
		comparison->sides[side] = &views[side];
	unstable_note_gaps(comparison);
	inputs_note_omitted(comparison);
	comparison->has_schedules = views[HEAD].schedules.count;
	if (!unchanged_set_aside(comparison, views, error))
		return false;
	comparison->builder = builder_new(&settings->replay, comparison->compilers_differ);
	comparison->search_builder = builder_new_for_searches(&settings->replay);
	kernels_index(comparison);
	schedules_pair(comparison);
	kernels_pair_unscheduled(comparison);
	inputs_note_differing(comparison);
	sharding_divide(comparison);
	bool ok = judge_all(comparison);

	if (outcome->compared) {
		kernels_report(comparison);
		schedules_report(comparison);
		rules_drop_findings(settings, outcome);
	}
	if (ok && comparison->profiling)
		profile_report(comparison);
	ok = ok && (!settings->keep || reproducers_write(comparison)) && check_budget(comparison);
	*error = comparison->error;
	release(comparison);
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
