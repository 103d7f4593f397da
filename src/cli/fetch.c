/* fetch.c - `kreplay fetch`: the baseline that `ci` would take, into a folder. */
#include <inttypes.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "github/event.h"
#include "github/fetched.h"
#include "github/intent.h"
#include "github/publish.h"

/* Sets *reason if `ci` would take no baseline. */
static bool find_need(const struct options *options, struct api *api, const struct event *event,
		      const char **reason, struct error *error)
{
	struct outcome notes = { 0 }; /* `ci` reports them */
	struct flags flags = { 0 };
	bool compares = !event->is_baseline_run && !event->is_deletion;
	bool ok = !compares || intent_read(api, event, options->message, options->policy.mode,
					   &flags, &notes, error);

	*reason = compares ? NULL : "this run compares nothing";
	if (flags.skip)
		*reason = "the author asked for [skip_process_replay]";
	outcome_release(&notes);
	return ok;
}

static bool fetch_nothing(const char *reason, struct error *error)
{
	printf("Fetched nothing: %s.\n", reason);
	return publish_outputs("found=false\n", error);
}

static bool fetch(const struct options *options, struct api *api, struct event *event,
		  struct error *error)
{
	struct baseline baseline;
	const char *not_needed;

	if (!options->output)
		return error_set(error, "usage: kreplay fetch [options] -o DIR");
	if (!fetched_prepare(options->output, error) ||
	    !event_read(event, options->baseline_branches, error) ||
	    !find_need(options, api, event, &not_needed, error))
		return false;
	if (not_needed)
		return fetch_nothing(not_needed, error);
	struct baseline_query query = { options->workflow, event->base_branch,
					options->artifact_name };

	if (!baseline_fetch(api, &query, &baseline, error))
		return false;
	if (baseline.state == BASELINE_NONE)
		return fetch_nothing("the base branch has no baseline", error);
	if (baseline.state == BASELINE_EXPIRED)
		return error_set(error, "the baseline of %s has expired; a push there renews it",
				 query.branch);
	if (!fetched_save(options->output, &query, &baseline, error))
		return false;
	printf("Fetched the baseline: commit %.12s, run %" PRIu64 ".\n", baseline.run.sha,
	       baseline.run.id);
	return publish_outputs("found=true\n", error);
}

int command_fetch(const struct options *options)
{
	struct api *api = api_new();
	struct event event = { 0 };
	struct error error;
	bool ok = fetch(options, api, &event, &error);

	if (!ok)
		complain("%s", error.message);
	event_release(&event);
	api_free(api);
	return ok ? EXIT_PASSED : EXIT_TROUBLE;
}
