#include "compare/benchmarks/benchmarks.h"

#include "base/file.h"
#include "base/match.h"
#include "base/text.h"
#include "benchmark/history.h"
#include "capture/capture.h"
#include "compare/benchmarks/benchmark_notes.h"
#include "compare/benchmarks/pairing.h"
#include "compare/benchmarks/renames.h"
#include "finding/outcome.h"

struct comparison {
	const struct bench_settings *settings;
	struct outcome *outcome;
	struct arena arena;
	struct results results[SIDES];
	struct history history;
	bool uncaptured; /* of head's files, and so of base's, which the same workflow made */
	const char *devices[SIDES]; /* of the captures; each may be NULL */
	struct pooling pooling;
	struct benchmark_pairs pairs;
	struct trial *trials;
	size_t trial_count;
	struct suite suite;
};

static void comparison_release(struct comparison *comparison)
{
	results_release(&comparison->results[BASE]);
	results_release(&comparison->results[HEAD]);
	history_release(&comparison->history);
	arena_release(&comparison->arena);
}

static const struct capture_file *history_file_of(const struct capture *capture)
{
	VEC_EACH (file, capture->benchmarks)
		if (text_equal(file->path, HISTORY_PATH))
			return file;
	return NULL;
}

static const char *place_of(struct comparison *comparison, const struct capture *capture,
			    const struct capture_file *file)
{
	if (file->shown_as)
		return file->shown_as;
	return arena_printf(&comparison->arena, "%s/%s", capture->shown_as, file->path);
}

static bool is_lone_file(const struct capture *capture)
{
	return capture && !capture->root && capture->benchmarks.count == 1;
}

static const char *stem_of(struct comparison *comparison, const struct capture_file *file)
{
	const char *name = path_name(file->path), *dot = strrchr(name, '.');

	return dot ? arena_copy(&comparison->arena, name, (size_t)(dot - name)) : name;
}

static bool all_uncaptured(const struct capture *head)
{
	VEC_EACH (file, head->benchmarks)
		if (!file->uncaptured)
			return false;
	return true;
}

static bool read_side(struct comparison *comparison, enum side side, const struct capture *capture,
		      const char *title)
{
	struct results *results = &comparison->results[side];
	struct error error;

	comparison->devices[side] = capture->device;
	VEC_EACH (file, capture->benchmarks) {
		const char *slash = strchr(file->path, '/');

		results->file =
			arena_printf(&results->arena, "file=%s", slash ? slash + 1 : file->path);
		if (text_equal(file->path, HISTORY_PATH) ||
		    results_read(results, comparison->settings, file->contents,
				 place_of(comparison, capture, file),
				 title ? title : stem_of(comparison, file), &error))
			continue;
		if (side == HEAD || !history_file_of(capture)) {
			outcome_conclude(comparison->outcome, VERDICT_ERROR, "%s", error.message);
			return false;
		}
		/* A baseline run read this file, so it is head that has changed the settings; an
		 * error would leave no way to merge that change. */
		outcome_add(comparison->outcome, FINDING_REMOVED, file->path,
			    "head's settings no longer read it: %s", error.message)
			->subject = SUBJECT_BENCHMARKS;
	}
	VEC_EACH (result, results->all)
		(*result)->uncaptured = comparison->uncaptured && !(*result)->gpu && !results->gpu;
	return true;
}

static bool read_head(struct comparison *comparison, const struct capture *head)
{
	comparison->uncaptured = all_uncaptured(head);
	if (!read_side(comparison, HEAD, head, NULL))
		return false;
	const struct results *results = &comparison->results[HEAD];
	const struct log_metric *metric = results_unmatched_metric(results, comparison->settings);

	if (!head->benchmarks.count || head->partial || head->exit_status)
		return true;
	if (metric)
		outcome_conclude(
			comparison->outcome, VERDICT_ERROR,
			"%s: the log pattern of %s, '%s', gives no sample in any benchmark file.",
			head->shown_as, metric->name, metric->pattern);
	else if (!results->all.count)
		outcome_conclude(comparison->outcome, VERDICT_ERROR,
				 "%s: it holds no benchmark results.",
				 place_of(comparison, head, head->benchmarks.items));
	return !metric && results->all.count;
}

static bool read_base(struct comparison *comparison, const struct capture *base,
		      const struct capture *head, bool may_restart)
{
	const struct capture_file *file = history_file_of(base);
	/* old.csv and new.csv are one plot, whatever they are called. */
	bool lone = is_lone_file(base) && is_lone_file(head);
	struct error error;

	if (!read_side(comparison, BASE, base,
		       lone ? stem_of(comparison, head->benchmarks.items) : NULL))
		return false;
	if (!file || history_read(&comparison->history, file->contents, &error))
		return true;
	history_release(&comparison->history);
	comparison->history = (struct history){ 0 };
	error_prepend(&error, "%s: ", place_of(comparison, base, file));
	if (may_restart)
		outcome_note(comparison->outcome, true, "The history starts again. %s",
			     error.message);
	else
		outcome_conclude(comparison->outcome, VERDICT_ERROR, "%s", error.message);
	return may_restart;
}

