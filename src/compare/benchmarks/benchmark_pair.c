#include "compare/benchmarks/benchmark_pair.h"

#include <math.h>

#include "base/match.h"
#include "base/strbuf.h"
#include "base/text.h"
#include "cuda/cpu_device.h"
#include "finding/outcome.h"

enum { TREND_IN_MESSAGE = 5 };

#define EITHER_WAY (KIND_BIT(FINDING_SLOWER) | KIND_BIT(FINDING_FASTER))

static const char *show(struct outcome *outcome, const struct result *result, double value)
{
	double factor;
	const char *unit = unit_for_showing(result->unit_name, value / result->unit.scale, &factor);

	value = value / result->unit.scale * factor;
	return arena_printf(&outcome->arena, "%.*g%s%s", fabs(value) < 1e4 ? 4 : 9, value,
			    *unit ? " " : "", unit);
}

static const char *show_own(struct outcome *outcome, const struct result *result)
{
	return show(outcome, result, result->measure.value);
}

static const char *explain(struct outcome *outcome, const struct result *result)
{
	static const char *const states[] = { [RESULT_SKIPPED] = "is skipped",
					      [RESULT_NOT_FINITE] = "has no finite value",
					      [RESULT_FAILED] = "fails" };

	if (!result->why)
		return states[result->state];
	return arena_printf(&outcome->arena, "%s (%s)", states[result->state], result->why);
}

static void add_trend(struct strbuf *text, const struct benchmark_pair *pair,
		      struct outcome *outcome)
{
	const struct track *track = pair->track;

	if (!track || track->count < 2)
		return;
	size_t shown = MIN_OF(track->count, TREND_IN_MESSAGE);

	strbuf_printf(text, "; the last %zu baseline runs gave", shown);
	for (size_t i = track->count - shown; i < track->count; i++)
		strbuf_printf(text, " %s%s", show(outcome, pair->head, track->points[i].value),
			      i + 1 < track->count ? "," : "");
}

static void describe_change(struct strbuf *text, const struct benchmark_pair *pair,
			    struct outcome *outcome)
{
	double reference = pair->ruling.reference,
	       change = change_of(reference, pair->head->measure.value);

	strbuf_printf(text, "%s -> %s", show(outcome, pair->head, reference),
		      show_own(outcome, pair->head));
	if (isfinite(change))
		strbuf_printf(text, " (%+.1f%%)", change * 100);
	if (pair->ruling.against == AGAINST_RECENT)
		strbuf_puts(text, " against the median of recent baseline runs");
	if (pair->ruling.against == AGAINST_ANCHOR) {
		const struct anchor *anchor = &pair->track->anchor;

		strbuf_printf(text, " against the anchor (%s%s%.12s)",
			      anchor_reason_name(anchor->reason), anchor->commit ? ", commit " : "",
			      anchor->commit ? anchor->commit : "");
	}
}

const char *benchmark_pair_change(const struct benchmark_pair *pair, struct outcome *outcome)
{
	struct strbuf text = STRBUF_INIT;

	describe_change(&text, pair, outcome);
	return strbuf_move_to(&text, &outcome->arena);
}

static bool got_worse(const struct benchmark_pair *pair)
{
	return pair->ruling.up == (pair->trial->better == BETTER_LOWER);
}

bool benchmark_pair_is_implied(const struct benchmark_pair *pair, const struct benchmark_pair *main)
{
	if (!pair->trial)
		return !main || !main->trial || (pair->head ? pair->head : pair->base)->ignored ||
		       (!result_has_value(pair->base) && !result_has_value(pair->head));
	if (pair->ruling.movement == MOVEMENT_NONE)
		return true;
	return main && main->trial && main->ruling.movement != MOVEMENT_NONE &&
	       pair->trial->better && main->trial->better && got_worse(pair) == got_worse(main) &&
	       (main->ruling.movement != MOVEMENT_UNCLEAR ||
		pair->ruling.movement == MOVEMENT_UNCLEAR);
}

static struct finding *report_movement(const struct benchmark_pair *pair, struct outcome *outcome)
{
	const struct trial *trial = pair->trial;
	enum finding_kind kind = got_worse(pair) ? FINDING_SLOWER : FINDING_FASTER;
	struct strbuf text = STRBUF_INIT;
	unsigned hides = 0;

	if (pair->ruling.movement == MOVEMENT_NONE)
		return NULL;
	describe_change(&text, pair, outcome);
	if (trial->better == BETTER_UNKNOWN) {
		hides = EITHER_WAY;
		strbuf_puts(&text,
			    ", but nothing says whether lower or higher is better; give it a "
			    "rule with \"better\" or \"unit\" in the --config file");
	} else if (pair->ruling.movement == MOVEMENT_UNCLEAR) {
		hides = KIND_BIT(kind);
		strbuf_printf(&text, ", past the threshold of %g%% but inside the noise",
			      trial->limits.threshold * 100);
	} else if (trial->better == BETTER_HIGHER) {
		strbuf_puts(&text, ", where higher is better");
	}
	add_trend(&text, pair, outcome);
	struct finding *finding = outcome_add(outcome, hides ? FINDING_UNCLEAR : kind,
					      pair->head->name, "%s", text.data);

	finding->hides = hides;
	finding->change = change_of(pair->ruling.reference, pair->head->measure.value);
	finding->has_change = isfinite(finding->change);
	strbuf_release(&text);
	return finding;
}

bool benchmark_timed_on_cpu_device(const struct result *result)
{
	return result && !result->uncaptured && result->gpu &&
	       text_starts(result->gpu, CPU_DEVICE_NAME) &&
	       !words_hold("byte count instruction allocation register fault",
			   span_of(result->unit.dimension));
}

