/* status.c - `kreplay status`: the final commit status of a comment's run. */
#include "github/status.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "report/annotations.h"

/* The first row that fits counts. The verdict comes from the job that ran a pull request's code, so
 * it only picks among our own words, and cannot turn a failed job green. */
static const struct {
	const char *result, *verdict;
	struct status status;
} endings[] = {
	{ "success", "pass", { "success", "No finding fails." } },
	{ "success", "accepted", { "success", "The author opted in to the changes." } },
	{ "success", "skipped", { "success", "Nothing was compared." } },
	{ "success", "fail", { "failure", "There are failing findings." } },
	{ "success", "error", { "error", "kreplay could not do its job." } },
	{ "success", NULL, { "success", "The job succeeded." } },
	{ "failure", "fail", { "failure", "There are failing findings." } },
	{ "failure", "error", { "error", "kreplay could not do its job." } },
	{ "failure", NULL, { "failure", "The job failed." } },
	{ "cancelled", NULL, { "error", "The job was cancelled." } },
	{ "skipped", NULL, { "error", "The job did not run." } },
};

static bool set_final_status(const struct github_settings *settings, struct api *api,
			     struct error *error)
{
	if (!settings->sha)
		return error_set(error, "`sha` is not set; give it the gate's output");
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		if (!text_equal(endings[i].result, settings->job_result) ||
		    (endings[i].verdict && !text_equal(endings[i].verdict, settings->verdict)))
			continue;
		printf("Commit %s: %s. %s\n", settings->sha, endings[i].status.state,
		       endings[i].status.description);
		return status_set(api, settings->sha, settings->status_context, endings[i].status,
				  error);
	}
	return error_set(error,
			 "`result` must be the testing job's: success, failure, cancelled or "
			 "skipped");
}

int command_status(const struct options *options)
{
	struct api *api = api_new(NULL);
	struct error error;
	bool ok = set_final_status(&options->github, api, &error);

	if (!ok)
		annotations_print_problem(stdout, LEVEL_ERROR, "The final status could not be set",
					  error.message);
	api_free(api);
	return ok ? EXIT_PASSED : EXIT_TROUBLE;
}
