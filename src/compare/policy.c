#include "compare/policy.h"

#include "base/text.h"

bool policy_set_fail_on(struct policy *policy, const char *list, struct error *error)
{
	policy->explicit = true;
	policy->fail_on = 0;
	if (text_equal(list, "none"))
		return true;
	while (*(list += strspn(list, ", \t\r\n"))) {
		size_t size = strcspn(list, ", \t\r\n");
		enum finding_kind kind = finding_kind_named(list, size);

#define LISTED(id, name) name ", "
		if (kind == FINDING_KIND_COUNT)
			return error_set(
				error,
				"'%.*s' is not one of " FINDING_KINDS(LISTED) "or none alone",
				(int)size, list);
		policy->fail_on |= KIND_BIT(kind);
		list += size;
	}
	return policy->fail_on || error_set(error, "it lists no kind; 'none' only reports");
}

unsigned policy_excused_kinds(const struct policy *policy, const struct flags *flags,
			      enum subject subject)
{
	unsigned excused = flags->kinds[subject];

	if (policy->mode == POLICY_ASSERT_WHEN_FLAGGED)
		excused = flags->pr ? 0 : ALL_KINDS & ~excused;
	return excused & ~KIND_BIT(FINDING_BROKEN);
}

struct tally {
	size_t failing, accepted;
	unsigned failing_kinds;
	const struct finding *hiding; /* an `unclear` that hides a kind which the user listed */
	unsigned hidden_kinds;
	const struct finding *undone;
};

static struct tally mark_findings(const struct policy *policy, const struct flags *flags,
				  struct outcome *outcome)
{
	unsigned listed = policy->fail_on ? policy->fail_on | KIND_BIT(FINDING_BROKEN) : 0;
	struct tally tally = { 0 };

	VEC_EACH (finding, outcome->findings) {
		unsigned kind = finding->advisory ? 0 : KIND_BIT(finding->kind) & listed;

		if (finding->gated && listed)
			kind = KIND_BIT(finding->kind);
		finding->accepted = kind & policy_excused_kinds(policy, flags, finding->subject);
		finding->fails = kind && !finding->accepted;
		tally.failing += finding->fails;
		tally.accepted += finding->accepted;
		tally.failing_kinds |= finding->fails ? kind : 0;
	}
	outcome_sort(outcome);
	VEC_EACH (finding, outcome->findings) {
		unsigned hidden = finding->hides & policy->fail_on &
				  ~policy_excused_kinds(policy, flags, finding->subject);

		if (policy->explicit && hidden && !tally.hiding) {
			tally.hiding = finding;
			tally.hidden_kinds = hidden;
		}
		if (finding->undone && !tally.undone)
			tally.undone = finding;
	}
	return tally;
}

static const char *advice_on_failure(const struct policy *policy, unsigned kinds)
{
	if (kinds & KIND_BIT(FINDING_BROKEN))
		return "Fix what is broken: no flag accepts it.";
	if (policy->mode == POLICY_ASSERT_WHEN_FLAGGED)
		return "Undo these changes or, if you meant them, take [run_process_replay] and [PR] "
		       "out of the head commit's message and the pull request's title.";
	return "If you meant these changes, put [run_process_replay] in the head commit's message, "
	       "or in the pull request's title and run again.";
}

static void conclude_error(struct outcome *outcome, const char *why, const char *next_step)
{
	outcome_conclude(outcome, VERDICT_ERROR, "%s", why);
	outcome->next_step = next_step;
}

static void conclude_green(const struct policy *policy, const struct tally *tally,
			   struct outcome *outcome)
{
	size_t unclear = outcome_count(outcome, FINDING_UNCLEAR);
	size_t harmless = outcome->findings.count - unclear;

	if (tally->accepted)
		outcome_conclude(outcome, VERDICT_ACCEPTED, "%zu finding%s accepted, because %s.",
				 tally->accepted, text_plural(tally->accepted),
				 policy->mode == POLICY_ACCEPT_WHEN_FLAGGED
					 ? "the author opted in with [run_process_replay]"
					 : "under assert-when-flagged changes fail only with "
					   "[run_process_replay] or [PR]");
	else if (harmless && !policy->fail_on)
		outcome_conclude(outcome, VERDICT_PASS,
				 "There are changes, but --fail-on none only reports them.");
	else if (harmless)
		outcome_conclude(outcome, VERDICT_PASS, "There are changes, but none of a kind %s.",
				 policy->explicit ? "that --fail-on lists" : "that fails");
	else if (unclear)
		outcome_conclude(
			outcome, VERDICT_PASS,
			"Nothing changed in what could be judged, and `unclear` does not fail.");
	else
		outcome_conclude(outcome, VERDICT_PASS, "Nothing changed.");
}

/* Renaming every benchmark leaves none to judge as well, but is a change that can be accepted. */
static bool no_benchmark_was_judged(const struct outcome *outcome)
{
	VEC_EACH (finding, outcome->findings)
		if (finding->subject == SUBJECT_BENCHMARKS && finding->accepted)
			return false;
	return outcome->benchmarks.compared && !outcome->benchmarks.judged;
}

void policy_apply(const struct policy *policy, const struct flags *flags, struct outcome *outcome)
{
	struct tally tally = mark_findings(policy, flags, outcome);
	bool wants_results =
		policy->explicit && policy->fail_on & KIND_BIT(FINDING_OUTPUT) &
					    ~policy_excused_kinds(policy, flags, SUBJECT_KERNELS);

	if (flags->unknown[0])
		outcome_note(
			outcome, true,
			"'%s' in [run_process_replay: ...] is no kind of finding, so it covers nothing.",
			flags->unknown);
	if (outcome->verdict == VERDICT_ERROR)
		return;
	if (tally.hiding) {
		conclude_error(
			outcome,
			arena_printf(&outcome->arena,
				     "--fail-on lists `%s`, which could not be judged for %s: %s.",
				     finding_kind_name(__builtin_ctz(tally.hidden_kinds)),
				     tally.hiding->name, tally.hiding->message),
			"Remove the cause, or take that kind out of --fail-on.");
	} else if (tally.failing) {
		outcome_conclude(outcome, VERDICT_FAIL, "%zu finding%s.", tally.failing,
				 tally.failing == 1 ? " fails" : "s fail");
		outcome->next_step = advice_on_failure(policy, tally.failing_kinds);
	} else if (tally.undone) {
		conclude_error(outcome,
			       arena_printf(&outcome->arena, "Work was left undone: %s: %s.",
					    tally.undone->name, tally.undone->message),
			       "Raise the limit that stopped it, since what is left could fail.");
	} else if (no_benchmark_was_judged(outcome)) {
		conclude_error(outcome, "None of the benchmarks could be judged.",
			       "Remove the causes that their findings give.");
	} else if (wants_results && outcome->schedules.unlaunched) {
		conclude_error(
			outcome,
			"--fail-on lists `output`, but --launch none left the results of changed "
			"schedules unjudged.",
			"Launch them, or take `output` out of --fail-on.");
	} else {
		conclude_green(policy, &tally, outcome);
	}
}