static struct finding *report_incomparable(const struct benchmark_pair *pair,
					   struct outcome *outcome)
{
	const struct result *base = pair->base, *head = pair->head;
	const char *before = show_own(outcome, base), *after = show_own(outcome, head);
	struct finding *finding;

	if (!text_equal(base->unit.dimension, head->unit.dimension))
		finding = outcome_add(outcome, FINDING_UNCLEAR, head->name,
				      "%s -> %s, and these units do not convert", before, after);
	else if (benchmark_timed_on_cpu_device(base) || benchmark_timed_on_cpu_device(head))
		finding = outcome_add(
			outcome, FINDING_UNCLEAR, head->name,
			"%s -> %s, but %s ran on the CPU device, whose times say nothing of a GPU",
			before, after, benchmark_timed_on_cpu_device(head) ? "head" : "base");
	else
		finding = outcome_add(outcome, FINDING_UNCLEAR, head->name,
				      "%s on %s -> %s on %s, another GPU model; --any-gpu compares "
				      "them all the same",
				      before, base->gpu, after, head->gpu);
	finding->hides = EITHER_WAY;
	return finding;
}

static struct finding *report_valueless(const struct benchmark_pair *pair, bool complete,
					struct outcome *outcome)
{
	const struct result *base = pair->base, *head = pair->head;
	bool had_value = result_has_value(base);

	if (!head || head->state == RESULT_SKIPPED) {
		if (!had_value || !complete)
			return NULL;
		return outcome_add(outcome, FINDING_REMOVED, base->name, "was %s, and now %s",
				   show_own(outcome, base),
				   head ? explain(outcome, head) : "is missing");
	}
	/* Tools write NaN for a size that they do not support, so a new one is no failure. */
	if (!had_value && (head->state != RESULT_FAILED || (base && base->state == RESULT_FAILED)))
		return outcome_add(outcome, FINDING_UNCLEAR, head->name,
				   "%s, and base has no value either", explain(outcome, head));
	struct finding *finding =
		outcome_add(outcome, FINDING_BROKEN, head->name, "%s%s%s", explain(outcome, head),
			    had_value ? "; it was " : "", had_value ? show_own(outcome, base) : "");

	finding->reason = REASON_BENCHMARK;
	return finding;
}

static struct finding *report_finding(const struct benchmark_pair *pair, bool complete,
				      struct outcome *outcome)
{
	if (pair->trial && pair->head)
		return report_movement(pair, outcome);
	if (!result_has_value(pair->head))
		return report_valueless(pair, complete, outcome);
	if (result_has_value(pair->base))
		return report_incomparable(pair, outcome);
	return outcome_add(outcome, FINDING_ADDED, pair->head->name, "%s, %s",
			   show_own(outcome, pair->head),
			   pair->base ? "where base had no value" : "new in head");
}

static void add_row(const struct benchmark_pair *pair, enum row_status status,
		    struct outcome *outcome)
{
	const struct result *base = pair->base, *head = pair->head;
	const struct result *shown = result_has_value(head) || !base ? head : base;
	const struct track *track = pair->track;
	struct arena *arena = &outcome->arena;
	double scale = shown->unit.scale;
	struct benchmark_row row = { arena_strdup(arena, shown->name),
				     status,
				     arena_strdup(arena, shown->unit_name),
				     better_name(pair->trial ? pair->trial->better : shown->better),
				     .base = NAN,
				     .head = NAN,
				     .anchor = NAN };

	if (result_has_value(base) && text_equal(base->unit.dimension, shown->unit.dimension)) {
		row.base = base->measure.value / scale;
		row.base_range[0] = base->measure.low / scale;
		row.base_range[1] = base->measure.high / scale;
	}
	if (result_has_value(head)) {
		row.head = head->measure.value / scale;
		row.head_range[0] = head->measure.low / scale;
		row.head_range[1] = head->measure.high / scale;
		row.samples = head->measure.count;
	}
	if (track) {
		double *trend = ARENA_NEW(arena, double, track->count);

		for (size_t i = 0; i < track->count; i++)
			trend[i] = track->points[i].value / scale;
		row.trend = trend;
		row.trend_count = track->count;
		row.anchor = track->anchor.measure.value / scale;
		row.anchor_reason = anchor_reason_name(track->anchor.reason);
		row.anchor_commit = arena_strdup(arena, track->anchor.commit);
	}
	VEC_PUSH(outcome->benchmarks.rows, row);
}

void benchmark_pair_report(const struct benchmark_pair *pair, bool complete,
			   struct outcome *outcome)
{
	if ((pair->head ? pair->head : pair->base)->ignored) {
		outcome->ignored.benchmarks++;
		add_row(pair, STATUS_IGNORED, outcome);
		return;
	}
	struct finding *finding = report_finding(pair, complete, outcome);
	enum finding_kind kind = finding ? finding->kind : FINDING_KIND_COUNT;

	if (finding)
		finding->subject = SUBJECT_BENCHMARKS;
	outcome->benchmarks.judged +=
		(pair->trial && kind != FINDING_UNCLEAR) || kind == FINDING_BROKEN;
	outcome->benchmarks.compared +=
		pair->trial || (result_has_value(pair->base) && (pair->head || complete)) ||
		kind == FINDING_BROKEN || kind == FINDING_UNCLEAR;
	add_row(pair,
		finding       ? STATUS_FOUND + kind
		: pair->trial ? STATUS_SAME
			      : STATUS_SKIPPED,
		outcome);
}
