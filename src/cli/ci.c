/* ci.c - `kreplay ci`: what the action runs. */
#include <inttypes.h>
#include <time.h>

#include "base/text.h"
#include "capture/capture.h"
#include "cli/check.h"
#include "cli/commands.h"
#include "github/baseline.h"
#include "github/event.h"
#include "github/intent.h"
#include "github/publish.h"

#define DEFAULT_ARTIFACT_NAME "kreplay"

struct job {
	const struct options *options;
	const char *artifact_name;
	struct api *api;
	struct event event;
	struct capture *head;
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
		branch, job->artifact_name,
		job->event.base_keeps_baselines
			? "The next successful push to that branch makes one."
			: "To keep baselines for that branch, list it in baseline-branches.");
	outcome_conclude(&job->outcome, VERDICT_SKIPPED,
			 "Nothing was compared, because there is no baseline yet.");
}

static void compare_with(struct job *job, const struct baseline *baseline,
			 const struct flags *flags)
{
	struct outcome *outcome = &job->outcome;
	const char *shown_as = arena_printf(&outcome->arena, "artifact '%s' of run %" PRIu64,
					    job->artifact_name, baseline->run.id);
	struct capture *base = check_load(job->options, baseline->file, shown_as, outcome);

	record_baseline(job, baseline->run);
	if (base)
		check_compare(job->options, base, job->head, flags, outcome);
	else
		advise_renewal(job);
	capture_free(base);
}

static bool compare_with_baseline(struct job *job, const struct flags *flags, struct error *error)
{
	struct baseline_query query = { job->options->workflow, job->event.base_branch,
					job->artifact_name };
	struct baseline baseline;

	if (!baseline_fetch(job->api, &query, &baseline, error))
		return error_prefix(error, "The baseline could not be fetched. ");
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
		if (check_head(job->head, &job->outcome))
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
	if (check_head(job->head, &job->outcome))
		outcome_conclude(&job->outcome, VERDICT_SKIPPED,
				 "Nothing was compared, because the author asked for that with "
				 "[skip_process_replay].");
	return true;
}

/* Returns false with an error that the outcome does not hold yet. */
static bool run_job(struct job *job, struct error *error)
{
	const char *capture = job->options->capture;

	if (!capture)
		return error_set(error, "No capture was named; the action's `capture` input, or "
					"--capture, says where an earlier step wrote it.");
	if (!event_read(&job->event, job->options->baseline_branches, error))
		return false;
	if (job->event.is_deletion) {
		outcome_conclude(
			&job->outcome, VERDICT_SKIPPED,
			"Nothing was compared, because this push deleted a branch or tag.");
		return true;
	}
	job->head = check_load(job->options, capture, capture, &job->outcome);
	if (!job->head)
		return true;
	if (!job->event.is_baseline_run)
		return judge_change(job, error);
	if (check_fit_for_baseline(job->head, &job->outcome))
		outcome_conclude(&job->outcome, VERDICT_BASELINE,
				 "Nothing was compared: this capture is valid, and becomes the "
				 "baseline of %s once the whole run has succeeded.",
				 job->event.base_branch);
	return true;
}

int command_ci(const struct options *options)
{
	struct job job = {
		.options = options,
		.artifact_name =
			options->artifact_name ? options->artifact_name : DEFAULT_ARTIFACT_NAME,
		.api = api_new(),
	};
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
