/* answer_results.c - are the results the same, and how sure is that? */
#include "report/answer.h"

#include "base/text.h"

#define NEVER_RUN "Build outputs are compared by their code, and are never run."

struct survey {
	struct tally uncompiled, faulting, failing, failed_benchmarks, different, edges, gone;
	size_t unlaunched; /* changed kernels and files that are in no schedule */
	size_t scheduled;  /* the other `code` and `schedule` findings */
	size_t unjudged;   /* findings that could hide a wrong result */
	size_t unreached;  /* changed kernels with lines that no input reached */
	size_t searches;   /* whose changed candidates were compared with base's winner */
	size_t unsearched; /* and those where they could not be */
	size_t narrowed, added;
	bool has_other_inputs;
};

static struct tally *tally_for_broken(struct survey *survey, const struct finding *finding)
{
	if (finding->subject == SUBJECT_BENCHMARKS)
		return &survey->failed_benchmarks;
	if (finding->reason == REASON_FAULT)
		return &survey->faulting;
	return finding->reason == REASON_COMPILE_ERROR ? &survey->uncompiled : &survey->failing;
}

static struct survey survey_of(const struct outcome *outcome)
{
	struct survey survey = { 0 };

	VEC_EACH (finding, outcome->findings) {
		enum finding_kind kind = finding->kind;

		if (kind == FINDING_BROKEN)
			tally_add(tally_for_broken(&survey, finding), finding);
		if (finding->subject != SUBJECT_KERNELS)
			continue;
		if (kind == FINDING_OUTPUT || kind == FINDING_EDGE)
			tally_add(kind == FINDING_EDGE ? &survey.edges : &survey.different,
				  finding);
		if (kind == FINDING_REMOVED)
			tally_add(&survey.gone, finding);
		if (kind == FINDING_SCHEDULE && !finding->schedule) /* of a tuning search */
			++*(finding->advisory ? &survey.searches : &survey.unsearched);
		else if (kind == FINDING_CODE || kind == FINDING_SCHEDULE)
			++*(finding->schedule ? &survey.scheduled : &survey.unlaunched);
		survey.added += kind == FINDING_ADDED && !finding->renamed;
		survey.unjudged += (finding->hides & KIND_BIT(FINDING_OUTPUT)) != 0;
		survey.unreached += finding->unexecuted && finding->unexecuted->count;
		survey.narrowed += finding->narrowed != NULL;
	}
	VEC_EACH (note, outcome->notes)
		survey.has_other_inputs |= note->about_inputs;
	return survey;
}

static void tell_wrong(struct answer *answer, const struct survey *survey)
{
	answer_tell(answer, TONE_BAD, "Broken", "The compiler rejects", survey->uncompiled,
		    "kernel");
	answer_tell(answer, TONE_BAD, "Broken", "A launch faults or races in", survey->faulting,
		    "schedule");
	answer_tell(answer, TONE_BAD, "Broken", "Head fails in", survey->failing, "case");
	answer_tell(answer, TONE_BAD, "Broken", "Head fails in the benchmark",
		    survey->failed_benchmarks, "benchmark");
	answer_tell(answer, TONE_BAD, "Different", "Head computes other values in",
		    survey->different, "schedule");
	answer_tell(answer, TONE_BAD, "Different on hard inputs",
		    "Ordinary inputs agree, but harder ones do not, in", survey->edges, "schedule");
}

static void tell_candidates(struct answer *answer, const struct outcome *outcome)
{
	const char *first = NULL;
	size_t count = 0;

	VEC_EACH (search, outcome->measured.searches)
		for (size_t i = 0; i < search->candidate_count; i++)
			if (search->candidates[i].newly_fails && !count++)
				first = search->candidates[i].name;
	if (!first)
		return;
	answer_decide(answer, TONE_WARNING, "Some candidates fail");
	answer_say(answer, "%zu tuning candidate%s on head only%s", count,
		   count == 1 ? " fails" : "s fail", count == 1 ? ":" : ", such as");
	answer_add_name(answer, first);
	strbuf_putc(&answer->text, '.');
}

