#include "finding/costs.h"

#include <inttypes.h>
#include <math.h>

#include "base/strbuf.h"

#define NOTABLE_RATIO 1.5
#define LEAST_SHOWN 0.005 /* a smaller change would read "1.00x" */

#define COUNT_WORDS(id, key, words) words,
static const char *const count_words[CPU_COUNT_KINDS] = { CPU_COUNTS(COUNT_WORDS) };

/* The counts that messages show and that the threshold gates. The rest divide up the first. */
static const struct {
	enum cpu_count count;
	const char *meaning; /* of a notable rise */
} telling[] = {
	{ CPU_COUNT_INSTRUCTIONS, NULL },
	{ CPU_COUNT_GLOBAL_BYTES, NULL },
	{ CPU_COUNT_GLOBAL_SECTORS, "these accesses are less coalesced" },
	{ CPU_COUNT_BANK_CONFLICTS, "more threads of a warp meet in one bank" },
	{ CPU_COUNT_DIVERGENT_BRANCHES, NULL },
	{ CPU_COUNT_BARRIERS, NULL },
};

static bool rose_by(const struct cost *cost, enum cpu_count count, double ratio)
{
	return (double)cost->head[count] > (double)cost->base[count] * ratio;
}

/* More sectors mean worse coalescing only if the bytes did not rise with them. */
static bool is_notable(const struct cost *cost, enum cpu_count count)
{
	double bytes = (double)cost->head[CPU_COUNT_GLOBAL_BYTES] /
		       (double)MAX_OF(cost->base[CPU_COUNT_GLOBAL_BYTES], 1);

	return rose_by(cost, count,
		       NOTABLE_RATIO * (count == CPU_COUNT_GLOBAL_SECTORS ? MAX_OF(bytes, 1) : 1));
}

static void add_count(struct strbuf *out, const struct cost *cost, size_t row)
{
	enum cpu_count count = telling[row].count;
	uint64_t base = cost->base[count], head = cost->head[count];

	strbuf_separate(out, ", ");
	if (base)
		strbuf_printf(out, head > 2 * base ? "%.1fx " : "%.2fx ",
			      (double)head / (double)base);
	strbuf_printf(out, "%s (%" PRIu64 " -> %" PRIu64 ")", count_words[count], base, head);
	if (telling[row].meaning && is_notable(cost, count))
		strbuf_printf(out, ": %s", telling[row].meaning);
}

void costs_attach(struct outcome *outcome, struct finding *finding, const struct cost *cost,
		  double threshold)
{
	struct strbuf moved = STRBUF_INIT;
	const char *otherwise = "unchanged";

	finding->cost = cost;
	finding->gated = threshold > 0 && !cost;
	if (finding->gated)
		finding->message =
			arena_printf(&outcome->arena,
				     "%s; there are no counts to hold against --count-threshold",
				     finding->message);
	if (!cost)
		return;
	for (size_t i = 0; i < COUNT_OF(telling); i++) {
		double base = (double)cost->base[telling[i].count];
		double change = fabs((double)cost->head[telling[i].count] - base);
		bool gated = threshold > 0 && rose_by(cost, telling[i].count, 1 + threshold / 100);

		if (gated || change > LEAST_SHOWN * base)
			add_count(&moved, cost, i);
		if (change > 0)
			otherwise = "nearly unchanged";
		finding->gated |= gated;
	}
	finding->message = arena_printf(&outcome->arena, "%s; PTX counts%s: %s%s", finding->message,
					cost->sampled ? " from a sample of blocks" : "",
					moved.size ? moved.data : otherwise,
					finding->gated ? ", past --count-threshold" : "");
	strbuf_release(&moved);
}
