#include "finding/policy.h"

#include "base/text.h"

#define RESULT_KINDS (KIND_BIT(FINDING_OUTPUT) | KIND_BIT(FINDING_EDGE))

bool policy_parse_kinds(unsigned *kinds, const char *list, struct error *error)
{
	*kinds = 0;
	if (text_equal(list, "none"))
		return true;
	while (*(list += strspn(list, ", \t\r\n"))) {
		size_t size = strcspn(list, ", \t\r\n");
		enum finding_kind kind = finding_kind_named(list, size);

#define LISTED(id, name, stored) name ", "
		if (kind == FINDING_KIND_COUNT)
			return error_set(
				error,
				"'%.*s' is not one of " FINDING_KINDS(LISTED) "or none alone",
				(int)size, list);
		*kinds |= KIND_BIT(kind);
		list += size;
	}
	return *kinds || error_set(error, "it lists no kind; write 'none' if you mean that");
}

bool policy_set_fail_on(struct policy *policy, const char *list, struct error *error)
{
	policy->explicit = true;
	return policy_parse_kinds(&policy->fail_on, list, error);
}

static unsigned excused_by_author(const struct policy *policy, const struct commit_tags *flags,
				  enum subject subject)
{
	unsigned covered = flags->kinds[subject], always = policy->always_fail;
	unsigned excused = (covered & ~always) | flags->named;

	/* A kind that always fails needs no asserting, so to name it is to accept it. */
	if (policy->mode == POLICY_ASSERT_WHEN_FLAGGED)
		excused = flags->pr ? 0
				    : ~covered &
					      ((~always & ~flags->named) | (always & flags->named));
	return excused & ALL_KINDS & ~KIND_BIT(FINDING_BROKEN);
}

/* Kept apart by always_fail, to which `merge` may add. */
void policy_add_other(const struct policy *policy, const struct commit_tags *other,
		      struct commit_tags *flags)
{
	const struct policy lenient = { .mode = policy->mode };
	const struct policy strict = { .mode = policy->mode, .always_fail = ALL_KINDS };
	unsigned skipped = other->skip ? ALL_KINDS & ~KIND_BIT(FINDING_BROKEN) : 0;

	for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
		flags->others.kinds[subject] |=
			skipped | excused_by_author(&lenient, other, subject);
		flags->others.named |= skipped | excused_by_author(&strict, other, subject);
	}
}

static unsigned excused_by_others(const struct policy *policy, const struct commit_tags *flags,
				  enum subject subject)
{
	return (flags->others.kinds[subject] & ~policy->always_fail) |
	       (flags->others.named & policy->always_fail);
}

unsigned policy_excused_kinds(const struct policy *policy, const struct commit_tags *flags,
			      enum subject subject)
{
	return excused_by_author(policy, flags, subject) |
	       (flags->others.are_beneath ? 0 : excused_by_others(policy, flags, subject));
}

/* The kinds that the user listed. It is an error if one of them could not be checked. */
static unsigned demanded_kinds(const struct policy *policy)
{
	return (policy->explicit ? policy->fail_on : 0) | policy->always_fail;
}

static const char *option_listing(const struct policy *policy, enum finding_kind kind)
{
	return policy->always_fail & KIND_BIT(kind) ? "--always-fail" : "--fail-on";
}

struct tally {
	size_t failing, accepted;
	size_t left_to_others; /* only another change's flags excuse these */
	unsigned failing_kinds, accepted_kinds;
	unsigned needed_kinds;        /* what a flag must excuse for the run to pass */
	const struct finding *hiding; /* one that hides a kind which the user listed */
	enum finding_kind hidden;
	const struct finding *undone, *unread;
};

static bool no_result_was_judged(const struct outcome *outcome)
{
	return outcome_count(outcome, FINDING_CODE) && !outcome->schedules.judged &&
	       !outcome->schedules.fixed;
}

/* Resources are read from machine code, and hard inputs follow ordinary ones, so what hides the one
 * hides the other. */
