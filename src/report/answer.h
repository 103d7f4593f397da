/* answer.h - one of a report's three leading lines, and how it is put together.
 *
 * An answer is good only if it holds for all that was given. Whatever was not judged makes it a
 * warning at best, and is named in it.
 */
#ifndef KREPLAY_REPORT_ANSWER_H
#define KREPLAY_REPORT_ANSWER_H

#include "base/strbuf.h"
#include "report/groups.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_WARNING, TONE_BAD, TONE_COUNT };

extern const char *const tone_names[TONE_COUNT];

struct answer {
	const char *key, *label; /* "results" and "Results" */
	const char *word;        /* the short answer, such as "Bit-identical" */
	enum tone tone;
	struct strbuf text; /* whole sentences on one line; names in them are foreign text */
};

/* Each of these has a file of its own. */
void answer_results(struct answer *answer, const struct outcome *outcome);
void answer_cost(struct answer *answer, const struct outcome *outcome, const struct groups *groups);
void answer_code(struct answer *answer, const struct outcome *outcome, const struct groups *groups);

/* The first call decides, so the gravest thing is told first. One without a word does not. */
void answer_decide(struct answer *answer, enum tone tone, const char *word);
/* Starts a sentence, or a piece of one that the caller ends. */
void answer_say(struct answer *answer, const char *format, ...) PRINTF_LIKE(2);
/* Adds a name, cut if it is long. */
void answer_add_name(struct answer *answer, const char *name);

/* Starts a sentence with the group's cause, and where that is. The group must have a `what`. */
void answer_say_cause(struct answer *answer, const struct group *group);

/* The findings of one sort. */
struct tally {
	size_t count;
	const struct finding *first;
};

static inline void tally_add(struct tally *tally, const struct finding *finding)
{
	tally->first = tally->count++ ? tally->first : finding;
}

/* Says "WORDS NAME and 2 more NOUNs.", and decides; unless the tally is empty. */
void answer_tell(struct answer *answer, enum tone tone, const char *word, const char *words,
		 struct tally tally, const char *noun);

/* Whether any kernel or schedule was compared, rather than benchmarks alone. */
bool outcome_has_kernels(const struct outcome *outcome);
/* Whether kernels or launches may have changed with no finding but `unclear` to show it. */
bool outcome_may_hide_changes(const struct outcome *outcome);

#endif
