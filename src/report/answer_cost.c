/* answer_cost.c - what did the change cost or save? Times come first, then limits, then counts. */
#include "report/answer.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "report/built.h"
#include "report/totals.h"

/* A total that moved by less than this is about the same. */
#define NOTABLE_CHANGE 0.01

struct survey {
	struct tally slower, faster, moved, untimed, crossings;
	struct tally setbacks; /* kernels that newly spill or lose occupancy */
	size_t changed;        /* kernels and schedules */
	size_t uncounted;      /* of those */
	int64_t more_launches;
	bool hides_resources, has_lone, is_sampled, is_broken;
};

static void survey_kernels(struct survey *survey, const struct finding *finding)
{
	enum finding_kind kind = finding->kind;

	survey->hides_resources |= (finding->hides & KIND_BIT(FINDING_RESOURCES)) != 0;
	survey->has_lone |= kind == FINDING_REMOVED || (kind == FINDING_ADDED && !finding->renamed);
	if (kind != FINDING_CODE && kind != FINDING_BROKEN && kind != FINDING_SCHEDULE)
		return;
	survey->changed++;
	survey->is_broken |= kind == FINDING_BROKEN;
	survey->uncounted += !finding->cost;
	survey->is_sampled |= finding->cost && finding->cost->sampled;
	survey->more_launches += (int64_t)finding->head_launches - (int64_t)finding->base_launches;
	if (totals_is_set_back(finding))
		tally_add(&survey->setbacks, finding);
}

static struct survey survey_of(const struct outcome *outcome)
{
	struct survey survey = { 0 };

	VEC_EACH (finding, outcome->findings) {
		enum finding_kind kind = finding->kind;
		bool is_benchmark = finding->subject == SUBJECT_BENCHMARKS;

		if (kind == FINDING_SLOWER || kind == FINDING_FASTER)
			tally_add(kind == FINDING_SLOWER ? &survey.slower : &survey.faster,
				  finding);
		else if (kind == FINDING_UNCLEAR && (finding->has_change || finding->change != 0))
			tally_add(&survey.moved, finding);
		else if (is_benchmark ? kind != FINDING_ADDED
				      : finding->hides & KIND_BIT(FINDING_SLOWER))
			tally_add(&survey.untimed, finding);
		else if (kind == FINDING_RESOURCES)
			tally_add(&survey.crossings, finding);
		if (!is_benchmark)
			survey_kernels(&survey, finding);
	}
	return survey;
}

/* Findings are sorted by the size of their change. */
static void tell_movement(struct answer *answer, enum tone tone, const char *word,
			  struct tally tally, const char *how)
{
	if (!tally.count)
		return;
	answer_decide(answer, tone, word);
	answer_say(answer, "%zu %s%s %s%s", tally.count,
		   tally.first->subject == SUBJECT_BENCHMARKS ? "benchmark" : "GPU time",
		   text_plural(tally.count), how, tally.count > 1 ? ", most of all" : ":");
	answer_add_name(answer, tally.first->name);
	if (tally.first->has_change)
		answer_say(answer, "(%+.1f%%)", 100 * tally.first->change);
	strbuf_putc(&answer->text, '.');
}

static void tell_crossings(struct answer *answer, const struct groups *groups, struct tally tally)
{
	VEC_EACH (group, *groups) {
		if (group->example->kind != FINDING_RESOURCES)
			continue;
		answer_decide(answer, TONE_BAD, "Over a limit");
		answer_say_cause(answer, group);
		if (tally.count > group->count)
			strbuf_printf(&answer->text, ", and %zu more crossed a limit",
				      tally.count - group->count);
		strbuf_putc(&answer->text, '.');
		return;
	}
}

struct balance {
	bool measured, rose, fell;
	bool rose_in_places; /* in some kernel or schedule, whatever the totals did */
	bool of_code_size;   /* nothing ran, so the totals are the compiler's */
};

/* Lists the totals that moved notably, as the end of a sentence. */
static void add_movements(struct answer *answer, struct totals totals, struct balance *balance)
{
	enum { MOST_NAMED = 3 };
	size_t named = 0;

	balance->measured = true;
	for (const struct total *row = totals.rows; row < totals.rows + totals.count; row++) {
		if (fabs((double)row->head - (double)row->base) <=
		    NOTABLE_CHANGE * (double)row->base)
			continue;
		/* A rise is named even if there is no more room for a fall. */
		if (named >= MOST_NAMED && (row->head < row->base || balance->rose))
			continue;
		*(row->head > row->base ? &balance->rose : &balance->fell) = true;
		strbuf_puts(&answer->text, named++ ? ", " : " ");
		if (row->base)
			total_add_change(&answer->text, row);
		else
			strbuf_printf(&answer->text, "%" PRIu64 " new", row->head);
		answer_say(answer, "%s", row->words);
	}
	strbuf_puts(&answer->text, named ? "." : " no total moved by more than 1%.");
}

static void tell_launches(struct answer *answer, int64_t more, struct balance *balance)
{
	if (!more)
		return;
	*(more > 0 ? &balance->rose : &balance->fell) = true;
	answer_say(answer, "There %s %" PRId64 " %s launch%s.", imaxabs(more) == 1 ? "is" : "are",
		   more > 0 ? more : -more, more > 0 ? "more" : "fewer",
		   imaxabs(more) == 1 ? "" : "es");
}

