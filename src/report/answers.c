#include "report/answers.h"

static void answer_nothing(struct answers *answers, const struct outcome *outcome)
{
	static const char *const words[] = { "Not judged", "Not measured", "Not compared" };

	for (enum question question = 0; question < QUESTION_COUNT; question++)
		answer_decide(&answers->items[question],
			      outcome->verdict == VERDICT_BASELINE ? TONE_PLAIN : TONE_WARNING,
			      words[question]);
	answer_say(&answers->items[QUESTION_RESULTS], "%s",
		   outcome->verdict == VERDICT_BASELINE  ? "This run only stores a baseline."
		   : outcome->verdict == VERDICT_SKIPPED ? "This run was skipped."
		   : outcome->verdict == VERDICT_ERROR   ? "An error stopped this run."
							 : "Nothing was compared.");
}

/* What a part of the work showed to be fine may not be so in the rest. */
static void doubt_all(struct answers *answers)
{
	for (struct answer *own = answers->items; own < answers->items + QUESTION_COUNT; own++)
		if (own->tone == TONE_GOOD) {
			own->tone = TONE_WARNING;
			own->word = "Incomplete";
		}
}

struct answers answers_of(const struct outcome *outcome, const struct groups *groups)
{
	struct answers answers = { { { "results", "Results", .text = STRBUF_INIT },
				     { "cost", "Cost", .text = STRBUF_INIT },
				     { "code", "Code", .text = STRBUF_INIT } } };
	struct answer *results = &answers.items[QUESTION_RESULTS];
	struct partition shard = outcome->sharding.shard;

	if (!outcome->compared) {
		answer_nothing(&answers, outcome);
		return answers;
	}
	answer_results(results, outcome);
	answer_cost(&answers.items[QUESTION_COST], outcome, groups);
	answer_code(&answers.items[QUESTION_CODE], outcome, groups);
	/* To save work is no merit in code that is wrong. */
	if (results->tone == TONE_BAD && answers.items[QUESTION_COST].tone == TONE_GOOD)
		answers.items[QUESTION_COST].tone = TONE_PLAIN;
	if (shard.count > 1)
		answer_say(results, "These lines cover only shard %u of %u.", shard.index,
			   shard.count);
	if (outcome->verdict == VERDICT_ERROR)
		answer_say(results, "The run ended with an error.");
	if (shard.count > 1 || outcome->verdict == VERDICT_ERROR)
		doubt_all(&answers);
	return answers;
}

void answers_release(struct answers *answers)
{
	for (enum question question = 0; question < QUESTION_COUNT; question++)
		strbuf_release(&answers->items[question].text);
}
