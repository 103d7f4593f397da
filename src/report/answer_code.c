/* answer_code.c - what changed in the code? */
#include "report/answer.h"

#include <ctype.h>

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

/* Starts a sentence with the first cause, and where it is. */
static void tell_first(struct answer *answer, const struct group *group)
{
	const char *what = group->what;

	answer_say(answer, "%c%s in", toupper((unsigned char)*what), what + 1);
	answer_add_name(answer, group->where);
}

static void tell_others(struct answer *answer, struct causes causes)
{
	size_t others = causes.findings - causes.first->count;

	if (others)
		strbuf_printf(&answer->text, ", and %zu more changed in %s", others,
			      causes.groups > 2 ? "other ways" : "another way");
}

static void tell_schedules(struct answer *answer, const struct outcome *outcome,
			   const struct groups *groups)
{
	struct causes causes = causes_of(groups, FINDING_SCHEDULE);
	size_t followers =
		count_of(outcome, FINDING_CODE) - causes_of(groups, FINDING_CODE).findings;

	if (!causes.first)
		return;
	tell_first(answer, causes.first);
	tell_others(answer, causes);
	if (followers)
		strbuf_printf(&answer->text, "; %zu kernel%s changed along with the launches",
			      followers, text_plural(followers));
	strbuf_putc(&answer->text, '.');
}

static void tell_kernels(struct answer *answer, const struct outcome *outcome,
			 const struct groups *groups)
{
	struct causes code = causes_of(groups, FINDING_CODE);
	struct causes source = causes_of(groups, FINDING_SOURCE);
	size_t uncompared = 0;

	VEC_EACH (finding, outcome->findings)
		uncompared += finding->uncompared;
	if (code.first) {
		tell_first(answer, code.first);
		tell_others(answer, code);
		strbuf_putc(&answer->text, '.');
	}
	if (uncompared)
		answer_say(answer, "The machine code of %zu kernel%s could not be compared.",
			   uncompared, text_plural(uncompared));
	if (source.first && answer->text.size) {
		answer_say(answer, "%zu kernel%s changed only in source.", source.findings,
			   text_plural(source.findings));
	} else if (source.first) {
		tell_first(answer, source.first);
		tell_others(answer, source);
		strbuf_puts(&answer->text, ". The machine code is the same.");
	}
}

static void tell_lone(struct answer *answer, const struct outcome *outcome, enum finding_kind kind,
		      const char *words)
{
	struct tally tally = { 0 };

	VEC_EACH (finding, outcome->findings)
		if (finding->kind == kind && finding->subject == SUBJECT_KERNELS)
			tally_add(&tally, finding);
	answer_tell(answer, TONE_PLAIN, "Changed", words, tally, "item");
}

void answer_code(struct answer *answer, const struct outcome *outcome, const struct groups *groups)
{
	size_t identical = outcome->kernels.identical, broken = outcome->kernels.broken;
	bool doubtful = outcome_may_hide_changes(outcome);

	if (!outcome_has_kernels(outcome)) {
		answer_decide(answer, TONE_PLAIN, "Not compared");
		answer_say(answer, "%s",
			   outcome->benchmarks.rows.count ? "Only benchmarks were compared."
							  : "There was no kernel to compare.");
		return;
	}
	tell_schedules(answer, outcome, groups);
	tell_kernels(answer, outcome, groups);
	if (broken)
		answer_say(answer, "%zu kernel%s could not be built.", broken, text_plural(broken));
	if (broken || count_of(outcome, FINDING_CODE) || count_of(outcome, FINDING_SCHEDULE))
		answer_decide(answer, TONE_PLAIN, "Changed");
	tell_lone(answer, outcome, FINDING_REMOVED, "Only base has");
	tell_lone(answer, outcome, FINDING_ADDED, "Only head has");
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
