#include "compare/benchmarks/benchmark_notes.h"

#include "base/text.h"
#include "finding/outcome.h"

enum { MOST_LISTED = 12 };

static const char *list_of(const struct strings *names, struct outcome *outcome)
{
	struct strbuf text = STRBUF_INIT;

	for (size_t i = 0; i < MIN_OF(names->count, MOST_LISTED); i++)
		strbuf_printf(&text, "%s'%s'", i ? ", " : "", names->items[i]);
	if (names->count > MOST_LISTED)
		strbuf_printf(&text, " and %zu more", names->count - MOST_LISTED);
	return strbuf_move_to(&text, &outcome->arena);
}

static void note_directions(const struct benchmark_pairs *pairs, struct outcome *outcome)
{
	const struct benchmark_pair *example = NULL;
	size_t count = 0, moved = 0;

	VEC_EACH (pair, *pairs) {
		if (!pair->trial || pair->trial->better != BETTER_UNKNOWN)
			continue;
		bool moves = pair->ruling.movement != MOVEMENT_NONE;

		if (!count++ || (moves && !moved))
			example = pair;
		moved += moves;
	}
	if (moved)
		outcome_note(
			outcome, true,
			"%zu benchmark%s moved, and nothing says whether for better or worse: %s'%s', %s. "
			"A rule with \"better\" or \"unit\" in the --config file gives the direction.",
			moved, text_plural(moved), moved > 1 ? "the first is " : "",
			example->head->name, benchmark_pair_change(example, outcome));
	else if (example)
		outcome_note(
			outcome, true,
			"Neither file nor configuration gives the direction of %zu benchmark%s, such "
			"as '%s', so a change there is only `unclear`. A rule with \"better\" or "
			"\"unit\" in the --config file gives it.",
			count, text_plural(count), example->head->name);
}

static void note_unlike_pairs(const struct benchmark_pairs *pairs, struct outcome *outcome)
{
	const struct benchmark_pair *moved = NULL, *reset = NULL;
	size_t reset_count = 0;

	VEC_EACH (pair, *pairs) {
		if (pair->other_settings && !pair->head->main && !reset_count++)
			reset = pair;
		if (pair->trial && pair->trial->base == &pair->base->measure && pair->base->gpu &&
		    pair->head->gpu && !text_equal(pair->base->gpu, pair->head->gpu))
			moved = pair;
	}
	if (moved)
		outcome_note(
			outcome, true,
			"Results from different GPU models (base: %s; head: %s) were compared, "
			"as --any-gpu asks.",
			moved->base->gpu, moved->head->gpu);
	if (reset)
		outcome_note(
			outcome, true,
			"Settings differ between base and head for %zu benchmark%s, such as '%s', which "
			"was compared with '%s'.",
			reset_count, text_plural(reset_count), reset->head->name,
			reset->base->name);
}

void benchmark_notes_add(const struct benchmark_pairs *pairs, const struct results *base,
			 const struct results *head, const struct pooling *pooling,
			 struct outcome *outcome)
{
	note_directions(pairs, outcome);
	if (base->cpu && head->cpu && !text_equal(base->cpu, head->cpu))
		outcome_note(
			outcome, true,
			"The benchmarks ran on another host CPU (base: %s; head: %s), which moves "
			"times that are taken on the host.",
			base->cpu, head->cpu);
	note_unlike_pairs(pairs, outcome);
	if (pooling->count)
		outcome_note(
			outcome, pooling->far_apart,
			"Entries that differ in their file or in a column were pooled as repetitions for %zu "
			"benchmark%s, such as '%s' with '%s' and '%s'%s.",
			pooling->count, text_plural(pooling->count), pooling->name,
			pooling->origins[0], pooling->origins[1],
			pooling->far_apart
				? ", although their values lie far apart. If they are different "
				  "results, give them different names, or list the column in benchmarks.x-columns"
				: "");
	if (head->unread.count)
		outcome_note(
			outcome, false,
			"These measurements were not compared: %s. To compare one, give \"better\" in a "
			"rule of the --config file that matches it, as \"* %s\" does.",
			list_of(&head->unread, outcome), head->unread.items[0]);
	outcome->has_unread |= head->unread.count > 0;
	if (head->summaries.count)
		outcome_note(outcome, false, "These rows sum up others, and were left out: %s.",
			     list_of(&head->summaries, outcome));
}
