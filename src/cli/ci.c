/* ci.c - `kreplay ci`: what the action runs. */
#include <inttypes.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/capture.h"
#include "cli/check.h"
#include "cli/commands.h"
#include "cli/gather.h"
#include "cli/succession.h"
#include "github/event.h"
#include "github/fetched.h"
#include "github/intent.h"
#include "github/publish.h"

struct job {
	const struct options *options;
	struct api *api;
	struct event event;
	struct capture
		*head; /* with --regenerated, NULL until there is a baseline to compare with */
	struct outcome outcome;
};

static const char *describe_age(struct arena *arena, const char *timestamp)
{
	static const struct {
		const char *name;
		time_t seconds;
	} units[] = { { "day", 86400 }, { "hour", 3600 }, { "minute", 60 } };
	struct tm created = { 0 };

	if (!strptime(timestamp, "%Y-%m-%dT%H:%M:%S", &created))
		return "at an unknown time";
	time_t age = time(NULL) - timegm(&created);

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		time_t count = age / units[i].seconds;

		if (count > 0)
			return arena_printf(arena, "%ld %s%s ago", (long)count, units[i].name,
					    text_plural((size_t)count));
	}
	return "just now";
}

static const char *describe_run(struct job *job, struct run run)
{
	struct arena *arena = &job->outcome.arena;

	return arena_printf(arena, "commit %.12s on %s, run %" PRIu64 ", started %s", run.sha,
			    job->event.base_branch, run.id, describe_age(arena, run.created_at));
}

static void record_baseline(struct job *job, struct run run)
{
	struct outcome *outcome = &job->outcome;
	const char *server = getenv("GITHUB_SERVER_URL");

	outcome->baseline.commit = arena_strdup(&outcome->arena, run.sha);
	outcome->baseline.run_id = arena_printf(&outcome->arena, "%" PRIu64, run.id);
	outcome->baseline.description = describe_run(job, run);
	if (server && *server)
		outcome->baseline.url = arena_printf(&outcome->arena, "%s/%s/actions/runs/%" PRIu64,
						     server, getenv("GITHUB_REPOSITORY"), run.id);
}

static void advise_renewal(struct job *job)
{
	job->outcome.next_step = arena_printf(
		&job->outcome.arena,
		"Renew the baseline: push to %s, or start the workflow there by hand "
		"(workflow_dispatch), then run this job again. A weekly `schedule` keeps it fresh.",
		job->event.base_branch);
}

static void skip_for_want_of_baseline(struct job *job)
{
	const char *branch = job->event.base_branch;

	outcome_note(
		&job->outcome, true,
		"%s has no baseline, so nothing was compared: no successful run of the workflow "
		"there has an artifact named '%s'. %s",
		branch, job->options->artifact_name,
		job->event.base_keeps_baselines
			? "The next successful push to that branch makes one."
			: "To keep baselines for that branch, list it in baseline-branches.");
	outcome_conclude(&job->outcome, VERDICT_SKIPPED,
			 "Nothing was compared, because there is no baseline yet.");
}

static struct capture *load_baseline(struct job *job, const struct baseline *baseline,
				     struct outcome *outcome)
{
	const char *shown_as = arena_printf(&outcome->arena, "artifact '%s' of run %" PRIu64,
					    job->options->artifact_name, baseline->run.id);

	record_baseline(job, baseline->run);
	return check_load(job->options, baseline->file, shown_as, outcome);
}

static bool fetch_baseline(struct job *job, struct baseline *baseline, struct error *error)
{
	struct baseline_query query = { job->options->workflow, job->event.base_branch,
					job->options->artifact_name };
	const char *folder = job->options->baseline;

	if (folder && !fetched_load(folder, &query, api_arena(job->api), baseline, error))
		return false;
	if (folder && baseline->state == BASELINE_FOUND)
		return true;
	return baseline_fetch(job->api, &query, baseline, error) ||
	       error_prefix(error, "The baseline could not be fetched. ");
}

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