static unsigned kinds_hidden_by(const struct finding *finding)
{
	bool hides_code = finding->uncompared || finding->hides & KIND_BIT(FINDING_CODE);
	bool hides_results = !finding->unread && finding->hides & KIND_BIT(FINDING_OUTPUT);

	return finding->hides | (hides_code ? KIND_BIT(FINDING_RESOURCES) : 0) |
	       (hides_results ? KIND_BIT(FINDING_EDGE) : 0);
}

/* A family that base cannot take, or that the user turned off, hides nothing. */
static const struct dropped_family *untried_family(const struct outcome *outcome)
{
	VEC_EACH (dropped, outcome->hard_inputs.dropped)
		if (dropped->cause < DROP_BASE_FAILS)
			return dropped;
	return NULL;
}

static struct tally mark_findings(const struct policy *policy, const struct commit_tags *flags,
				  struct outcome *outcome)
{
	unsigned listed = policy->fail_on | policy->always_fail;
	struct tally tally = { 0 };

	if (listed)
		listed |= KIND_BIT(FINDING_BROKEN);
	VEC_EACH (finding, outcome->findings) {
		unsigned kind = finding->advisory ? 0 : KIND_BIT(finding->kind) & listed;

		if (finding->gated && policy->fail_on)
			kind = KIND_BIT(finding->kind);
		finding->accepted = kind & policy_excused_kinds(policy, flags, finding->subject);
		finding->fails = kind && !finding->accepted;
		tally.failing += finding->fails;
		tally.accepted += finding->accepted;
		tally.left_to_others += (kind & excused_by_others(policy, flags, finding->subject) &
					 ~excused_by_author(policy, flags, finding->subject)) != 0;
		tally.failing_kinds |= finding->fails ? kind : 0;
		tally.accepted_kinds |= finding->accepted ? kind : 0;
		tally.needed_kinds |= kind | (kinds_hidden_by(finding) &
					      (finding->unread ? listed : demanded_kinds(policy)));
	}
	if (outcome->schedules.unlaunched || no_result_was_judged(outcome))
		tally.needed_kinds |= demanded_kinds(policy) & RESULT_KINDS;
	if (untried_family(outcome))
		tally.needed_kinds |= demanded_kinds(policy) & KIND_BIT(FINDING_EDGE);
	outcome_sort(outcome);
	VEC_EACH (finding, outcome->findings) {
		unsigned hidden = kinds_hidden_by(finding) & demanded_kinds(policy) &
				  ~policy_excused_kinds(policy, flags, finding->subject);

		if (hidden && !tally.hiding) {
			tally.hiding = finding;
			tally.hidden = __builtin_ctz(hidden);
		}
		if (finding->unread && !tally.unread &&
		    finding->hides & listed &
			    ~policy_excused_kinds(policy, flags, finding->subject))
			tally.unread = finding;
		if (finding->undone && !tally.undone)
			tally.undone = finding;
	}
	return tally;
}

static const char *flag_naming(unsigned kinds, struct arena *arena)
{
	struct strbuf list = STRBUF_INIT;

	for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
		if (kinds & KIND_BIT(kind)) {
			strbuf_separate(&list, ",");
			strbuf_puts(&list, finding_kind_name(kind));
		}
	return arena_printf(arena, "[run_process_replay: %s]", strbuf_move_to(&list, arena));
}

/* Suggests the narrowest flag that would pass, were it the only one. */
static const char *advice_on_failure(const struct policy *policy, const struct commit_tags *flags,
				     const struct tally *tally, struct arena *arena)
{
	bool asserts = policy->mode == POLICY_ASSERT_WHEN_FLAGGED;
	unsigned kinds = tally->needed_kinds & (asserts ? policy->always_fail : ALL_KINDS);

	if (tally->failing_kinds & KIND_BIT(FINDING_BROKEN))
		return "Fix what is broken: no flag accepts it.";
	if (asserts && (flags->run || flags->pr))
		return arena_printf(
			arena,
			"Undo these changes or, if you meant them, take [run_process_replay] and [PR] "
			"out of the head commit's message and the pull request's title%s.",
			kinds ? arena_printf(arena, ", and put %s there", flag_naming(kinds, arena))
			      : "");
	return arena_printf(
		arena,
		"If you meant these changes, put %s in the head commit's message, or in "
		"the pull request's title and run again.",
		flag_naming(kinds, arena));
}