/* A family that base cannot take is no gap in what was tried. */
static size_t count_short_of_hard_inputs(const struct outcome *outcome)
{
	const char *last = NULL;
	size_t count = 0;

	VEC_EACH (dropped, outcome->hard_inputs.dropped) {
		if (dropped->cause == DROP_BASE_FAILS || dropped->cause == DROP_MEANINGLESS)
			continue;
		count += !text_equal(last, dropped->schedule);
		last = dropped->schedule;
	}
	return count;
}

/* Inputs that the user turned off are no cause for a warning, and none for full trust. */
static enum tone tone_of_agreement(const struct outcome *outcome)
{
	VEC_EACH (dropped, outcome->hard_inputs.dropped)
		if (dropped->cause < DROP_BASE_FAILS)
			return TONE_WARNING;
	return outcome->hard_inputs.tried && !count_short_of_hard_inputs(outcome) ? TONE_GOOD
										  : TONE_PLAIN;
}

static void tell_agreeing(struct answer *answer, const struct outcome *outcome)
{
	size_t identical = outcome->results.identical, close = outcome->results.close;
	size_t all = identical + close + outcome->results.different + outcome->results.unjudged;
	size_t first = identical ? identical : close,
	       short_of = count_short_of_hard_inputs(outcome);

	/* Beside a wrong result, how well the others agree is a detail. */
	if (answer->word) {
		answer_say(answer, "%zu other%s.", identical + close,
			   identical + close == 1 ? " changed schedule agrees"
						  : " changed schedules agree");
		return;
	}
	if (all == 1)
		answer_say(answer, "The one changed schedule agrees");
	else if (first == all && all == 2)
		answer_say(answer, "Both changed schedules agree");
	else if (first == all)
		answer_say(answer, "All %zu changed schedules agree", all);
	else
		answer_say(answer, "%zu of %zu changed schedules agree%s", first, all,
			   first == 1 ? "s" : "");
	if (identical)
		answer_say(answer, "bit for bit");
	if (identical && close)
		answer_say(answer, "and %zu", close);
	if (close)
		answer_say(answer, "within the tolerance");
	/* An error of 4e+05 is alarming until one knows that the value is 1e+12. */
	if (close && outcome->results.largest.error >= 1)
		answer_say(answer, "(off by at most %.2g, on a value of %.2g)",
			   outcome->results.largest.error, outcome->results.largest.base);
	else if (close && outcome->results.largest.error > 0)
		answer_say(answer, "(off by at most %.2g)", outcome->results.largest.error);
	if (!outcome->hard_inputs.tried)
		strbuf_puts(&answer->text, ", but no hard inputs were tried.");
	else if (short_of)
		strbuf_printf(&answer->text,
			      "; hard inputs were tried, but not all of them on %zu.", short_of);
	else if (outcome->hard_inputs.tried < identical + close)
		strbuf_printf(&answer->text, "; hard inputs were tried on %zu.",
			      outcome->hard_inputs.tried);
	else if (!close) /* whether the bits are equal there is not known */
		strbuf_puts(&answer->text, ", and within the tolerance on hard inputs.");
	else
		strbuf_puts(&answer->text, ", on hard inputs too.");
}

