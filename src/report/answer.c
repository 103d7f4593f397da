#include "report/answer.h"

#include <ctype.h>

#include "base/text.h"

enum { LONGEST_NAME = 100 };

const char *const tone_names[TONE_COUNT] = { "plain", "good", "warning", "bad" };

void answer_decide(struct answer *answer, enum tone tone, const char *word)
{
	if (answer->word || !word)
		return;
	answer->word = word;
	answer->tone = tone;
}

void answer_say(struct answer *answer, const char *format, ...)
{
	va_list args;

	strbuf_separate(&answer->text, " ");
	va_start(args, format);
	strbuf_vprintf(&answer->text, format, args);
	va_end(args);
}

void answer_add_name(struct answer *answer, const char *name)
{
	size_t size = text_cut(span_of(name), LONGEST_NAME);

	strbuf_printf(&answer->text, " %.*s%s", (int)size, name, name[size] ? "..." : "");
}

void answer_say_cause(struct answer *answer, const struct group *group)
{
	answer_say(answer, "%c%s in", toupper((unsigned char)*group->what), group->what + 1);
	answer_add_name(answer, group->where);
}

void answer_tell(struct answer *answer, enum tone tone, const char *word, const char *words,
		 struct tally tally, const char *noun)
{
	if (!tally.count)
		return;
	answer_decide(answer, tone, word);
	answer_say(answer, "%s", words);
	answer_add_name(answer, tally.first->name);
	if (tally.count > 1)
		answer_say(answer, "and %zu more %s%s", tally.count - 1, noun,
			   text_plural(tally.count - 1));
	strbuf_putc(&answer->text, '.');
}

bool outcome_has_kernels(const struct outcome *outcome)
{
	VEC_EACH (finding, outcome->findings)
		if (finding->subject == SUBJECT_KERNELS)
			return true;
	return outcome->kernels.identical || outcome->kernels.unjudged ||
	       outcome->schedules.compared;
}

bool outcome_may_hide_changes(const struct outcome *outcome)
{
	const unsigned changes =
		KIND_BIT(FINDING_CODE) | KIND_BIT(FINDING_SCHEDULE) | KIND_BIT(FINDING_REMOVED);

	VEC_EACH (finding, outcome->findings)
		if (finding->subject == SUBJECT_KERNELS && finding->kind == FINDING_UNCLEAR &&
		    (finding->hides & changes || !finding->hides))
			return true;
	return outcome->kernels.unjudged || outcome->has_unread || outcome->ignored.kernels ||
	       outcome->ignored.schedules;
}
