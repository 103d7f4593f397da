#include "compare/pairs/findings.h"

void finding_locate(struct outcome *outcome, struct finding *finding, struct origin origin)
{
	finding->origin =
		(struct origin){ arena_strdup(&outcome->arena, origin.file), origin.line };
}

struct finding *schedule_finding(struct outcome *outcome, const struct schedule *schedule,
				 struct finding *finding)
{
	finding->schedule = arena_strdup(&outcome->arena, schedule->name);
	finding_locate(outcome, finding, schedule->origin);
	return finding;
}

void results_report_unjudged(struct outcome *outcome, const struct schedule *head, const char *why)
{
	schedule_finding(
		outcome, head,
		outcome_add(outcome, FINDING_UNCLEAR, head->name, "results not judged: %s", why))
		->hides = KIND_BIT(FINDING_OUTPUT);
}