/* Returns whether there are any. */
static bool tell_gaps(struct answer *answer, const struct outcome *outcome,
		      const struct survey *survey)
{
	size_t start = answer->text.size, unjudged = outcome->results.unjudged;
	size_t judged =
		outcome->results.identical + outcome->results.close + outcome->results.different;

	if (outcome->schedules.unlaunched)
		answer_say(answer, "Under --launch none, %zu changed schedule%s did not run.",
			   outcome->schedules.unlaunched,
			   text_plural(outcome->schedules.unlaunched));
	else if (unjudged)
		answer_say(answer, "The results of %zu changed schedule%s could not be compared%s.",
			   unjudged, text_plural(unjudged),
			   survey->unjudged ? "; the unclear findings say why" : "");
	else if (survey->unjudged || survey->unsearched || (survey->scheduled && !judged))
		answer_say(answer, "Some results could not be compared.");
	if (outcome->device_code_size[1] && survey->unlaunched)
		answer_say(answer, NEVER_RUN);
	else if (survey->unlaunched)
		answer_say(answer, "No launch uses %zu changed kernel%s or file%s.",
			   survey->unlaunched, text_plural(survey->unlaunched),
			   text_plural(survey->unlaunched));
	if (survey->unreached)
		answer_say(answer, "No input reached some changed lines of %zu kernel%s.",
			   survey->unreached, text_plural(survey->unreached));
	if (survey->narrowed)
		answer_say(answer, "An offset is now computed in 32 bits, which larger buffers "
				   "may overflow.");
	if (outcome->has_old_hazard)
		answer_say(
			answer,
			"Base and head share a race or a similar fault, so a GPU may give other results.");
	if (survey->has_other_inputs)
		answer_say(answer, "Some inputs differ, or could not be compared.");
	if (outcome->schedules.compared && survey->gone.count)
		answer_say(answer, "What head no longer has was not judged.");
	if (outcome->schedules.compared && outcome_may_hide_changes(outcome))
		answer_say(answer, "Some kernels, schedules or files were not compared.");
	return answer->text.size > start;
}

/* A schedule that is `unclear` may well have changed. */
static void tell_unchanged(struct answer *answer, size_t compared, size_t unjudged)
{
	if (!unjudged)
		answer_say(answer,
			   "No machine code or launch changed in the %zu schedule%s compared.",
			   compared, text_plural(compared));
	else if (compared > unjudged)
		answer_say(
			answer,
			"No machine code or launch changed in the schedules that could be judged.");
}

void answer_results(struct answer *answer, const struct outcome *outcome)
{
	struct survey survey = survey_of(outcome);
	bool any_agree = outcome->results.identical || outcome->results.close;

	tell_wrong(answer, &survey);
	tell_candidates(answer, outcome);
	if (!outcome_has_kernels(outcome)) {
		if (!answer->word)
			answer_say(answer, "No kernel was run.");
		answer_decide(answer, TONE_PLAIN, "Not judged");
		return;
	}
	if (any_agree)
		tell_agreeing(answer, outcome);
	else if (!answer->word && survey.searches)
		answer_say(answer,
			   "The tuning candidates that still work agree with base's winner.");
	else if (!answer->word && !survey.scheduled && !survey.unsearched && !survey.unlaunched &&
		 !outcome->results.unjudged && outcome->schedules.compared)
		tell_unchanged(answer, outcome->schedules.compared, survey.unjudged);
	size_t told = answer->text.size;
	bool has_gaps = tell_gaps(answer, outcome, &survey);

	/* Beside a wrong result, the gaps would only make the line long. */
	if (answer->word) {
		strbuf_set_size(&answer->text, told);
		if (has_gaps)
			answer_say(answer, "Not everything else was judged.");
		return;
	}
	if (has_gaps)
		answer_decide(answer, TONE_WARNING, told ? "The same where judged" : "Not judged");
	else if (any_agree)
		answer_decide(answer, tone_of_agreement(outcome),
			      outcome->results.close ? "Close" : "Bit-identical");
	else if (survey.searches)
		answer_decide(answer, TONE_PLAIN, "Close");
	else if (outcome->schedules.compared)
		answer_decide(answer, TONE_GOOD, "The same");
	else if (outcome->device_code_size[1])
		answer_say(answer, NEVER_RUN);
	else
		answer_say(answer,
			   "Nothing was run, since base and head have no schedule in common.");
	answer_decide(answer, TONE_PLAIN, "Not judged");
	if (survey.added && outcome->schedules.compared)
		answer_say(answer, "What is new has nothing to be compared with.");
}
