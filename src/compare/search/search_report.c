#include "compare/search/search_report.h"

#include <math.h>

#include "base/text.h"
#include "compare/pairs/findings.h"

enum { MOST_FAILURES_NOTED = 20 };

struct candidate_counts {
	size_t survivors, changed, unchecked;
	const struct candidate *first_failed, *first_unchecked;
};

static struct candidate_counts count_candidates(const struct tuning *tuning, enum side side)
{
	struct candidate_counts counts = { 0 };

	VEC_EACH (candidate, tuning->sides[side].candidates) {
		bool unchecked = candidate_survives(candidate) && candidate->row.message;

		counts.survivors += candidate_survives(candidate);
		counts.changed += candidate->changed && (side == HEAD || !candidate->namesake);
		counts.unchecked += unchecked;
		if (!candidate_survives(candidate) && !counts.first_failed)
			counts.first_failed = candidate;
		if (unchecked && !counts.first_unchecked)
			counts.first_unchecked = candidate;
	}
	return counts;
}

static int best_first(const void *left, const void *right)
{
	const struct candidate_row *a = left, *b = right;
	double x = a->reason || isnan(a->score) ? INFINITY : a->score,
	       y = b->reason || isnan(b->score) ? INFINITY : b->score;

	if (!a->reason != !b->reason)
		return a->reason ? 1 : -1;
	return x != y ? (x < y ? -1 : 1) : strcmp(a->name, b->name);
}

static const char *name_of(const struct candidate *candidate, struct arena *arena)
{
	return candidate ? arena_strdup(arena, candidate->schedule->name) : NULL;
}

static struct search_row make_row(const struct tuning *tuning, struct arena *arena)
{
	const struct tuning_side *head = &tuning->sides[HEAD];
	struct candidate_row *rows = ARENA_NEW(arena, struct candidate_row, head->candidates.count);

	for (size_t i = 0; i < head->candidates.count; i++) {
		const struct candidate *candidate = &head->candidates.items[i];

		rows[i] = candidate->row;
		rows[i].name = name_of(candidate, arena);
		rows[i].newly_fails = rows[i].reason && candidate_survives(candidate->namesake);
	}
	qsort(rows, head->candidates.count, sizeof *rows, best_first);
	return (struct search_row){ arena_strdup(arena, tuning->name),
				    tuning->ranked_by,
				    name_of(tuning->sides[BASE].winner, arena),
				    name_of(head->winner, arena),
				    rows,
				    head->candidates.count };
}

static void add_notes(struct outcome *outcome, const struct search_row *row, size_t survivors)
{
	const char *how =
		row->ranked_by == RANKED_BY_TIME
			? "by time on the GPU"
			: "by the CPU device's counts, which are not time, as there is no GPU";
	size_t failures = row->candidate_count - survivors;

	if (row->head_winner)
		outcome_note(outcome, false,
			     "Search '%s': %zu of %zu candidates survive, and %s ranks first %s.",
			     row->name, survivors, row->candidate_count, row->head_winner, how);
	else
		outcome_note(outcome, false,
			     "Search '%s': %zu of %zu candidates survive; none was ranked.",
			     row->name, survivors, row->candidate_count);
	for (size_t i = 0; i < MIN_OF(failures, MOST_FAILURES_NOTED); i++) {
		const struct candidate_row *failed = &row->candidates[survivors + i];

		outcome_note(outcome, failed->newly_fails, "Search '%s': %s %s (%s): %s", row->name,
			     failed->name, failed->newly_fails ? "newly fails" : "fails",
			     reason_names[failed->reason], failed->message);
	}
	if (failures > MOST_FAILURES_NOTED)
		outcome_note(outcome, false,
			     "Search '%s': %zu more candidates fail; --json lists them.", row->name,
			     failures - MOST_FAILURES_NOTED);
}

