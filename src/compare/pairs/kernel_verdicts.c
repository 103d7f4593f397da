#include "compare/pairs/kernel_verdicts.h"

#include "compare/pairs/regenerated.h"
#include "compile/arguments.h"
#include "shortcut/shortcuts.h"

static bool needs_compiling(const struct kernel_pair *pair)
{
	return pair->sides[HEAD] && !pair->same_inputs && !pair->unneeded &&
	       !shortfall_is_stale(pair->sides[HEAD]->shortfall.kind);
}

/* What a kernel writes explains how its schedule was fused or split. */
static void mark_needed_builds(const struct pairs *pairs)
{
	VEC_EACH (pair, pairs->schedules) {
		if (!pair->pairing.sides[BASE] || pairing_is_one_to_one(&pair->pairing))
			continue;
		for (size_t i = 0; i < pair->pairing.sides[HEAD]->op_count; i++)
			if (pair->kernels[i])
				pair->kernels[i]->needs_builds = true;
	}
}

static void want(const struct comparison *comparison, struct builder *builder,
		 struct kernel_pair *pair, struct shortcuts *shortcuts)
{
	const struct compare_settings *settings = comparison->settings;
	bool will_launch = settings->launch == LAUNCH_ALL && pair->schedule;

	if (pair->sides[BASE] && !pair->needs_builds && !will_launch && !settings->no_shortcuts &&
	    !comparison->compilers_differ) {
		shortcuts_add(shortcuts, pair->sides, &pair->proven_same);
		return;
	}
	for (int side = 0; side < SIDES; side++)
		if (pair->sides[side])
			builder_want(builder, pair->sides[side]);
}

/* Only a build can show for certain that a launch's arguments are wrong. */
static void want_misfits(struct builder *builder, const struct schedule *schedule,
			 const struct shortcuts *shortcuts)
{
	for (size_t i = 0; i < schedule->op_count; i++) {
		const struct op *op = &schedule->ops[i];
		const struct entry *signature =
			op->kernel ? shortcuts_signature(shortcuts, op->kernel) : NULL;

		if (signature && !arguments_fit(op, signature))
			builder_want(builder, op->kernel);
	}
}

bool kernels_build(struct comparison *comparison, const struct pairs *pairs,
		   struct builder *builder)
{
	struct shortcuts *shortcuts = shortcuts_new(builder);

	mark_needed_builds(pairs);
	VEC_EACH (pair, pairs->kernels)
		if (!(*pair)->judged && needs_compiling(*pair))
			want(comparison, builder, *pair, shortcuts);
	bool ok = shortcuts_run(shortcuts, &comparison->error);

	for (int side = 0; ok && side < SIDES; side++)
		VEC_EACH (schedule, comparison->sides[side]->schedules)
			want_misfits(builder, schedule, shortcuts);
	shortcuts_free(shortcuts);
	if (!ok || !builder_run(builder, IN_BEST_ORDER, &comparison->error))
		return false;
	VEC_EACH (pair, pairs->kernels)
		if (!(*pair)->judged && needs_compiling(*pair) && (*pair)->sides[BASE])
			machine_code_want_variants(builder, (*pair)->sides, &comparison->arena);
	return builder_run(builder, IN_BEST_ORDER, &comparison->error);
}

void kernels_judge(const struct pairs *pairs, const struct builder *builder, struct arena *arena)
{
	VEC_EACH (item, pairs->kernels) {
		struct kernel_pair *pair = *item;

		if (pair->judged || pair->unneeded)
			continue;
		pair->judged = true;
		if (!pair->sides[HEAD])
			pair->verdict.change = KERNEL_REMOVED;
		else if (shortfall_is_stale(pair->sides[HEAD]->shortfall.kind))
			pair->verdict = regenerated_judge_stale(pair->sides[HEAD], arena);
		else if (pair->same_inputs)
			pair->verdict.change = KERNEL_IDENTICAL;
		else if (pair->proven_same)
			pair->verdict.change = KERNEL_SOURCE;
		else if (!pair->sides[BASE])
			pair->verdict = machine_code_judge_new(builder, pair->sides[HEAD],
							       pair->schedule, arena);
		else
			pair->verdict = machine_code_compare(builder, pair->sides, arena);
		/* Another compiler's name in a cubin is no change to the kernel. */
		if (pair->verdict.change == KERNEL_SOURCE &&
		    digest_equal(&pair->key[BASE], &pair->key[HEAD]))
			pair->verdict.change = KERNEL_IDENTICAL;
	}
}
