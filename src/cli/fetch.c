/* fetch.c - `kreplay fetch`: the baseline that `ci` would take, into a folder. */
#include <inttypes.h>

#include "base/text.h"
#include "cli/baseline.h"
#include "cli/commands.h"
#include "github/change.h"
#include "github/checkout.h"
#include "github/fetched.h"
#include "github/intent.h"
#include "github/publish.h"

/* Sets *reason if `ci` would take no baseline. */
static bool find_need(struct baseline_choice *choice, struct outcome *notes, const char **reason,
		      struct error *error)
{
	const struct options *options = choice->options;
	struct event *event = &choice->event;
	struct commit_tags flags = { 0 };

	*reason = NULL;
	if (!getenv("GITHUB_EVENT_NAME")) {
		event_make_local(event, &options->github);
		return change_complete(choice->api, event, notes, error);
	}
	if (!event_read(event, &options->github, error))
		return false;
	if (event->is_baseline_run || event->is_deletion)
		*reason = "this run compares nothing";
	else if (!change_complete(choice->api, event, notes, error) ||
		 !intent_read(choice->api, event, options->message, options->policy.mode, &flags,
			      notes, error))
		return false;
	if (flags.skip)
		*reason = "the author asked for [skip_process_replay]";
	return true;
}

static bool fetch_nothing(const char *reason, struct error *error)
{
	printf("Fetched nothing: %s.\n", reason);
	return publish_outputs("found=false\n", error);
}

/* In Actions, `ci` reports the notes, and says what having no baseline means. */
static bool fetch(struct baseline_choice *choice, struct outcome *notes, struct error *error)
{
	const char *folder = choice->options->output, *not_needed;
	const struct baseline *baseline = &choice->baseline;

	if (!folder)
		return error_set(error, "usage: kreplay fetch [options] -o DIR");
	if (!fetched_prepare(folder, error) || !find_need(choice, notes, &not_needed, error))
		return false;
	if (not_needed)
		return fetch_nothing(not_needed, error);
	struct baseline_query query = baseline_choice_query(choice);
	bool local = choice->event.kind == EVENT_LOCAL;

	if (!baseline_choice_find(choice, error) ||
	    (baseline_choice_wants_capture(choice) &&
	     !publish_outputs(arena_printf(&notes->arena, "recapture=%s\n", choice->lineage.root),
			      error)))
		return false;
	if (baseline->state == BASELINE_NONE && local)
		return error_set(error, "%s has no baseline named '%s'", query.branch,
				 query.settings->artifact_name);
	if (baseline->state == BASELINE_NONE)
		return fetch_nothing("the base branch has no baseline", error);
	if (baseline->state == BASELINE_EXPIRED)
		return error_set(error, "the baseline of %s has expired; a push there renews it",
				 query.branch);
	if (!fetched_save(folder, &query, baseline, error) ||
	    (local && !lineage_explain(&choice->lineage, baseline->run.sha, notes, error)))
		return false;
	printf("Fetched the baseline: commit %.12s, run %" PRIu64 ".\n", baseline->run.sha,
	       baseline->run.id);
	for (size_t i = 0; local && i < notes->notes.count; i++)
		complain("%s", notes->notes.items[i].text);
	return publish_outputs("found=true\n", error);
}

int command_fetch(const struct options *options)
{
	struct options completed = *options;
	struct outcome notes = { 0 };
	struct baseline_choice choice;
	struct error error;

	if (!options->github.repository && !getenv("GITHUB_REPOSITORY"))
		completed.github.repository = checkout_repository(&notes.arena);
	baseline_choice_init(&choice, &completed);
	bool ok = fetch(&choice, &notes, &error);

	if (!ok)
		complain("%s", error.message);
	baseline_choice_release(&choice);
	outcome_release(&notes);
	return ok ? EXIT_PASSED : EXIT_TROUBLE;
}
