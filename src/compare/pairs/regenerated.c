#include "compare/pairs/regenerated.h"

#include "base/text.h"

#define KERNEL_KINDS (KIND_BIT(FINDING_SOURCE) | KIND_BIT(FINDING_CODE))
#define LAUNCH_KINDS (KIND_BIT(FINDING_SCHEDULE) | KIND_BIT(FINDING_OUTPUT))

struct kernel_verdict regenerated_judge_stale(const struct kernel *head, struct arena *arena)
{
	static const enum reason reasons[SHORTFALL_COUNT] = { [SHORTFALL_REFUSED] =
								      REASON_COMPILE_ERROR,
							      [SHORTFALL_TIMED_OUT] =
								      REASON_TIMEOUT,
							      [SHORTFALL_CRASHED] = REASON_CRASH };
	const struct shortfall *shortfall = &head->shortfall;

	if (!shortfall_is_failure(shortfall->kind))
		return (struct kernel_verdict){ .change = KERNEL_UNJUDGED };
	return (struct kernel_verdict){ .change = KERNEL_BROKEN,
					.message = arena_strdup(arena, shortfall_words(shortfall)),
					.reason = reasons[shortfall->kind],
					.log = arena_strdup(arena, shortfall->log) };
}

/* One finding for all the kernels of a kind, named after the first. NULL if there are none. */
static struct finding *report_kind(struct comparison *comparison, enum shortfall_kind kind,
				   const char *what, unsigned hides)
{
	const struct kernel *first = NULL;
	size_t count = 0;

	VEC_EACH (kernel, comparison->sides[HEAD]->kernels) {
		if ((*kernel)->shortfall.kind != kind)
			continue;
		count++;
		if (!first || strcmp((*kernel)->name, first->name) < 0)
			first = *kernel;
	}
	if (!first)
		return NULL;
	struct finding *finding = outcome_add(
		comparison->outcome, FINDING_UNCLEAR, first->name, "%s: %s (%zu kernel%s in all)",
		what, shortfall_words(&first->shortfall), count, text_plural(count));

	finding->hides = hides;
	return finding;
}

static void report_loose_files(struct comparison *comparison)
{
	const char *first = NULL;
	size_t count = 0;

	VEC_EACH (kernel, comparison->sides[BASE]->kernels)
		if ((*kernel)->loose && !count++)
			first = (*kernel)->name;
	if (count)
		outcome_add(comparison->outcome, FINDING_UNCLEAR, first,
			    "not regenerated: a loose file has no `input` (%zu file%s in all)",
			    count, text_plural(count))
			->hides = KERNEL_KINDS;
}

void regenerated_report(struct comparison *comparison)
{
	struct outcome *outcome = comparison->outcome;

	report_kind(comparison, SHORTFALL_UNSIZED, "grid and block were not judged",
		    KIND_BIT(FINDING_SCHEDULE));
	report_kind(comparison, SHORTFALL_NO_INPUT, "not regenerated", KERNEL_KINDS | LAUNCH_KINDS);
	struct finding *stopped = report_kind(comparison, SHORTFALL_STOPPED, "not regenerated", 0);

	if (stopped)
		stopped->undone = true;
	if (!comparison->sides[HEAD]->regenerated)
		return;
	report_loose_files(comparison);
	outcome_note(outcome, false,
		     "Head was regenerated from recorded inputs. Its tests were not run, so new "
		     "inputs, other buffers and another order of launches would not show.");
}
