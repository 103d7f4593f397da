/* answer_code.c - what changed in the code? */
#include "report/answer.h"

#include "base/text.h"

static size_t count_of(const struct outcome *outcome, enum finding_kind kind)
{
	size_t count = 0;

	VEC_EACH (finding, outcome->findings)
		count += finding->kind == kind && finding->subject == SUBJECT_KERNELS;
	return count;
}

/* The causes of one kind that stand by themselves. */
struct causes {
	const struct group *first;
	size_t groups, findings;
};

static struct causes causes_of(const struct groups *groups, enum finding_kind kind)
{
	struct causes causes = { 0 };

	VEC_EACH (group, *groups) {
		if (group->example->kind != kind || group->follows)
			continue;
		causes.first = causes.groups++ ? causes.first : group;
		causes.findings += group->count;
	}
	return causes;
}

static void tell_others(struct answer *answer, struct causes causes)
{
	size_t others = causes.findings - causes.first->count;

	if (others)
		strbuf_printf(&answer->text, ", and %zu more changed in %s", others,
			      others > 1 ? "other ways" : "another way");
}

static void tell_schedules(struct answer *answer, const struct outcome *outcome,
			   const struct groups *groups)
{
	struct causes causes = causes_of(groups, FINDING_SCHEDULE);
	size_t followers =
		count_of(outcome, FINDING_CODE) - causes_of(groups, FINDING_CODE).findings;

	if (!causes.first)
		return;
	answer_say_cause(answer, causes.first);
	tell_others(answer, causes);
	if (followers)
		strbuf_printf(&answer->text, "; %zu kernel%s changed along with the launches",
			      followers, text_plural(followers));
	strbuf_putc(&answer->text, '.');
}

static void tell_kernels(struct answer *answer, const struct groups *groups)
{
	struct causes code = causes_of(groups, FINDING_CODE);

	if (!code.first)
		return;
	answer_say_cause(answer, code.first);
	tell_others(answer, code);
	strbuf_putc(&answer->text, '.');
}

/* Schedules lead, unless a kernel's edit stands above them since it explains a failure. */
static void tell_changes(struct answer *answer, const struct outcome *outcome,
			 const struct groups *groups)
{
	const struct group *kernels = causes_of(groups, FINDING_CODE).first;
	const struct group *schedules = causes_of(groups, FINDING_SCHEDULE).first;
	bool kernels_lead = kernels && schedules && kernels < schedules;
	size_t uncompared = 0, broken = outcome->kernels.broken;

	if (kernels_lead)
		tell_kernels(answer, groups);
	tell_schedules(answer, outcome, groups);
	if (!kernels_lead)
		tell_kernels(answer, groups);
	VEC_EACH (finding, outcome->findings)
		uncompared += finding->uncompared;
	if (uncompared)
		answer_say(answer, "The machine code of %zu kernel%s could not be compared.",
			   uncompared, text_plural(uncompared));
	if (broken)
		answer_say(answer, "%zu kernel%s could not be built.", broken, text_plural(broken));
}

static void tell_sources(struct answer *answer, const struct groups *groups)
{
	struct causes source = causes_of(groups, FINDING_SOURCE);

	if (source.first && answer->text.size) {
		answer_say(answer, "%zu kernel%s changed only in source.", source.findings,
			   text_plural(source.findings));
	} else if (source.first) {
		answer_say_cause(answer, source.first);
		tell_others(answer, source);
		strbuf_puts(&answer->text, ". The machine code is the same.");
	}
}

static const char *noun_for_lone(const struct finding *finding)
{
	return finding->base || finding->head ? "kernel" : finding->schedule ? "schedule" : "item";
}

static void tell_lone(struct answer *answer, const struct outcome *outcome, enum finding_kind kind,
		      bool renamed, const char *words)
{
	struct tally tally = { 0 };
	const char *noun = NULL;

	VEC_EACH (finding, outcome->findings) {
		if (finding->kind != kind || finding->subject != SUBJECT_KERNELS ||
		    finding->renamed != renamed)
			continue;
		noun = !noun || text_equal(noun, noun_for_lone(finding)) ? noun_for_lone(finding)
									 : "item";
		tally_add(&tally, finding);
	}
	answer_tell(answer, TONE_PLAIN, "Changed", words, tally, noun);
}

void answer_code(struct answer *answer, const struct outcome *outcome, const struct groups *groups)
{
	size_t identical = outcome->kernels.identical;
	bool doubtful = outcome_may_hide_changes(outcome);

	if (!outcome_has_kernels(outcome)) {
		answer_decide(answer, TONE_PLAIN, "Not compared");
		answer_say(answer, "%s",
			   outcome->benchmarks.rows.count ? "Only benchmarks were compared."
							  : "There was no kernel to compare.");
		return;
	}
	tell_changes(answer, outcome, groups);
	if (answer->text.size)
		answer_decide(answer, TONE_PLAIN, "Changed");
	tell_sources(answer, groups);
	tell_lone(answer, outcome, FINDING_REMOVED, false, "Only base has");
	tell_lone(answer, outcome, FINDING_ADDED, false, "Only head has");
	tell_lone(answer, outcome, FINDING_ADDED, true, "A new name was given to");
	if (count_of(outcome, FINDING_SOURCE))
		answer_decide(answer, doubtful ? TONE_WARNING : TONE_GOOD, "Source only");
	if (!answer->word && identical)
		answer_say(answer, "%zu kernel%s identical.", identical,
			   identical == 1 ? " is" : "s are");
	if (doubtful)
		answer_say(answer, "Not everything was compared.");
	if (doubtful)
		answer_decide(answer, TONE_WARNING, identical ? "Partly compared" : "Not compared");
	answer_decide(answer, TONE_GOOD, "The same");
}
