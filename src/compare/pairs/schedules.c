/* schedules.c - pairs schedules, and reports those that changed, came or went. */
#include "base/text.h"
#include "compare/graph/alignment.h"
#include "compare/graph/fixtures.h"
#include "compare/graph/host_names.h"
#include "compare/pairs/comparison.h"
#include "compare/pairs/renames.h"
#include "compare/pairs/rules.h"
#include "finding/costs.h"

struct finding *schedule_finding(struct outcome *outcome, const struct schedule *schedule,
				 struct finding *finding)
{
	finding->schedule = arena_strdup(&outcome->arena, schedule->name);
	finding_locate(outcome, finding, schedule->origin);
	return finding;
}

static struct schedule_pair start_pair(const struct schedule *base, const struct schedule *head,
				       struct arena *arena)
{
	struct schedule_pair pair = { .pairing.sides[HEAD] = head };

	if (base)
		pair.pairing = align_schedules(base, head, arena);
	pair.kernels = ARENA_NEW(arena, struct kernel_pair *, head->op_count);
	return pair;
}

struct schedule_pair schedule_pair_of_rivals(const struct schedule *base,
					     const struct schedule *head, struct arena *arena)
{
	struct schedule_pair pair = start_pair(base, head, arena);

	pair.rivals = true;
	return pair;
}

void schedules_add_pair(struct comparison *comparison, const struct schedule *base,
			const struct schedule *head)
{
	struct case_changes cases = { 0 };

	if (base && unstable_base_predates(comparison, base, head))
		base = head;
	if (base)
		base = host_names_match(base, head, &comparison->arena, &cases);
	struct schedule_pair pair = start_pair(base, head, &comparison->arena);

	pair.pairing.cases = cases;
	for (size_t i = 0; i < head->op_count; i++) {
		size_t partner = base ? pair.pairing.ops[HEAD][i] : UNPAIRED;

		if (partner != UNPAIRED && head->ops[i].kernel &&
		    unstable_kernels_may_differ(&pair.pairing, i))
			partner = UNPAIRED;
		if (head->ops[i].kernel)
			pair.kernels[i] = kernels_note_pair(
				comparison, partner == UNPAIRED ? NULL : base->ops[partner].kernel,
				head->ops[i].kernel, head);
		if (pair.kernels[i] && !pair.kernels[i]->launches++) {
			pair.kernels[i]->first_launch[HEAD] = &head->ops[i];
			pair.kernels[i]->first_launch[BASE] =
				partner == UNPAIRED ? &head->ops[i] : &base->ops[partner];
		}
	}
	comparison->outcome->schedules.compared += base != NULL;
	VEC_PUSH(comparison->schedules, pair);
}

static int name_order(const void *name, const void *schedule)
{
	return strcmp(name, ((const struct schedule *)schedule)->name);
}

static const struct schedule *find_schedule(const struct capture *capture, const char *name)
{
	if (!capture->schedules.count)
		return NULL;
	const struct schedule *found =
		bsearch(name, capture->schedules.items, capture->schedules.count,
			sizeof(struct schedule), name_order);

	return found && !found->search ? found : NULL;
}

void schedules_pair(struct comparison *comparison)
{
	const struct capture *const *sides = comparison->sides;
	struct fixture_finder fixtures = { .captures = sides };

	for (int side = 0; side < SIDES; side++) {
		comparison->partners[side] = ARENA_NEW(&comparison->arena, const struct schedule *,
						       sides[side]->schedules.count);
		for (size_t i = 0; i < sides[side]->schedules.count; i++)
			comparison->partners[side][i] =
				find_schedule(sides[!side], sides[side]->schedules.items[i].name);
	}
	renames_find(comparison, comparison->partners);
	for (size_t i = 0; i < sides[HEAD]->schedules.count; i++) {
		const struct schedule *pair[SIDES] = { comparison->partners[HEAD][i],
						       &sides[HEAD]->schedules.items[i] };

		if (pair[HEAD]->search)
			continue;
		if (pair[BASE])
			fixtures_leave_out(&fixtures, pair, &comparison->arena);
		schedules_add_pair(comparison, pair[BASE], pair[HEAD]);
	}
	fixture_finder_release(&fixtures);
}

static void report_one_sided(struct outcome *outcome, enum finding_kind kind,
			     const struct schedule *schedule)
{
	schedule_finding(outcome, schedule,
			 outcome_add(outcome, kind, schedule->name,
				     "a schedule of %zu launch%s is on %s only", schedule->op_count,
				     schedule->op_count == 1 ? "" : "es",
				     kind == FINDING_ADDED ? "head" : "base"));
}

static void report_absent(struct comparison *comparison)
{
	struct outcome *outcome = comparison->outcome;
	const char *first = NULL;
	size_t not_run = 0;

	VEC_EACH (base, comparison->sides[BASE]->schedules) {
		if (base->search ||
		    comparison->partners[BASE][base - comparison->sides[BASE]->schedules.items])
			continue;
		if (comparison_head_is_whole(comparison) && unstable_reason(base))
			outcome_add(outcome, FINDING_UNCLEAR, base->name,
				    "on base only, perhaps by chance, since there %s",
				    unstable_reason(base))
				->hides = KIND_BIT(FINDING_REMOVED);
		else if (comparison_head_is_whole(comparison))
			report_one_sided(outcome, FINDING_REMOVED, base);
		else if (!not_run++)
			first = base->name;
	}
	if (not_run)
		outcome_add(outcome, FINDING_UNCLEAR, first,
			    "not run, as head's capture is %s (%zu schedule%s in all)",
			    comparison->sides[HEAD]->partial ? "partial"
							     : "from a command that failed",
			    not_run, text_plural(not_run))
			->hides = KIND_BIT(FINDING_REMOVED);
}

static void report_difference(struct comparison *comparison, const struct schedule_pair *pair)
{
	struct outcome *outcome = comparison->outcome;
	const struct schedule *head = pair->pairing.sides[HEAD];
	struct finding *finding = schedule_finding(
		outcome, head,
		outcome_add(outcome, FINDING_SCHEDULE, head->name, "%s", pair->diff.message));

	finding->detail = arena_strdup(&outcome->arena, pair->diff.detail);
	costs_attach(outcome, finding, pair->cost,
		     rules_apply(comparison->settings, head, NULL).count_threshold);
	finding->advisory = pair->rivals;
	explain_schedule(comparison, pair, finding);
	if (pair->pairing.cases.may_hide && pair->to_launch)
		results_report_unjudged(
			outcome, head,
			"the test's cases changed along with its kernels, so some results could not be paired");
}

void schedules_report(struct comparison *comparison)
{
	VEC_EACH (pair, comparison->schedules) {
		if (!pair->pairing.sides[BASE] && !comparison->profiling)
			report_one_sided(comparison->outcome, FINDING_ADDED,
					 pair->pairing.sides[HEAD]);
		else if (pair->diff.message)
			report_difference(comparison, pair);
	}
	if (!shard_leads(comparison->settings->shard))
		return;
	renames_report(comparison);
	report_absent(comparison);
}
