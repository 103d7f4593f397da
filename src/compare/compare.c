#include "compare/compare.h"

#include "base/text.h"
#include "compare/comparison.h"
#include "compare/dependencies.h"
#include "compare/rules.h"
#include "replay/arguments.h"
#include "replay/device.h"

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

static bool build_and_check(struct comparison *comparison)
{
	if (!builder_run(comparison->builder, &comparison->error))
		return false;
	for (int side = HEAD; side >= BASE; side--)
		VEC_EACH (schedule, comparison->sides[side]->schedules)
			if (!arguments_check(comparison->builder, schedule, &comparison->error))
				return false;
	return true;
}

static bool compile_changes(struct comparison *comparison)
{
	kernels_want(comparison);
	VEC_EACH (pair, comparison->schedules)
		if (pair->pairing.sides[BASE])
			dependencies_want(&pair->pairing, comparison->builder);
	return build_and_check(comparison);
}

static void judge_schedules(struct comparison *comparison)
{
	enum launch_choice choice = comparison->settings->launch;

	VEC_EACH (pair, comparison->schedules) {
		enum kernel_change worst = KERNEL_IDENTICAL;

		for (size_t i = 0; i < pair->pairing.sides[HEAD]->op_count; i++)
			if (pair->kernels[i])
				worst = MAX_OF(worst, pair->kernels[i]->verdict.change);
		if (pair->pairing.sides[BASE])
			pair->diff = schedule_diff(&pair->pairing, comparison->builder,
						   &comparison->arena);
		bool changed =
			pair->pairing.sides[BASE] && (pair->diff.message || worst == KERNEL_CODE);

		/* A kernel that does not compile has been reported, and has no results to judge. */
		pair->to_launch = worst != KERNEL_BROKEN &&
				  (choice == LAUNCH_ALL || (choice == LAUNCH_CHANGED && changed));
		comparison->outcome->schedules.unlaunched += changed && choice == LAUNCH_NONE;
		doubt_settle(comparison, pair);
	}
}

/* A GPU is opened even if nothing changed, so that a broken driver shows on the day it breaks. */
static bool open_device(struct comparison *comparison, bool needed)
{
	const struct replay_settings *settings = &comparison->settings->replay;
	struct outcome *outcome = comparison->outcome;
	bool gpu = settings->device == DEVICE_GPU ||
		   (settings->device == DEVICE_AUTO && device_gpu_is_present());
	bool idle = comparison->settings->launch == LAUNCH_NONE || !comparison->schedules.count;

	if (needed || (gpu && !idle)) {
		comparison->device = device_open(settings, &comparison->error);
		if (!comparison->device)
			return false;
		gpu = device_is_gpu(comparison->device);
		outcome->device_name =
			arena_strdup(&outcome->arena, device_name(comparison->device));
	}
	outcome->device = gpu ? "gpu" : "cpu";
	if (comparison->settings->count_threshold > 0 &&
	    (gpu || comparison->settings->launch == LAUNCH_NONE))
		return error_set(
			&comparison->error,
			"--count-threshold needs the CPU device's counts: pass --device cpu, and not --launch none");
	return true;
}

static bool launch_changes(struct comparison *comparison)
{
	bool needed = false;

	VEC_EACH (pair, comparison->schedules) {
		needed |= pair->to_launch;
		for (int side = 0; pair->to_launch && side < SIDES; side++) {
			const struct schedule *schedule = pair->pairing.sides[side];

			for (size_t i = 0; schedule && i < schedule->op_count; i++)
				if (schedule->ops[i].kernel)
					builder_want(comparison->builder, schedule->ops[i].kernel);
		}
	}
	if (!open_device(comparison, needed) || (needed && !build_and_check(comparison)))
		return false;
	VEC_EACH (pair, comparison->schedules)
		if (pair->to_launch && !results_judge(comparison, pair))
			return false;
	return true;
}

static void release(struct comparison *comparison)
{
	device_close(comparison->device);
	builder_free(comparison->builder);
	for (int side = 0; side < SIDES; side++) {
		map_release(&comparison->known[side]);
		map_release(&comparison->paired[side]);
	}
	map_release(&comparison->kernels_by_key);
	VEC_RELEASE(comparison->kernels);
	VEC_RELEASE(comparison->schedules);
	arena_release(&comparison->arena);
}

bool compare_captures(const struct capture *base, const struct capture *head,
		      const struct compare_settings *settings, struct outcome *outcome,
		      struct error *error)
{
	struct capture views[SIDES];
	struct comparison comparison = { .sides = { base, head },
					 .settings = settings,
					 .outcome = outcome };

	note_circumstances(&comparison);
	rules_make_views(settings, comparison.sides, views, outcome);
	for (int side = 0; side < SIDES; side++)
		comparison.sides[side] = &views[side];
	doubts_note_gaps(&comparison);
	comparison.builder = builder_new(&settings->replay, comparison.compilers_differ);
	kernels_index(&comparison);
	schedules_pair(&comparison);
	kernels_pair_unscheduled(&comparison);
	bool ok = compile_changes(&comparison);

	if (ok) {
		kernels_judge(&comparison);
		judge_schedules(&comparison);
		ok = launch_changes(&comparison);
		kernels_report(&comparison);
		schedules_report(&comparison);
		rules_drop_findings(settings, outcome);
		outcome->compared = true;
	}
	outcome->kernels.compiled = builder_compile_count(comparison.builder);
	outcome->compiler = arena_strdup(&outcome->arena, builder_compiler(comparison.builder));
	*error = comparison.error;
	release(&comparison);
	rules_release_views(views);
	return ok;
}
