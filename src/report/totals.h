/* totals.h - what the findings add up to: resources and counts on base and on head. */
#ifndef KREPLAY_REPORT_TOTALS_H
#define KREPLAY_REPORT_TOTALS_H

#include "base/strbuf.h"
#include "finding/outcome.h"

enum { TOTALS_MOST_ROWS = 10, SETBACK_COUNT = 4 };

#define NOTABLE_RISE 0.02 /* the least that is worth naming a kernel for */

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

/* The counts of all that changed: each changed schedule, and the changed kernels of the others. */
struct totals totals_of_work(const struct outcome *outcome);

/* The count of a `code` or `schedule` finding that rose most; or without counts, its code. */
struct rise {
	const char *words; /* NULL if nothing was measured */
	double change;     /* head / base - 1, which is negative if all fell */
};
struct rise totals_largest_rise(const struct finding *finding);

/* Whether it moved by enough to show as other than 0.0%. */
bool total_has_moved(const struct total *total);
/* Adds "+12.5%" for 0.125, or "0.0%" without a sign. */
void totals_add_share(struct strbuf *out, double share);
/* The same for the total's change; nothing if base is 0. */
void total_add_change(struct strbuf *out, const struct total *total);

/* Ways of getting worse that deserve naming the kernels. */
extern const struct setback {
	const char *key, *words;
	bool (*befell)(const struct finding *finding);
	void (*describe)(struct strbuf *out, const struct finding *finding);
} setbacks[SETBACK_COUNT];

/* Whether its kernel newly spills, or has a lower occupancy. */
bool totals_is_set_back(const struct finding *finding);

/* Adds the first `most` kernels that it befell, and a count of the rest; nothing if none. */
void setback_add_kernels(struct strbuf *out, const struct setback *setback,
			 const struct outcome *outcome, size_t most);

/* For ordering findings of one kind: the higher, the worse. 0 if nothing was measured. */
double totals_harm(const struct finding *finding);
/* The worse first, and else as in the outcome. */
int totals_harm_order(const struct finding *a, const struct finding *b);

#endif