static void tell_largest_rise(struct answer *answer, const struct finding *finding)
{
	struct rise rise = totals_largest_rise(finding);

	answer_say(answer, "The largest rise is %+.0f%% %s, in", 100 * rise.change, rise.words);
	answer_add_name(answer, finding->name);
	strbuf_putc(&answer->text, '.');
}

/* After a slowdown or a crossed limit, smaller rises would only make the line long. */
static struct balance tell_totals(struct answer *answer, const struct outcome *outcome,
				  const struct groups *groups, const struct survey *survey)
{
	struct totals work = totals_of_work(outcome), code = totals_of(outcome, FINDING_CODE);
	struct balance balance = { 0 };

	tell_launches(answer, survey->more_launches, &balance);
	if (work.count) {
		answer_say(answer, "Counted work (not time) in %s changed%s:",
			   survey->uncounted ? "part of what" : "what",
			   survey->is_sampled ? ", from a sample" : "");
		add_movements(answer, work, &balance);
	} else if (code.count) {
		answer_say(answer, "In the compiled code of %zu kernel%s:", code.findings,
			   text_plural(code.findings));
		add_movements(answer, code, &balance);
		balance.of_code_size = !survey->more_launches;
	}
	if (answer->tone == TONE_BAD)
		return balance;
	if (groups->costliest && (work.count ? work : code).findings > 1)
		tell_largest_rise(answer, groups->costliest);
	answer_tell(answer, TONE_PLAIN, NULL, "Registers newly spill or occupancy falls in",
		    survey->setbacks, "kernel");
	balance.rose_in_places = groups->costliest || survey->setbacks.count;
	return balance;
}

/* Less code may well do more work, so only counts can make the answer good. */
static void weigh(struct answer *answer, struct balance balance, bool doubtful)
{
	if (balance.fell && (balance.rose || balance.rose_in_places))
		answer_decide(answer, TONE_WARNING, "Mixed");
	else if (balance.rose)
		answer_decide(answer, TONE_WARNING, balance.of_code_size ? "Larger" : "Higher");
	else if (balance.rose_in_places)
		answer_decide(answer, TONE_WARNING, "Higher in places");
	else if (balance.fell && balance.of_code_size)
		answer_decide(answer, TONE_PLAIN, "Smaller");
	else if (balance.fell)
		answer_decide(answer, doubtful ? TONE_PLAIN : TONE_GOOD, "Lower");
	else if (balance.measured)
		answer_decide(answer, TONE_PLAIN,
			      balance.of_code_size ? "About the same size" : "About the same");
}

static void tell_steady(struct answer *answer, const struct outcome *outcome,
			const struct survey *survey)
{
	size_t judged = outcome->benchmarks.judged;

	if (survey->slower.count || survey->faster.count || survey->moved.count)
		return;
	if (judged)
		answer_say(answer, "No benchmark moved past its threshold (%zu judged).", judged);
	if (outcome->measured.timings.count)
		answer_say(answer, "No GPU time moved past the threshold.");
}

static void tell_size(struct answer *answer, const struct outcome *outcome)
{
	if (outcome->device_code_size[0] == outcome->device_code_size[1])
		return;
	answer_say(answer, "All device code: ");
	built_add_size(&answer->text, outcome);
	strbuf_putc(&answer->text, '.');
}

void answer_cost(struct answer *answer, const struct outcome *outcome, const struct groups *groups)
{
	struct survey survey = survey_of(outcome);
	bool timed = outcome->benchmarks.judged || outcome->measured.timings.count;
	bool doubtful = survey.untimed.count || survey.hides_resources || survey.has_lone ||
			outcome->ignored.benchmarks || outcome_may_hide_changes(outcome);

	tell_movement(answer, TONE_BAD, "Slower", survey.slower, "got worse");
	tell_crossings(answer, groups, survey.crossings);
	tell_movement(answer, TONE_WARNING, "Unclear", survey.moved,
		      "moved but could not be judged");
	tell_movement(answer, doubtful ? TONE_WARNING : TONE_GOOD, "Faster", survey.faster,
		      "got better");
	tell_steady(answer, outcome, &survey);
	answer_tell(answer, TONE_WARNING, timed ? "Partly measured" : "Not measured",
		    "Speed could not be judged for", survey.untimed, "case");
	/* A time that was measured outweighs the size of the code. */
	if (outcome->measured.timings.count && survey.changed)
		answer_decide(answer, TONE_PLAIN, "About the same");
	struct balance balance = tell_totals(answer, outcome, groups, &survey);

	if (balance.fell && survey.is_broken) {
		answer_decide(answer, TONE_WARNING, "Unclear");
		answer_say(answer, "Head is broken, so what looks saved may be work left undone.");
	}
	weigh(answer, balance, doubtful || survey.uncounted || survey.is_sampled);
	if (timed && survey.changed)
		answer_decide(answer, TONE_PLAIN, "About the same");
	else if (survey.changed && !answer->word)
		answer_say(answer, "Nothing that changed could be counted or timed.");
	else if (timed || outcome->schedules.compared || outcome->kernels.identical ||
		 outcome->kernels.source)
		answer_decide(answer, doubtful ? TONE_PLAIN : TONE_GOOD,
			      doubtful ? "The same in what was compared" : "The same");
	answer_decide(answer, TONE_WARNING, "Not measured");
	tell_size(answer, outcome);
}
