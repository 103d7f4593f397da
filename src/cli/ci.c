/* ci.c - `kreplay ci`: what the action runs. */
#include "base/file.h"
#include "base/text.h"
#include "capture/capture.h"
#include "cli/baseline.h"
#include "cli/benchmark_history.h"
#include "cli/commands.h"
#include "cli/head_capture.h"
#include "cli/stage.h"
#include "cli/steps.h"
#include "github/artifact.h"
#include "github/change.h"
#include "github/comment.h"
#include "github/intent.h"
#include "github/publish.h"

struct job {
	const struct options *options;
	struct baseline_choice choice;
	/* With --regenerated, NULL until there is a baseline to compare with. */
	struct capture *head;
	struct outcome outcome;
};

static bool load_regenerated(struct job *job)
{
	const char *folder = job->options->regenerated;

	if (!file_is_folder(folder)) {
		outcome_conclude(
			&job->outcome, VERDICT_ERROR,
			"The baseline was not regenerated, so there is nothing to compare.");
		job->outcome.next_step = "See why in the log of the steps before this one.";
		return false;
	}
	job->head = head_capture_load(job->options, folder, &job->outcome);
	return job->head;
}

static bool compare_with_baseline(struct job *job, struct commit_tags *flags, struct error *error)
{
	if (!baseline_choice_find(&job->choice, error))
		return false;
	/* A bad capture fails even where there is nothing to compare it with. */
	if (job->head && job->choice.baseline.state == BASELINE_NONE &&
	    !step_check_head(job->head, &job->outcome))
		return true;
	job->choice.head = job->head;
	struct capture *base = baseline_choice_settle(&job->choice, &job->outcome);

	if (!base)
		return true;
	stage_note_configuration(job->options, base, &job->outcome);
	bool ok = baseline_choice_add_others(&job->choice, flags, &job->outcome, error);

	if (ok && (job->head || load_regenerated(job)))
		step_compare(job->options, base, job->head, flags, &job->outcome);
	capture_free(base);
	return ok;
}

static bool judge_change(struct job *job, struct error *error)
{
	const struct options *options = job->options;
	struct event *event = &job->choice.event;
	struct capture_source source = { job->head ? job->head->commit : NULL,
					 options->captured_here || options->regenerated };
	struct commit_tags flags;

	if (!change_check_source(event, source, &job->outcome, error) ||
	    !change_complete(job->choice.api, event, &job->outcome, error) ||
	    !intent_read(job->choice.api, event, options->message, options->policy.mode, &flags,
			 &job->outcome, error))
		return false;
	if (!flags.skip)
		return compare_with_baseline(job, &flags, error);
	step_skip(job->head, &job->outcome);
	return true;
}

/* Sets *base to the baseline before this one, if any. One that is gone or damaged must not keep a
 * new one from being made, but an outage is no reason to lose the history. */
static bool find_predecessor(struct job *job, struct capture **base, struct error *error)
{
	struct outcome loading = { 0 };
	const char *loss = NULL;

	if (!baseline_choice_find(&job->choice, error)) {
		if (!benchmark_history_resets_all(job->options))
			return false;
		loss = error->message;
	} else if (job->choice.baseline.state == BASELINE_EXPIRED) {
		loss = "The last baseline has expired.";
	} else if (job->choice.baseline.state == BASELINE_FOUND) {
		*base = baseline_choice_load(&job->choice, &job->outcome, &loading);
		loss = loading.why;
	}
	if (loss)
		outcome_note(&job->outcome, true, "The benchmarks' history starts again. %s", loss);
	outcome_release(&loading);
	return true;
}

static bool has_inputs(const struct capture *capture)
{
	VEC_EACH (kernel, capture->kernels)
		if ((*kernel)->input)
			return true;
	return false;
}

static bool become_baseline(struct job *job, const char *path, struct error *error)
{
	struct outcome *outcome = &job->outcome;
	struct strbuf history = STRBUF_INIT;
	struct capture *base = NULL;
	bool has_benchmarks = job->head->benchmarks.count;

	if (!step_check_fit_for_baseline(job->head, outcome))
		return true;
	if (job->options->regenerated && !has_inputs(job->head))
		return error_set(error,
				 "%s: no kernel has an \"input\", so the generator could not "
				 "replay this baseline.",
				 job->head->shown_as);
	bool ok = !has_benchmarks || find_predecessor(job, &base, error);

	bool has_history =
		ok && has_benchmarks &&
		benchmark_history_extend(job->options, job->choice.api, &job->choice.event, base,
					 job->head, &history, outcome);
	struct span kept = has_history ? strbuf_span(&history) : span_of(NULL);

	if (ok && outcome->verdict != VERDICT_ERROR && shard_leads(job->options->compare.shard))
		ok = stage_baseline(job->options, job->head, kept, outcome, error) &&
		     head_capture_keep_history(job->head, path, kept, error);
	if (ok)
		outcome_conclude(
			outcome, VERDICT_BASELINE,
			"%s: this capture is valid, and becomes the baseline of %s once it "
			"is uploaded.",
			base ? "Changes in benchmarks are only reported" : "Nothing was compared",
			job->choice.event.base_branch);
	strbuf_release(&history);
	capture_free(base);
	return ok;
}

/* Returns false with an error that the outcome does not hold yet. */
static bool run_job(struct job *job, struct error *error)
{
	const char *capture = job->options->capture;

	if (!artifact_check_name(job->options->github.artifact_name, error))
		return false;
	if (!capture && !job->options->benchmarks.count && !job->options->regenerated)
		return error_set(error,
				 "No capture was named; the action's `capture` input, or "
				 "--capture, says where an earlier step wrote it. A project with "
				 "no kernels gives `benchmarks` instead.");
	if (!event_read(&job->choice.event, &job->options->github, error))
		return false;
	if (job->choice.event.is_deletion) {
		outcome_conclude(
			&job->outcome, VERDICT_SKIPPED,
			"Nothing was compared, because this push deleted a branch or tag.");
		return true;
	}
	if (job->options->regenerated && !job->choice.event.is_baseline_run)
		return judge_change(job, error);
	if (job->options->regenerated && !capture)
		return error_set(error, "A baseline run needs a real capture for the generator to "
					"replay later: give `capture` or `run` as well.");
	job->head = head_capture_load(job->options, capture, &job->outcome);
	if (!job->head)
		return true;
	if (!job->choice.event.is_baseline_run)
		return judge_change(job, error);
	return become_baseline(job, capture, error);
}

int command_ci(const struct options *options)
{
	struct job job = { .options = options };
	struct error error;

	baseline_choice_init(&job.choice, options);
	if (!run_job(&job, &error))
		outcome_conclude(&job.outcome, VERDICT_ERROR, "%s", error.message);
	if (!options->compare.shard.count)
		comment_report(job.choice.api, &job.choice.event, &job.outcome);
	step_report(options, &job.outcome);
	publish_outcome(&job.outcome, options->summary);
	int status = verdict_exit_status(job.outcome.verdict);

	outcome_release(&job.outcome);
	capture_free(job.head);
	baseline_choice_release(&job.choice);
	return status;
}
