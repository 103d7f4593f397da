#include "cli/baseline.h"

#include <inttypes.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/capture.h"
#include "cli/steps.h"
#include "github/fetched.h"

void baseline_choice_init(struct baseline_choice *choice, const struct options *options)
{
	*choice = (struct baseline_choice){ .options = options,
					    .api = api_new(options->github.repository) };
	choice->lineage = (struct lineage){ .api = choice->api, .event = &choice->event };
}

void baseline_choice_release(struct baseline_choice *choice)
{
	lineage_release(&choice->lineage);
	event_release(&choice->event);
	api_free(choice->api);
}

struct baseline_query baseline_choice_query(struct baseline_choice *choice)
{
	const struct github_settings *settings = &choice->options->github;
	bool compares = !choice->event.is_baseline_run;

	return (struct baseline_query){ choice->event.workflow, choice->event.base_branch, settings,
					compares ? &choice->lineage : NULL,
					compares ? settings->baseline_run : 0 };
}

static bool fetch_unless_found(struct baseline_choice *choice, struct error *error)
{
	struct baseline_query query = baseline_choice_query(choice);

	return choice->baseline.state == BASELINE_FOUND ||
	       baseline_fetch(choice->api, &query, &choice->baseline, error) ||
	       error_prefix(error, "The baseline could not be fetched. ");
}

/* A baseline that `fetch` left may be of the stack's base already. */
static bool may_be_stacked(const struct baseline_choice *choice)
{
	const struct github_settings *settings = &choice->options->github;
	const struct event *event = &choice->event;

	return event->pull_number && event->kind != EVENT_MERGE_GROUP && !settings->base_branch &&
	       !settings->baseline_run && settings->if_stale != IF_STALE_CAPTURE &&
	       !text_equal(choice->baseline.run.branch, event->base_branch);
}

static bool move_to_stacks_base(struct baseline_choice *choice, struct error *error)
{
	const char *bottom;

	if (!others_find_beneath(choice->api, &choice->event, &choice->beneath, &bottom, error))
		return false;
	if (!choice->beneath.count)
		return true;
	choice->event.base_branch = bottom;
	choice->lineage.root = choice->lineage.unknown = NULL;
	return fetch_unless_found(choice, error);
}

bool baseline_choice_find(struct baseline_choice *choice, struct error *error)
{
	struct baseline_query query = baseline_choice_query(choice);
	struct baseline *baseline = &choice->baseline;
	const char *folder = choice->options->baseline;

	if (folder && !fetched_load(folder, &query, api_arena(choice->api), baseline, error))
		return false;
	if (!fetch_unless_found(choice, error) ||
	    (may_be_stacked(choice) && !move_to_stacks_base(choice, error)))
		return false;
	bool found = baseline->state == BASELINE_FOUND;

	if (!query.lineage || (!found && query.settings->if_stale != IF_STALE_CAPTURE))
		return true;
	if (!lineage_find_root(query.lineage, error))
		return false;
	choice->is_stale = found && !text_equal(baseline->run.sha, choice->lineage.root);
	return true;
}

bool baseline_choice_wants_capture(const struct baseline_choice *choice)
{
	const struct github_settings *settings = &choice->options->github;

	return settings->if_stale == IF_STALE_CAPTURE && !settings->baseline_run &&
	       choice->lineage.root &&
	       (choice->is_stale || choice->baseline.state != BASELINE_FOUND);
}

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

static const char *describe_end(struct run run)
{
	static const char *const words[] = { [RUN_SUCCEEDED] = "",
					     [RUN_UNSUCCESSFUL] = " (which did not succeed)",
					     [RUN_UNFINISHED] = " (which has not finished)" };

	return words[run.end];
}

static const char *describe_run(struct arena *arena, struct run run)
{
	return arena_printf(arena, "commit %.12s on %s, run %" PRIu64 "%s, started %s", run.sha,
			    run.branch, run.id, describe_end(run),
			    describe_age(arena, run.created_at));
}