static void compare_with(struct job *job, const struct baseline *baseline,
			 const struct flags *flags)
{
	struct outcome *outcome = &job->outcome;
	struct capture *base = load_baseline(job, baseline, outcome);

	if (!base)
		advise_renewal(job);
	else if (job->head || load_regenerated(job))
		check_compare(job->options, base, job->head, flags, outcome);
	capture_free(base);
}

static bool compare_with_baseline(struct job *job, const struct flags *flags, struct error *error)
{
	struct baseline baseline;

	if (!fetch_baseline(job, &baseline, error))
		return false;
	switch (baseline.state) {
	case BASELINE_FOUND:
		compare_with(job, &baseline, flags);
		break;
	case BASELINE_EXPIRED:
		outcome_conclude(&job->outcome, VERDICT_ERROR,
				 "The baseline has expired. The last one was %s.",
				 describe_run(job, baseline.run));
		advise_renewal(job);
		break;
	case BASELINE_NONE:
		if (!job->head || check_head(job->head, &job->outcome))
			skip_for_want_of_baseline(job);
		break;
	}
	return true;
}

static bool judge_change(struct job *job, struct error *error)
{
	struct flags flags;

	if (!intent_read(job->api, &job->event, job->options->message, job->options->policy.mode,
			 &flags, &job->outcome, error))
		return false;
	if (!flags.skip)
		return compare_with_baseline(job, &flags, error);
	if (!job->head || check_head(job->head, &job->outcome))
		outcome_conclude(&job->outcome, VERDICT_SKIPPED,
				 "Nothing was compared, because the author asked for that with "
				 "[skip_process_replay].");
	return true;
}

/* Sets *base to the baseline before this one, if any. One that is gone or damaged must not keep a
 * new one from being made, but an outage is no reason to lose the history. */
static bool find_predecessor(struct job *job, struct capture **base, struct error *error)
{
	struct outcome loading = { 0 };
	struct baseline baseline;
	const char *loss = NULL;

	if (!fetch_baseline(job, &baseline, error)) {
		if (!succession_resets_all(job->options))
			return false;
		loss = error->message;
	} else if (baseline.state == BASELINE_EXPIRED) {
		loss = "The last baseline has expired.";
	} else if (baseline.state == BASELINE_FOUND) {
		*base = load_baseline(job, &baseline, &loading);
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

	if (ok && has_benchmarks &&
	    succession_extend(job->options, job->api, &job->event, base, job->head, &history,
			      outcome))
		ok = gather_store_history(job->head, path, strbuf_span(&history), outcome, error);
	if (ok)
		outcome_conclude(
			outcome, VERDICT_BASELINE,
			"%s: this capture is valid, and becomes the baseline of %s once the "
			"whole run has succeeded.",
			base ? "Its benchmarks are only reported" : "Nothing was compared",
			job->event.base_branch);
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
	if (!event_read(&job->event, job->options->baseline_branches, error))
		return false;
	if (job->event.is_deletion) {
		outcome_conclude(
			&job->outcome, VERDICT_SKIPPED,
			"Nothing was compared, because this push deleted a branch or tag.");
		return true;
	}
	if (job->options->regenerated && !job->event.is_baseline_run)
		return judge_change(job, error);
	if (job->options->regenerated && !capture)
		return error_set(error, "A baseline run needs a real capture for the generator to "
					"replay later: give `capture` or `run` as well.");
	job->head = gather_head(job->options, capture, &job->outcome);
	if (!job->head)
		return true;
	if (!job->event.is_baseline_run)
		return judge_change(job, error);
	return become_baseline(job, capture, error);
}

int command_ci(const struct options *options)
{
	struct job job = { .options = options, .api = api_new() };
	struct error error;

	if (!run_job(&job, &error))
		outcome_conclude(&job.outcome, VERDICT_ERROR, "%s", error.message);
	check_report(options, &job.outcome);
	publish_outcome(&job.outcome, options->summary);
	int status = verdict_exit_status(job.outcome.verdict);

	outcome_release(&job.outcome);
	capture_free(job.head);
	event_release(&job.event);
	api_free(job.api);
	return status;
}