static const char *series_key(struct comparison *comparison, const struct result *result)
{
	return result_key(result, SAME_HARDWARE, &comparison->arena);
}

static bool are_comparable(const struct comparison *comparison, const struct result *base,
			   const struct result *head)
{
	return result_has_value(base) && text_equal(base->unit.dimension, head->unit.dimension) &&
	       !benchmark_timed_on_cpu_device(base) &&
	       (!base->gpu || !head->gpu || text_equal(base->gpu, head->gpu) ||
		comparison->settings->any_gpu);
}

static struct trial trial_of(const struct comparison *comparison, const struct benchmark_pair *pair,
			     const struct measure *base)
{
	const struct result *head = pair->head;

	return (struct trial){ base, &head->measure, pair->track,
			       bench_limits_for(comparison->settings, &head->names, &head->unit),
			       head->better || !pair->base ? head->better : pair->base->better };
}

/* Where base failed, or ran on another GPU, an earlier run may serve instead. */
static void prepare_trial(struct comparison *comparison, struct benchmark_pair *pair)
{
	if (!result_has_value(pair->head) || pair->head->ignored ||
	    benchmark_timed_on_cpu_device(pair->head))
		return;
	bool comparable = are_comparable(comparison, pair->base, pair->head);
	const struct series *series = history_find(
		&comparison->history, series_key(comparison, comparable ? pair->base : pair->head));

	if (series) {
		const struct measure *anchor = &series->track.anchor.measure;
		double last = series->track.points[series->track.count - 1].value;

		pair->track = &series->track;
		pair->stand_in = last > 0 && anchor->value > 0
					 ? measure_scaled(*anchor, last / anchor->value)
					 : measure_of_value(last);
	}
	if (!comparable && !(series && pair->base))
		return;
	comparison->trials[comparison->trial_count] =
		trial_of(comparison, pair, comparable ? &pair->base->measure : &pair->stand_in);
	pair->trial = &comparison->trials[comparison->trial_count++];
}

static void judge(struct comparison *comparison)
{
	struct results *results = comparison->results;

	comparison->pooling =
		repetitions_settle(&results[BASE], &results[HEAD], comparison->settings);
	results_finish(&results[BASE], comparison->devices[BASE]);
	results_finish(&results[HEAD], comparison->devices[HEAD]);
	renames_carry_history(&comparison->history, &results[BASE], comparison->settings);
	comparison->pairs = pairing_of(&results[BASE], &results[HEAD], &comparison->arena);
	comparison->trials =
		ARENA_NEW(&comparison->arena, struct trial, comparison->pairs.count + 1);
	VEC_EACH (pair, comparison->pairs)
		prepare_trial(comparison, pair);
	comparison->suite = trials_suite(comparison->trials, comparison->trial_count);
	VEC_EACH (pair, comparison->pairs)
		if (pair->trial)
			pair->ruling = trial_judge(pair->trial, &comparison->suite);
}

/* Otherwise a head that lacks them, for not being whole, would pass in silence. */
static void report_not_run(struct comparison *comparison, const struct capture *head)
{
	const char *first = NULL;
	size_t count = 0;

	VEC_EACH (pair, comparison->pairs)
		if (!pair->head && result_has_value(pair->base) && !pair->base->ignored &&
		    !pair->base->main && !count++)
			first = pair->base->name;
	if (!count)
		return;
	struct finding *finding = outcome_add(
		comparison->outcome, FINDING_UNCLEAR, first,
		"not run, as head's capture is %s (%zu benchmark%s in all)",
		head->regenerated ? "regenerated" : "not whole", count, text_plural(count));

	finding->subject = SUBJECT_BENCHMARKS;
	finding->hides =
		KIND_BIT(FINDING_REMOVED) |
		(head->regenerated ? KIND_BIT(FINDING_SLOWER) | KIND_BIT(FINDING_FASTER) : 0);
}

/* Of the pair's result, or with `of_main` of the main value that it belongs to. */
static struct span pair_key(struct comparison *comparison, const struct benchmark_pair *pair,
			    bool of_main)
{
	const struct result *result = pair->head ? pair->head : pair->base;

	return span_of(arena_printf(&comparison->arena, "%s\x1f%s\x1f%u",
				    of_main ? result->main : result->identity,
				    result->gpu ? result->gpu : "", result->twin));
}