/* A sentence with a blank before it, or "". */
static const char *describe_passed_over(const struct baseline_choice *choice, struct arena *arena)
{
	struct run run = choice->baseline.passed_over;

	return run.id ? arena_printf(arena, " Run %" PRIu64 " of %.12s%s holds no usable baseline.",
				     run.id, run.sha, describe_end(run))
		      : "";
}

static struct capture *load_artifact(struct baseline_choice *choice, struct outcome *trouble)
{
	const char *shown_as =
		arena_printf(&trouble->arena, "artifact '%s' of run %" PRIu64,
			     choice->options->github.artifact_name, choice->baseline.run.id);

	return step_load_beside(choice->options, choice->head, choice->baseline.file, shown_as,
				trouble);
}

struct capture *baseline_choice_load(struct baseline_choice *choice, struct outcome *outcome,
				     struct outcome *trouble)
{
	struct arena *arena = &outcome->arena;
	struct run run = choice->baseline.run;

	outcome->baseline.commit = arena_strdup(arena, run.sha);
	outcome->baseline.run_id = arena_printf(arena, "%" PRIu64, run.id);
	outcome->baseline.description = describe_run(arena, run);
	outcome->baseline.url = arena_strdup(arena, api_run_url(choice->api, run.id));
	return load_artifact(choice, trouble);
}

static void advise_renewal(const struct baseline_choice *choice, struct outcome *outcome)
{
	outcome->next_step = arena_printf(
		&outcome->arena,
		"Renew the baseline: push to %s, or start the workflow there by hand "
		"(workflow_dispatch), then run this job again. With `if-stale-baseline: capture`, a "
		"job makes the baseline that it lacks.",
		choice->event.base_branch);
}

static void conclude_without_baseline(struct baseline_choice *choice, struct outcome *outcome)
{
	const struct github_settings *settings = &choice->options->github;
	const char *branch = choice->event.base_branch;
	bool is_comment = choice->event.kind == EVENT_COMMENT;
	const char *remedy = "The next push to that branch makes one.";

	if (is_comment && !settings->workflow)
		remedy = "Name the workflow that uploads baselines in `workflow`.";
	else if (!event_keeps_baselines(&choice->event, branch))
		remedy =
			"List that branch in baseline-branches, or set `if-stale-baseline: capture`. "
			"Changing a pull request's base starts no run, so push to it after that.";
	const char *what = arena_printf(
		&outcome->arena,
		"%s has no baseline, so nothing was compared: no successful run "
		"of the workflow there has an artifact named '%s'.%s",
		branch, settings->artifact_name, describe_passed_over(choice, &outcome->arena));

	if (is_comment || settings->if_none == IF_NONE_FAIL) {
		outcome_conclude(outcome, VERDICT_ERROR, "%s", what);
		outcome->next_step = remedy;
		return;
	}
	outcome_note(outcome, true, "%s %s", what, remedy);
	outcome_conclude(outcome, VERDICT_SKIPPED,
			 "Nothing was compared, because there is no baseline yet.");
}

/* The command that was run on the base makes kernels; benchmarks and their history are uploaded. */
static bool borrow_benchmarks(struct baseline_choice *choice, struct capture *base,
			      struct outcome *outcome)
{
	bool found = choice->baseline.state == BASELINE_FOUND;
	struct capture *uploaded = found ? load_artifact(choice, outcome) : NULL;

	if (!uploaded) {
		if (!found && choice->options->benchmarks.count)
			outcome_conclude(outcome, VERDICT_ERROR,
					 "No baseline holds benchmarks to compare these with.");
		return outcome->verdict != VERDICT_ERROR;
	}
	VEC_EACH (file, uploaded->benchmarks)
		VEC_PUSH(base->benchmarks,
			 (struct capture_file){ arena_strdup(&base->arena, file->path),
						.contents =
							arena_span(&base->arena, file->contents) });
	if (base->benchmarks.count)
		outcome_note(outcome, true,
			     "Benchmarks are compared with %s, so their findings may come from the "
			     "commits since.",
			     describe_run(&outcome->arena, choice->baseline.run));
	capture_free(uploaded);
	return true;
}

static struct capture *load_own_capture(struct baseline_choice *choice, struct outcome *outcome)
{
	const char *folder = choice->options->base_capture, *root = choice->lineage.root;