static void note_idle_flags(const struct policy *policy, const struct commit_tags *flags,
			    struct outcome *outcome)
{
	const char *quoted[] = {
		flags->quoted.skip ? "[skip_process_replay]" : NULL,
		flags->quoted.run && !flags->run ? "[run_process_replay]" : NULL,
		flags->quoted.pr && !flags->pr && policy->mode == POLICY_ASSERT_WHEN_FLAGGED
			? "[PR]"
			: NULL,
	};

	if (flags->unknown[0])
		outcome_note(
			outcome, true,
			"'%s' in [run_process_replay: ...] is no kind of finding, so it covers nothing.",
			flags->unknown);
	for (size_t i = 0; i < sizeof quoted / sizeof *quoted; i++)
		if (quoted[i])
			outcome_note(
				outcome, true,
				"%s is only quoted (in backticks, a code block, a line that starts "
				"with > or a reverted commit's subject), so it does not count.",
				quoted[i]);
}

static void conclude_error(struct outcome *outcome, const char *why, const char *next_step)
{
	outcome_conclude(outcome, VERDICT_ERROR, "%s", why);
	outcome->next_step = next_step;
}

static bool has_note_about_inputs(const struct outcome *outcome)
{
	VEC_EACH (note, outcome->notes)
		if (note->about_inputs)
			return true;
	return false;
}

/* Those whose value moved past the threshold, with no known direction or inside the noise. */
static size_t count_unclear_moves(const struct outcome *outcome)
{
	size_t count = 0;

	VEC_EACH (finding, outcome->findings)
		count += finding->kind == FINDING_UNCLEAR &&
			 finding->subject == SUBJECT_BENCHMARKS &&
			 (finding->has_change || finding->change != 0);
	return count;
}

static void conclude_green(const struct policy *policy, const struct tally *tally,
			   struct outcome *outcome)
{
	size_t unclear = outcome_count(outcome, FINDING_UNCLEAR);
	size_t moves = count_unclear_moves(outcome);
	size_t harmless = outcome->findings.count - unclear;

	if (tally->left_to_others)
		outcome_conclude(
			outcome, VERDICT_ACCEPTED,
			"%zu finding%s accepted, %zu of them because the flags of a change "
			"ahead in the merge queue allow it.",
			tally->accepted, text_plural(tally->accepted), tally->left_to_others);
	else if (tally->accepted_kinds & policy->always_fail)
		outcome_conclude(
			outcome, VERDICT_ACCEPTED,
			"%zu finding%s accepted, because the author opted in with %s.",
			tally->accepted, text_plural(tally->accepted),
			flag_naming(tally->accepted_kinds & policy->always_fail, &outcome->arena));
	else if (tally->accepted)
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
	else if (moves)
		outcome_conclude(
			outcome, VERDICT_PASS,
			"%zu benchmark%s moved past the threshold, but could not be judged, and `unclear` does not fail.",
			moves, text_plural(moves));
	else if (has_note_about_inputs(outcome))
		outcome_conclude(
			outcome, VERDICT_PASS,
			"No change was found in kernels or launches%s, but the inputs that "
			"the notes name differ or could not be compared.",
			unclear || outcome->has_unread ? " that could be judged" : "");
	else if (unclear)
		outcome_conclude(
			outcome, VERDICT_PASS,
			"Nothing changed in what could be judged, and `unclear` does not fail.");
	else
		outcome_conclude(outcome, VERDICT_PASS, "Nothing changed%s.",
				 outcome->has_unread ? " in what was read" : "");
}

/* Renaming every benchmark leaves none to judge as well, but is a change that can be accepted. */
static bool no_benchmark_was_judged(const struct outcome *outcome)
{
	VEC_EACH (finding, outcome->findings)
		if (finding->subject == SUBJECT_BENCHMARKS && finding->accepted)
			return false;
	return outcome->benchmarks.compared && !outcome->benchmarks.judged;
}