static struct finding *locate(struct outcome *outcome, const struct tuning *tuning, enum side side,
			      struct finding *finding)
{
	finding_locate(outcome, finding, tuning->sides[side].candidates.items[0].schedule->origin);
	return finding;
}

static void report_no_survivor(struct outcome *outcome, const struct tuning *tuning,
			       const struct candidate *example)
{
	bool was_so =
		tuning->sides[BASE].candidates.count && !count_candidates(tuning, BASE).survivors;
	struct finding *finding =
		locate(outcome, tuning, HEAD,
		       outcome_add(outcome, was_so ? FINDING_UNCLEAR : FINDING_BROKEN, tuning->name,
				   "no candidate of this search survives%s; %s: %s",
				   was_so ? " on either side" : "", example->schedule->name,
				   example->row.message));

	finding->reason = was_so ? REASON_NONE : example->row.reason;
	finding->hides = was_so ? KIND_BIT(FINDING_OUTPUT) : 0;
}

static void report_inconclusive(struct outcome *outcome, const struct tuning *tuning,
				const struct candidate_counts *counts)
{
	const char *inconclusive = tuning->sides[HEAD].inconclusive;

	if (!inconclusive && counts->unchecked)
		inconclusive = arena_printf(&outcome->arena,
					    "%zu candidate%s could not be checked, such as %s: %s",
					    counts->unchecked, text_plural(counts->unchecked),
					    counts->first_unchecked->schedule->name,
					    counts->first_unchecked->row.message);
	if (inconclusive)
		locate(outcome, tuning, HEAD,
		       outcome_add(outcome, FINDING_UNCLEAR, tuning->name, "results not judged: %s",
				   inconclusive))
			->hides = KIND_BIT(FINDING_OUTPUT);
}

static void report_changed(struct outcome *outcome, const struct tuning *tuning, size_t changed,
			   bool compared)
{
	struct finding *finding = outcome_add(
		outcome, FINDING_SCHEDULE, tuning->name,
		"%zu candidate%s of this search changed, came or went%s", changed,
		text_plural(changed),
		compared ? "; only the winners can fail the run" : ", and none could be compared");

	finding->advisory = compared;
	finding->gist = "tuning candidates changed";
	locate(outcome, tuning, HEAD, finding);
}

void search_report(struct comparison *comparison, const struct tuning *tuning, bool compared)
{
	struct outcome *outcome = comparison->outcome;
	struct candidate_counts counts = count_candidates(tuning, HEAD);
	size_t changed = counts.changed + count_candidates(tuning, BASE).changed;

	if (tuning->undone) {
		comparison->undone++;
		locate(outcome, tuning, HEAD,
		       outcome_add(outcome, FINDING_UNCLEAR, tuning->name,
				   "this search had not ended when --time-budget ran out"));
		return;
	}
	struct search_row row = make_row(tuning, &outcome->arena);

	VEC_PUSH(outcome->measured.searches, row);
	add_notes(outcome, &row, counts.survivors);
	report_inconclusive(outcome, tuning, &counts);
	if (!counts.survivors && counts.first_failed)
		report_no_survivor(outcome, tuning, counts.first_failed);
	if (tuning->sides[BASE].candidates.count && changed)
		report_changed(outcome, tuning, changed, compared);
	else if (!tuning->sides[BASE].candidates.count && !comparison->profiling)
		locate(outcome, tuning, HEAD,
		       outcome_add(outcome, FINDING_ADDED, tuning->name,
				   "a search is on head only"));
}

void search_report_absent(struct comparison *comparison, const struct tuning *tuning)
{
	struct outcome *outcome = comparison->outcome;

	if (comparison_head_is_whole(comparison))
		locate(outcome, tuning, BASE,
		       outcome_add(outcome, FINDING_REMOVED, tuning->name,
				   "a search is on base only"));
	else
		outcome_add(outcome, FINDING_UNCLEAR, tuning->name,
			    "this search was not run, as head's capture is incomplete")
			->hides = KIND_BIT(FINDING_REMOVED);
}