	if (!folder || !file_is_folder(folder) || choice->options->regenerated) {
		outcome_conclude(outcome, VERDICT_ERROR,
				 "There is no baseline of %.12s, and that commit was not captured.",
				 root);
		outcome->next_step =
			"`if-stale-baseline: capture` needs `run`, and does not work with "
			"`generator`. It also needs git, which a job's container may lack. See "
			"the log of the steps before this one.";
		return NULL;
	}
	const char *shown_as = arena_printf(&outcome->arena, "the capture of %.12s", root);
	struct capture *base =
		step_load_beside(choice->options, choice->head, folder, shown_as, outcome);

	outcome->baseline.commit = arena_strdup(&outcome->arena, root);
	outcome->baseline.description =
		arena_printf(&outcome->arena, "commit %.12s on %s, captured in this job", root,
			     choice->event.base_branch);
	if (base && step_check_head(base, outcome) &&
	    (base->benchmarks.count || borrow_benchmarks(choice, base, outcome)))
		return base;
	capture_free(base);
	return NULL;
}

static struct capture *load_found(struct baseline_choice *choice, struct outcome *outcome)
{
	struct capture *base = baseline_choice_load(choice, outcome, outcome);
	struct error error;

	if (choice->is_stale && choice->baseline.passed_over.id)
		outcome_note(outcome, true,
			     "The baseline is of another commit than the one that this change is "
			     "built on.%s",
			     describe_passed_over(choice, &outcome->arena));
	if (!base) {
		advise_renewal(choice, outcome);
	} else if (!lineage_explain(&choice->lineage, choice->baseline.run.sha, outcome, &error)) {
		outcome_conclude(outcome, VERDICT_ERROR, "%s", error.message);
	} else if ((choice->is_stale || choice->beneath.count) &&
		   choice->options->github.if_stale == IF_STALE_FAIL) {
		outcome_conclude(
			outcome, VERDICT_ERROR,
			"The baseline is not known to be of the commit that this change is "
			"built on, and if-stale-baseline is `fail`.");
		outcome->next_step =
			choice->beneath.count
				? "A stacked pull request needs `if-stale-baseline: capture`."
				: "Run this job again once that commit's run has uploaded one.";
	} else {
		return base;
	}
	capture_free(base);
	return NULL;
}

struct capture *baseline_choice_settle(struct baseline_choice *choice, struct outcome *outcome)
{
	if (baseline_choice_wants_capture(choice))
		return load_own_capture(choice, outcome);
	if (choice->baseline.state == BASELINE_FOUND)
		return load_found(choice, outcome);
	if (choice->baseline.state == BASELINE_NONE) {
		conclude_without_baseline(choice, outcome);
		return NULL;
	}
	outcome_conclude(outcome, VERDICT_ERROR, "The baseline has expired. The last one was %s.",
			 describe_run(&outcome->arena, choice->baseline.run));
	advise_renewal(choice, outcome);
	return NULL;
}

bool baseline_choice_add_others(struct baseline_choice *choice, struct commit_tags *flags,
				struct outcome *outcome, struct error *error)
{
	struct pulls others = choice->beneath;

	flags->others.are_beneath = others.count;
	if ((choice->event.kind == EVENT_MERGE_GROUP &&
	     !others_find_ahead(choice->api, &choice->event, outcome->baseline.commit, &others,
				outcome, error)) ||
	    !others_read_flags(choice->api, &others, &choice->options->policy, flags, error))
		return false;
	const char *names = others_named(&outcome->arena, &others);

	if (choice->beneath.count)
		outcome_note(outcome, true,
			     "This pull request is stacked on %s, so the whole stack was compared "
			     "with %s, and a finding may come from any part of it.",
			     names, choice->event.base_branch);
	else if (others.count)
		outcome_note(
			outcome, true,
			"The baseline lacks the pull requests that are ahead in the merge queue"
			" (%s), so a finding may come from one of them. A kind of finding that "
			"their flags accept is accepted here too, whichever change caused it.",
			names);
	return true;
}
