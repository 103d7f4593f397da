/* totals.h - what the findings add up to: resources and counts on base and on head. */
#ifndef KREPLAY_REPORT_TOTALS_H
#define KREPLAY_REPORT_TOTALS_H

#include "base/strbuf.h"
#include "finding/outcome.h"

enum { TOTALS_MOST_ROWS = 10, SETBACK_COUNT = 4 };

/* Less is better in every row. */
struct total {
	const char *key, *words;
	uint64_t base, head;
	size_t helped, hurt;
};

struct totals {
	const char *key, *noun; /* "kernels" and "kernel", or the same for schedules */
	size_t findings;        /* that have something to count */
	struct total rows[TOTALS_MOST_ROWS];
	size_t count;
};

/* Over the `code` findings, or over the `schedule` ones. Rows that none measured are left out. */
struct totals totals_of(const struct outcome *outcome, enum finding_kind kind);

/* Adds "+12.5%"; nothing if base is 0. */
void total_add_change(struct strbuf *out, const struct total *total);

/* Ways of getting worse that deserve naming the kernels. */
extern const struct setback {
	const char *key, *words;
	bool (*befell)(const struct finding *finding);
	void (*describe)(struct strbuf *out, const struct finding *finding);
} setbacks[SETBACK_COUNT];

/* Adds the first `most` kernels that it befell, and a count of the rest; nothing if none. */
void setback_add_kernels(struct strbuf *out, const struct setback *setback,
			 const struct outcome *outcome, size_t most);

/* For ordering findings of one kind: the higher, the worse. 0 if nothing was measured. */
double totals_harm(const struct finding *finding);

#endif
