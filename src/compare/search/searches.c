#include "compare/search/searches.h"

#include <math.h>

#include "base/text.h"
#include "compare/graph/alignment.h"
#include "compare/pairs/schedules.h"
#include "compare/search/search_report.h"
#include "compile/arguments.h"

struct searches {
	struct comparison *comparison;
	struct builder *builder;
	VEC(struct tuning *) all, to_run;
	struct map by_name;
};

static void gather(struct searches *searches, enum side side)
{
	struct comparison *comparison = searches->comparison;

	VEC_EACH (schedule, comparison->sides[side]->schedules) {
		if (!schedule->search)
			continue;
		void **slot = map_slot(&searches->by_name, span_of(schedule->search));

		if (!*slot)
			VEC_PUSH(searches->all,
				 *slot = ARENA_NEW(&comparison->arena, struct tuning, 1));
		struct tuning *tuning = *slot;

		tuning->name = schedule->search;
		VEC_PUSH(tuning->sides[side].candidates, (struct candidate){ .schedule = schedule,
									     .changed = true,
									     .row.score = NAN });
	}
}

static bool is_unchanged(struct pair_finder *finder, const struct schedule *base,
			 const struct schedule *head)
{
	struct pairing pairing = align_schedules(base, head, &finder->comparison->arena);

	if (schedule_diff(&pairing, finder->builder, &finder->comparison->arena).message)
		return false;
	for (size_t i = 0; i < head->op_count; i++)
		if (head->ops[i].kernel &&
		    !builder_same_inputs(finder->builder, base->ops[pairing.ops[HEAD][i]].kernel,
					 head->ops[i].kernel))
			return false;
	return true;
}

/* Returns whether any candidate changed, came or went. */
static bool pair_candidates(struct pair_finder *finder, struct tuning *tuning)
{
	const struct tuning_side *sides = tuning->sides;
	size_t unchanged = 0;

	for (size_t i = 0, j = 0;
	     i < sides[BASE].candidates.count && j < sides[HEAD].candidates.count;) {
		struct candidate *base = &sides[BASE].candidates.items[i],
				 *head = &sides[HEAD].candidates.items[j];
		int order = strcmp(base->schedule->name, head->schedule->name);

		if (!order) {
			base->namesake = head;
			head->namesake = base;
			base->changed = head->changed =
				!is_unchanged(finder, base->schedule, head->schedule);
			unchanged += !head->changed;
		}
		i += order <= 0;
		j += order >= 0;
	}
	return 2 * unchanged != sides[BASE].candidates.count + sides[HEAD].candidates.count;
}

static bool build_candidates(struct searches *searches)
{
	struct comparison *comparison = searches->comparison;
	struct builder *builder = searches->builder;

	VEC_EACH (tuning, searches->to_run)
		for (int side = 0; side < SIDES; side++)
			VEC_EACH (candidate, (*tuning)->sides[side].candidates)
				builder_want_schedule(builder, candidate->schedule);
	if (!builder_run(builder, IN_BEST_ORDER, &comparison->error))
		return false;
	VEC_EACH (tuning, searches->to_run) {
		tuning_check_builds(*tuning, builder, &comparison->outcome->arena);
		for (int side = 0; side < SIDES; side++)
			VEC_EACH (candidate, (*tuning)->sides[side].candidates)
				if (!arguments_check(builder, candidate->schedule,
						     &comparison->error))
					return false;
	}
	return true;
}

static bool run_tuning(void *context, size_t job, struct device *device, struct error *error)
{
	const struct searches *searches = context;

	return tuning_run(searches->to_run.items[job], searches->comparison, searches->builder,
			  device, error);
}

/* Returns whether the candidate could be set beside its former self. */
static bool compare_with_namesake(struct pair_finder *finder, const struct candidate *head)
{
	if (!candidate_survives(head) || !candidate_survives(head->namesake))
		return false;
	schedules_add_pair(finder, head->namesake->schedule, head->schedule);
	return true;
}

/* An edit to a winner is an ordinary finding. Another winner is reported, and fails only if its
 * results or its time do, or if nothing else shows what became of the kernel. */
static void compare_winners(struct pair_finder *finder, const struct tuning *tuning)
{
	const struct candidate *base = tuning->sides[BASE].winner,
			       *head = tuning->sides[HEAD].winner;
	bool compared = compare_with_namesake(finder, head);

	if (base->namesake == head)
		return;
	compared |= compare_with_namesake(finder, base->namesake);
	if (!compared) {
		schedules_add_pair(finder, base->schedule, head->schedule);
		return;
	}
	struct schedule_pair rivals =
		schedule_pair_of_rivals(base->schedule, head->schedule, &finder->comparison->arena);

	rivals.diff.message =
		arena_printf(&finder->comparison->arena, "it takes the place of %s as the winner",
			     base->schedule->name);
	VEC_PUSH(finder->pairs->schedules, rivals);
}

/* With no winner on one side, any survivor might be it. Returns whether some could be compared. */
static bool compare_survivors(struct pair_finder *finder, const struct tuning *tuning)
{
	bool compared = false;

	VEC_EACH (head, tuning->sides[HEAD].candidates)
		compared |= compare_with_namesake(finder, head);
	return compared;
}

static void settle(struct pair_finder *finder, const struct tuning *tuning)
{
	bool compared = tuning->sides[BASE].winner && tuning->sides[HEAD].winner;

	if (compared && !tuning->undone)
		compare_winners(finder, tuning);
	else if (!tuning->undone)
		compared = compare_survivors(finder, tuning);
	search_report(finder->comparison, tuning, compared);
}

static void keep_own_share(struct searches *searches)
{
	size_t kept = 0;

	for (size_t i = 0; i < searches->to_run.count; i++)
		if (shard_has(searches->comparison->settings->shard, i, searches->to_run.count))
			searches->to_run.items[kept++] = searches->to_run.items[i];
	searches->to_run.count = kept;
}

bool searches_run(struct launcher *launcher, struct pair_finder *finder, struct builder *builder)
{
	struct comparison *comparison = launcher->comparison;
	struct searches searches = { .comparison = comparison, .builder = builder };
	enum launch_choice choice = comparison->settings->launch;

	gather(&searches, HEAD);
	gather(&searches, BASE);
	VEC_EACH (tuning, searches.all) {
		bool absent = !(*tuning)->sides[HEAD].candidates.count;

		if (absent && shard_leads(comparison->settings->shard))
			search_report_absent(comparison, *tuning);
		if (!absent && (pair_candidates(finder, *tuning) || choice == LAUNCH_ALL))
			VEC_PUSH(searches.to_run, *tuning);
	}
	keep_own_share(&searches);
	struct device_jobs jobs = { .count = choice == LAUNCH_NONE ? 0 : searches.to_run.count,
				    .context = &searches,
				    .run = run_tuning };
	bool ok = build_candidates(&searches) &&
		  (!jobs.count || (launching_open(launcher) &&
				   devices_run(&launcher->devices, &jobs, &comparison->error)));

	for (size_t i = 0; ok && i < searches.to_run.count; i++)
		settle(finder, searches.to_run.items[i]);
	VEC_EACH (tuning, searches.all)
		for (int side = 0; side < SIDES; side++)
			VEC_RELEASE((*tuning)->sides[side].candidates);
	VEC_RELEASE(searches.all);
	VEC_RELEASE(searches.to_run);
	map_release(&searches.by_name);
	return ok;
}
