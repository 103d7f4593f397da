#include "compare/pairs/schedule_report.h"

#include "base/text.h"
#include "compare/pairs/explain.h"
#include "compare/pairs/findings.h"
#include "compare/pairs/renames.h"
#include "compare/pairs/rules.h"
#include "compare/pairs/unstable.h"
#include "finding/costs.h"

static void report_one_sided(struct outcome *outcome, enum finding_kind kind,
			     const struct schedule *schedule)
{
	schedule_finding(outcome, schedule,
			 outcome_add(outcome, kind, schedule->name,
				     "a schedule of %zu launch%s is on %s only", schedule->op_count,
				     schedule->op_count == 1 ? "" : "es",
				     kind == FINDING_ADDED ? "head" : "base"));
}

static void report_absent(struct comparison *comparison, const struct pairs *pairs)
{
	struct outcome *outcome = comparison->outcome;
	const char *first = NULL;
	size_t not_run = 0;

	VEC_EACH (base, comparison->sides[BASE]->schedules) {
		if (base->search ||
		    pairs->partners[BASE][base - comparison->sides[BASE]->schedules.items])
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

static void report_difference(struct comparison *comparison, const struct builder *builder,
			      const struct schedule_pair *pair)
{
	struct outcome *outcome = comparison->outcome;
	const struct schedule *head = pair->pairing.sides[HEAD];
	struct finding *finding = schedule_finding(
		outcome, head,
		outcome_add(outcome, FINDING_SCHEDULE, head->name, "%s", pair->diff.message));

	finding->detail = arena_strdup(&outcome->arena, pair->diff.detail);
	finding->gist = pair->diff.gist;
	finding->reshaped = pair->diff.reshaped;
	finding->base_launches = pair->pairing.sides[BASE]->op_count;
	finding->head_launches = head->op_count;
	costs_attach(outcome, finding, pair->cost,
		     rules_apply(comparison->settings, head, NULL).count_threshold);
	finding->advisory = pair->rivals;
	explain_schedule(&(struct explainer){ .comparison = comparison, .builder = builder }, pair,
			 finding);
	if (pair->pairing.cases.may_hide && pair->to_launch)
		results_report_unjudged(
			outcome, head,
			"the test's cases changed along with its kernels, so some results could not be paired");
}

void schedules_report(struct comparison *comparison, const struct pairs *pairs,
		      const struct builder *builder)
{
	VEC_EACH (pair, pairs->schedules) {
		bool is_new = !pair->pairing.sides[BASE];

		if (is_new && !comparison->profiling)
			report_one_sided(comparison->outcome, FINDING_ADDED,
					 pair->pairing.sides[HEAD]);
		else if (!is_new && pair->diff.message)
			report_difference(comparison, builder, pair);
	}
	if (!shard_leads(comparison->settings->shard))
		return;
	renames_report(comparison, pairs->partners[HEAD]);
	report_absent(comparison, pairs);
}
