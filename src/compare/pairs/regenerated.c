#include "compare/pairs/regenerated.h"

#include "base/text.h"

#define KERNEL_KINDS (KIND_BIT(FINDING_SOURCE) | KIND_BIT(FINDING_CODE))
#define LAUNCH_KINDS (KIND_BIT(FINDING_SCHEDULE) | KIND_BIT(FINDING_OUTPUT))

/* One input may stand for several entries, or for several architectures. */
enum closeness { SAME_KERNEL, SAME_ENTRY, SAME_TARGET, CLOSENESS_COUNT };

static struct span input_key(const struct kernel *kernel, enum closeness closeness,
			     struct arena *arena)
{
	struct digest *key = ARENA_NEW(arena, struct digest, 1);
	struct hasher hasher;

	hasher_init(&hasher);
	hasher_add_number(&hasher, closeness);
	hasher_add_text(&hasher, kernel->input);
	hasher_add_text(&hasher, kernel->arch);
	hasher_add_text(&hasher, closeness <= SAME_ENTRY ? kernel->name : "");
	if (closeness == SAME_KERNEL)
		hasher_add_digest(&hasher, &kernel->program);
	*key = hasher_finish(&hasher);
	return digest_span(key);
}

/* Pairing by text would take two kernels that swapped their sources for unchanged ones. */
void regenerated_pair_by_input(struct comparison *comparison)
{
	struct map by_input = { 0 }, launched = { 0 };
	struct arena arena = { 0 };

	VEC_EACH (base, comparison->sides[BASE]->kernels)
		for (enum closeness c = 0; (*base)->input && c < CLOSENESS_COUNT; c++)
			map_keep_first(&by_input, input_key(*base, c, &arena), *base);
	VEC_EACH (schedule, comparison->sides[HEAD]->schedules)
		for (struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
			if (by_input.count && op->kernel)
				map_keep_first(&launched,
					       (struct span){ (char *)&op->kernel, sizeof(void *) },
					       op);
	VEC_EACH (head, comparison->sides[HEAD]->kernels) {
		const struct kernel *base = NULL;

		if (!(*head)->input ||
		    map_get(&launched, (struct span){ (char *)head, sizeof(void *) }))
			continue;
		for (enum closeness c = 0; !base && c < CLOSENESS_COUNT; c++)
			base = map_get(&by_input, input_key(*head, c, &arena));
		if (base)
			kernels_note_pair(comparison, base, *head, NULL);
	}
	map_release(&by_input);
	map_release(&launched);
	arena_release(&arena);
}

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