static void report(struct comparison *comparison, const struct capture *head)
{
	bool complete = !head->partial && !head->exit_status && !capture_missing_part(head);
	struct outcome *outcome = comparison->outcome;
	struct map by_identity = { 0 };
	size_t skipped = 0, mains = 0;

	VEC_EACH (pair, comparison->pairs)
		map_keep_first(&by_identity, pair_key(comparison, pair, false), pair);
	VEC_EACH (pair, comparison->pairs) {
		bool further = (pair->head ? pair->head : pair->base)->main;

		if (!further ||
		    !benchmark_pair_is_implied(
			    pair, map_get(&by_identity, pair_key(comparison, pair, true))))
			benchmark_pair_report(pair, complete, outcome);
		if (further)
			continue;
		mains += pair->head != NULL;
		skipped +=
			pair->head && pair->head->state == RESULT_SKIPPED && !pair->head->ignored;
	}
	map_release(&by_identity);
	if (!complete)
		report_not_run(comparison, head);
	/* Skipping some is routine, but skipping all is no pass. */
	if (skipped && skipped == mains)
		outcome->benchmarks.compared = MAX_OF(outcome->benchmarks.compared, skipped);
	benchmark_notes_add(&comparison->pairs, &comparison->results[BASE],
			    &comparison->results[HEAD], &comparison->pooling, outcome);
}

/* Returns whether the anchor moved. */
static bool extend_series(struct comparison *comparison, const struct benchmark_pair *pair,
			  const struct history_update *update)
{
	struct series *series =
		history_series(&comparison->history, series_key(comparison, pair->head));
	struct trial trial =
		pair->trial ? *pair->trial : trial_of(comparison, pair, &pair->stand_in);
	struct consent consent = {
		update->accepted & KIND_BIT(FINDING_SLOWER),
		update->accepted & KIND_BIT(FINDING_FASTER),
		patterns_match(update->reset, pair->head->name),
		update->commit,
	};

	trial.track = &series->track;
	if (pair->track) {
		series->track = *pair->track;
	} else if (pair->trial) {
		/* The predecessor kept no history, so it is the first run. */
		series->track = (struct track){ 0 };
		trial.head = trial.base;
		track_extend(&series->track, &trial, &comparison->suite,
			     &(struct consent){ .commit = comparison->outcome->baseline.commit });
		trial.head = &pair->head->measure;
	}
	series->idle = 0;
	return track_extend(&series->track, &trial, &comparison->suite, &consent);
}

static void extend_history(struct comparison *comparison, const struct history_update *update)
{
	size_t counts[ANCHOR_REASON_COUNT] = { 0 };
	const char *examples[ANCHOR_REASON_COUNT] = { 0 };

	VEC_EACH (series, comparison->history.all)
		(*series)->idle++;
	VEC_EACH (pair, comparison->pairs) {
		if (!result_has_value(pair->head) || pair->head->ignored ||
		    benchmark_timed_on_cpu_device(pair->head) ||
		    !extend_series(comparison, pair, update))
			continue;
		enum anchor_reason reason =
			history_find(&comparison->history, series_key(comparison, pair->head))
				->track.anchor.reason;

		if (!counts[reason]++)
			examples[reason] = pair->head->name;
	}
	for (enum anchor_reason reason = 0; reason < ANCHOR_REASON_COUNT; reason++)
		if (counts[reason])
			outcome_note(comparison->outcome, false,
				     "The anchor moved (%s) for %zu benchmark%s, such as '%s'.",
				     anchor_reason_name(reason), counts[reason],
				     text_plural(counts[reason]), examples[reason]);
}

bool benchmarks_validate(const struct bench_settings *settings, const struct capture *head,
			 struct outcome *outcome)
{
	struct comparison comparison = { .settings = settings, .outcome = outcome };
	bool ok = read_head(&comparison, head);

	comparison_release(&comparison);
	return ok;
}

bool benchmarks_compare(const struct bench_settings *settings, const struct capture *base,
			const struct capture *head, struct outcome *outcome)
{
	struct comparison comparison = { .settings = settings, .outcome = outcome };
	bool ok = read_head(&comparison, head) && read_base(&comparison, base, head, false);

	if (ok) {
		judge(&comparison);
		report(&comparison, head);
	}
	comparison_release(&comparison);
	return ok;
}

bool benchmarks_succeed(const struct bench_settings *settings, const struct capture *base,
			const struct capture *head, const struct history_update *update,
			struct strbuf *history, struct outcome *outcome)
{
	struct comparison comparison = { .settings = settings, .outcome = outcome };
	bool ok =
		read_head(&comparison, head) && (!base || read_base(&comparison, base, head, true));

	if (ok) {
		judge(&comparison);
		if (base)
			report(&comparison, head);
		extend_history(&comparison, update);
		history_write(&comparison.history, history);
	}
	comparison_release(&comparison);
	return ok;
}
