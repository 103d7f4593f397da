/* answers.h - the three lines that every report leads with: results, cost and code. */
#ifndef KREPLAY_REPORT_ANSWERS_H
#define KREPLAY_REPORT_ANSWERS_H

#include "report/answer.h"

enum question { QUESTION_RESULTS, QUESTION_COST, QUESTION_CODE, QUESTION_COUNT };

struct answers {
	struct answer items[QUESTION_COUNT];
};

struct answers answers_of(const struct outcome *outcome, const struct groups *groups);
void answers_release(struct answers *answers);

#endif
