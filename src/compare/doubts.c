/* doubts.c - schedules that a recording could not pin down: unstable, incomplete, or with gaps. */
#include <inttypes.h>

#include "base/text.h"
#include "compare/comparison.h"

const char *doubt_about(const struct schedule *schedule)
{
	if (!schedule)
		return NULL;
	return schedule->incomplete ? "its process was killed" : schedule->unstable;
}

bool doubt_parts_kernels(const struct op *base, const struct op *head)
{
	return (base->varies || head->varies) &&
	       !digest_equal(&base->kernel->identity, &head->kernel->identity);
}

void doubt_settle(struct comparison *comparison, struct schedule_pair *pair)
{
	const struct schedule *base = pair->pairing.sides[BASE], *head = pair->pairing.sides[HEAD];
	const char *why = doubt_about(head) ? doubt_about(head) : doubt_about(base);
	const char *difference = pair->diff.message;

	if (!base || !why)
		return;
	for (size_t i = 0; !difference && i < head->op_count; i++)
		if (head->ops[i].kernel &&
		    doubt_parts_kernels(&base->ops[pair->pairing.ops[HEAD][i]], &head->ops[i]))
			difference = arena_printf(&comparison->arena,
						  "launch %zu (%s) is of another kernel", i + 1,
						  head->ops[i].kernel->name);
	if (!difference)
		return;
	schedule_finding(comparison->outcome, head,
			 outcome_add(comparison->outcome, FINDING_UNCLEAR, head->name,
				     "it differs, but may do so by chance, since on %s %s: %s",
				     doubt_about(head) ? "head" : "base", why, difference))
		->hides = KIND_BIT(FINDING_SCHEDULE) | KIND_BIT(FINDING_OUTPUT);
	pair->diff = (struct schedule_diff){ 0 };
	pair->to_launch = false;
}

void doubts_note_gaps(struct comparison *comparison)
{
	const char *example = NULL;
	size_t schedules = 0;
	uint64_t count = 0;

	VEC_EACH (schedule, comparison->sides[HEAD]->schedules) {
		schedules += schedule->gap_count > 0;
		for (size_t i = 0; i < schedule->gap_count; i++) {
			example = example ? example : schedule->gaps[i].what;
			count += schedule->gaps[i].count;
		}
	}
	if (example)
		outcome_note(
			comparison->outcome, false,
			"%" PRIu64
			" operation%s in %zu schedule%s cannot be replayed, such as %s. They are compared by name and number only.",
			count, text_plural(count), schedules, text_plural(schedules), example);
}