/* `wanted` are the kinds about results that the user listed. Returns whether it is an error. */
static bool conclude_unjudged(const struct policy *policy, unsigned wanted, struct outcome *outcome)
{
	const struct dropped_family *untried = untried_family(outcome);
	bool launched = !outcome->schedules.unlaunched && !no_result_was_judged(outcome);
	enum finding_kind kind = launched ? FINDING_EDGE : __builtin_ctz(wanted);
	const char *name = finding_kind_name(kind), *option = option_listing(policy, kind), *why,
		   *remedy;
	struct arena *arena = &outcome->arena;

	if (outcome->schedules.unlaunched) {
		why = "--launch none left the results of changed schedules unjudged";
		remedy = "Launch them";
	} else if (!launched) {
		why = "kernels changed and not one result could be judged";
		remedy = "Capture a program that launches them";
	} else if (untried && wanted & KIND_BIT(FINDING_EDGE)) {
		why = arena_printf(arena, "the '%s' inputs were dropped for %s, where %s",
				   family_names[untried->family], untried->schedule,
				   drop_cause_words[untried->cause]);
		remedy = "Remove the cause, or turn them off there with skip-inputs";
	} else {
		return false;
	}
	conclude_error(outcome, arena_printf(arena, "%s lists `%s`, but %s.", option, name, why),
		       arena_printf(arena, "%s, or take `%s` out of %s.", remedy, name, option));
	return true;
}

void policy_apply(const struct policy *policy, const struct commit_tags *flags,
		  struct outcome *outcome)
{
	struct tally tally = mark_findings(policy, flags, outcome);
	unsigned wanted = demanded_kinds(policy) & RESULT_KINDS &
			  ~policy_excused_kinds(policy, flags, SUBJECT_KERNELS);
	struct arena *arena = &outcome->arena;

	note_idle_flags(policy, flags, outcome);
	if (outcome->verdict == VERDICT_ERROR)
		return;
	if (tally.hiding) {
		const char *option = option_listing(policy, tally.hidden);

		conclude_error(outcome,
			       arena_printf(arena,
					    "%s lists `%s`, which could not be judged for %s: %s.",
					    option, finding_kind_name(tally.hidden),
					    tally.hiding->name, tally.hiding->message),
			       arena_printf(arena, "Remove the cause, or take that kind out of %s.",
					    option));
	} else if (tally.failing && flags->others.are_beneath &&
		   tally.failing == tally.left_to_others) {
		conclude_error(
			outcome,
			"There is no verdict: kreplay cannot tell whether these findings come from "
			"this pull request or from one beneath it, whose flags accept them.",
			arena_printf(
				arena,
				"To judge this one alone, set `if-stale-baseline: capture`. %s",
				advice_on_failure(policy, flags, &tally, arena)));
	} else if (tally.failing) {
		outcome_conclude(
			outcome, VERDICT_FAIL, "%zu finding%s%s.", tally.failing,
			tally.failing == 1 ? " fails" : "s fail",
			tally.failing_kinds & policy->always_fail
				? arena_printf(arena, "; --always-fail lists `%s`",
					       finding_kind_name(__builtin_ctz(
						       tally.failing_kinds & policy->always_fail)))
				: "");
		outcome->next_step = advice_on_failure(policy, flags, &tally, arena);
	} else if (tally.undone) {
		conclude_error(outcome,
			       arena_printf(arena, "Work was left undone: %s: %s.",
					    tally.undone->name, tally.undone->message),
			       "Raise the limit that stopped it, since what is left could fail.");
	} else if (tally.unread) {
		conclude_error(
			outcome,
			arena_printf(arena, "%s: %s.", tally.unread->name, tally.unread->message),
			"Move it to benchmarks/, or take it out of the capture.");
	} else if (no_benchmark_was_judged(outcome)) {
		conclude_error(outcome, "None of the benchmarks could be judged.",
			       "Remove the causes that their findings give.");
	} else if (!wanted || !conclude_unjudged(policy, wanted, outcome)) {
		conclude_green(policy, &tally, outcome);
	}
}
