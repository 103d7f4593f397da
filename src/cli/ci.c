/* ci.c - `kreplay ci`: what the action runs. */
#include "base/file.h"
#include "base/text.h"
#include "capture/capture.h"
#include "cli/baseline.h"
#include "cli/benchmark_history.h"
#include "cli/commands.h"
#include "cli/head_capture.h"
#include "cli/steps.h"
#include "github/change.h"
#include "github/comment.h"
#include "github/intent.h"
#include "github/publish.h"

struct job {
	const struct options *options;
	struct basis basis;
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
	job->head = gather_head(job->options, folder, &job->outcome);
	return job->head;
}

static bool compare_with_baseline(struct job *job, const struct flags *flags, struct error *error)
{
	if (!basis_find(&job->basis, error))
		return false;
	/* A bad capture fails even where there is nothing to compare it with. */
	if (job->head && job->basis.baseline.state == BASELINE_NONE &&
	    !check_head(job->head, &job->outcome))
		return true;
	job->basis.head = job->head;
	struct capture *base = basis_settle(&job->basis, &job->outcome);

	if (base && (job->head || load_regenerated(job)))
		check_compare(job->options, base, job->head, flags, &job->outcome);
	capture_free(base);
	return true;
}

static bool judge_change(struct job *job, struct error *error)
{
	const struct options *options = job->options;
	struct event *event = &job->basis.event;
	struct capture_source source = { job->head ? job->head->commit : NULL,
					 options->captured_here || options->regenerated };
	struct flags flags;

	if (!change_check_source(event, source, &job->outcome, error) ||
	    !change_complete(job->basis.api, event, &job->outcome, error) ||
	    !intent_read(job->basis.api, event, options->message, options->policy.mode, &flags,
			 &job->outcome, error))
		return false;
	if (!flags.skip)
		return compare_with_baseline(job, &flags, error);
	check_skip(job->head, &job->outcome);
	return true;
}

/* Sets *base to the baseline before this one, if any. One that is gone or damaged must not keep a
 * new one from being made, but an outage is no reason to lose the history. */
static bool find_predecessor(struct job *job, struct capture **base, struct error *error)
{
	struct outcome loading = { 0 };
	const char *loss = NULL;

	if (!basis_find(&job->basis, error)) {
		if (!succession_resets_all(job->options))
			return false;
		loss = error->message;
	} else if (job->basis.baseline.state == BASELINE_EXPIRED) {
		loss = "The last baseline has expired.";
	} else if (job->basis.baseline.state == BASELINE_FOUND) {
		*base = basis_load(&job->basis, &job->outcome, &loading);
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

	if (!check_fit_for_baseline(job->head, outcome))
		return true;
	if (job->options->regenerated && !has_inputs(job->head))
		return error_set(error,
				 "%s: no kernel has an \"input\", so the generator could not "
				 "replay this baseline.",
				 job->head->shown_as);
	bool ok = !has_benchmarks || find_predecessor(job, &base, error);

	bool has_history = ok && has_benchmarks &&
			   succession_extend(job->options, job->basis.api, &job->basis.event, base,
					     job->head, &history, outcome);

	if (ok && outcome->verdict != VERDICT_ERROR)
		ok = gather_store_baseline(job->head, path,
					   has_history ? strbuf_span(&history) : span_of(NULL),
					   outcome, error);
	if (ok)
		outcome_conclude(
			outcome, VERDICT_BASELINE,
			"%s: this capture is valid, and becomes the baseline of %s once the "
			"whole run has succeeded.",
			base ? "Its benchmarks are only reported" : "Nothing was compared",
			job->basis.event.base_branch);
	strbuf_release(&history);
	capture_free(base);
	return ok;
}

/* Returns false with an error that the outcome does not hold yet. */
static bool run_job(struct job *job, struct error *error)
{
	const char *capture = job->options->capture;

	if (!capture && !job->options->benchmarks.count && !job->options->regenerated)
		return error_set(error,
				 "No capture was named; the action's `capture` input, or "
				 "--capture, says where an earlier step wrote it. A project with "
				 "no kernels gives `benchmarks` instead.");
	if (!event_read(&job->basis.event, &job->options->github, error))
		return false;
	if (job->basis.event.is_deletion) {
		outcome_conclude(
			&job->outcome, VERDICT_SKIPPED,
			"Nothing was compared, because this push deleted a branch or tag.");
		return true;
	}
	if (job->options->regenerated && !job->basis.event.is_baseline_run)
		return judge_change(job, error);
	if (job->options->regenerated && !capture)
		return error_set(error, "A baseline run needs a real capture for the generator to "
					"replay later: give `capture` or `run` as well.");
	job->head = gather_head(job->options, capture, &job->outcome);
	if (!job->head)
		return true;
	if (!job->basis.event.is_baseline_run)
		return judge_change(job, error);
	return become_baseline(job, capture, error);
}

int command_ci(const struct options *options)
{
	struct job job = { .options = options };
	struct error error;

	basis_init(&job.basis, options);
	if (!run_job(&job, &error))
		outcome_conclude(&job.outcome, VERDICT_ERROR, "%s", error.message);
	if (!options->compare.shard.count)
		comment_report(job.basis.api, &job.basis.event, &job.outcome);
	check_report(options, &job.outcome);
	publish_outcome(&job.outcome, options->summary);
	int status = verdict_exit_status(job.outcome.verdict);

	outcome_release(&job.outcome);
	capture_free(job.head);
	basis_release(&job.basis);
	return status;
}
