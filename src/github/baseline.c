/* The newest few good runs are asked for their artifacts one by one, which nearly always settles
 * it. A workflow that has just taken up kreplay has hundreds of runs without any, so beyond those
 * few the search turns round: from the repository's artifacts of that name to their runs. */
#include "github/baseline.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/text.h"
#include "base/wire.h"
#include "github/artifact.h"

enum { RUNS_ASKED_DIRECTLY = 5, MAX_LOOK_UPS = 50, MAX_ARTIFACT_PAGES = 30, MAX_PROBES = 12 };
enum { LONGEST_PAUSE_SECONDS = 30 };

struct search {
	struct api *api;
	const struct baseline_query *query;
	struct runs runs;
	struct baseline *baseline;
	struct error *error;
	size_t first; /* the good runs before this one are no ancestors of what is tested */
	unsigned look_ups;
	bool saw_orphan; /* an artifact that does not say which run, branch or repository made it */
	bool saw_unstaged; /* of a run that has not succeeded; older ones are no better */
};

static bool is_wanted(const struct search *search, const cJSON *artifact)
{
	return text_equal(json_get_string(artifact, "name"),
			  search->query->settings->artifact_name);
}

static bool is_expired(const cJSON *artifact)
{
	return cJSON_IsTrue(json_get(artifact, "expired"));
}

static bool is_found(const struct search *search)
{
	return search->baseline->state == BASELINE_FOUND;
}

/* The action uploads a staged archive only from a job that has gone well so far, so it serves
 * whatever becomes of the run. Any other artifact needs the whole run's success to vouch for it. */
static bool try_artifact(struct search *search, struct run run, const cJSON *artifact)
{
	struct baseline *baseline = search->baseline;
	bool succeeded = run.end == RUN_SUCCEEDED;
	const char *file = NULL;

	if (!succeeded && search->saw_unstaged)
		return true;
	if (!is_expired(artifact) &&
	    !artifact_download(search->api, artifact, &file, search->error)) {
		if (api_refusal(search->api) != HTTP_GONE)
			return error_prefix(search->error, "The artifact of run %" PRIu64 ": ",
					    run.id);
		file = NULL;
	}
	if (file && !succeeded && !artifact_is_staged(file)) {
		search->saw_unstaged = true;
	} else if (file || (succeeded && baseline->state == BASELINE_NONE)) {
		baseline->state = file ? BASELINE_FOUND : BASELINE_EXPIRED;
		baseline->run = run;
		baseline->file = file;
	}
	return true;
}

/* A run that was repeated can hold one artifact per attempt, and only the last was the good one. */
static bool try_run(struct search *search, struct run run)
{
	struct api_list list =
		artifact_list(search->api, run.id, search->query->settings->artifact_name);
	bool ok = api_read_all(search->api, &list, search->error);
	const cJSON *newest = NULL;

	VEC_EACH (artifact, list.items)
		if (is_wanted(search, *artifact) &&
		    (!newest || artifact_newest_first(artifact, &newest) < 0))
			newest = *artifact;
	ok = ok && (!newest || try_artifact(search, run, newest));
	struct run *passed_over = &search->baseline->passed_over;

	if (!passed_over->id || passed_over->id == run.id)
		*passed_over =
			is_found(search) || run.end == RUN_SUCCEEDED ? (struct run){ 0 } : run;
	return ok;
}

static bool give_up(struct search *search)
{
	return error_set(
		search->error,
		"too many artifacts named '%s' come from other branches or runs; push to %s "
		"for a new baseline, or choose another artifact-name",
		search->query->settings->artifact_name, search->query->branch);
}

static bool is_too_new(const struct search *search, uint64_t run)
{
	for (size_t i = 0; i < search->first; i++)
		if (search->runs.good.items[i].id == run)
			return true;
	return false;
}

static bool try_listed_artifact(struct search *search, const cJSON *artifact)
{
	const cJSON *origin = json_get(artifact, "workflow_run");
	struct run run;

	search->saw_orphan |=
		is_wanted(search, artifact) &&
		!(json_get_string(origin, "head_branch") && api_number(origin, "repository_id") &&
		  api_number(origin, "head_repository_id"));
	if (!is_wanted(search, artifact) ||
	    !text_equal(json_get_string(origin, "head_branch"), search->query->branch) ||
	    api_number(origin, "head_repository_id") != api_number(origin, "repository_id") ||
	    is_too_new(search, api_number(origin, "id")) ||
	    (is_expired(artifact) && search->baseline->state == BASELINE_EXPIRED))
		return true;
	if (++search->look_ups > MAX_LOOK_UPS)
		return give_up(search);
	if (!runs_look_up(search->api, &search->runs, api_number(origin, "id"), &run,
			  search->error))
		return false;
	return !run.id || try_artifact(search, run, artifact);
}

static bool try_older_runs(struct search *search)
{
	struct api_list list =
		artifact_list(search->api, 0, search->query->settings->artifact_name);
	bool ok = true;

	while (ok && list.next && !is_found(search)) {
		if (list.pages == MAX_ARTIFACT_PAGES)
			return search->baseline->state == BASELINE_EXPIRED || give_up(search);
		ok = api_read_page(search->api, &list, search->error);
		VEC_SORT(list.items, artifact_newest_first);
		for (size_t i = 0; ok && i < list.items.count && !is_found(search); i++)
			ok = try_listed_artifact(search, list.items.items[i]);
		list.items.count = 0;
	}
	return ok;
}

static bool try_runs(struct search *search, size_t from, size_t count)
{
	for (size_t i = from;
	     i < MIN_OF(from + count, search->runs.good.count) && !is_found(search); i++)
		if (!try_run(search, search->runs.good.items[i]))
			return false;
	return true;
}

static bool has_successful_run_of(const struct runs *runs, const char *sha)
{
	VEC_EACH (run, runs->good)
		if (run->end == RUN_SUCCEEDED && text_equal(run->sha, sha))
			return true;
	return false;
}

/* Until the run has uploaded, or has ended. */
static bool wait_for(struct search *search, struct run run)
{
	/* The comparison needs some of the budget too. */
	double deadline =
		wire_now() + fmin(search->query->settings->wait_seconds, budget_left() / 2);

	printf("Waiting for run %" PRIu64 ", which is making the baseline.\n", run.id);
	fflush(stdout);
	for (unsigned pause = 1;
	     run.end == RUN_UNFINISHED && !is_found(search) && wire_now() + pause <= deadline;
	     pause = MIN_OF(2 * pause, LONGEST_PAUSE_SECONDS)) {
		sleep(pause);
		if (!run_refresh(search->api, &run, search->error) || !try_run(search, run))
			return false;
	}
	return true;
}

/* Tries the runs of a commit that has no successful one, and takes them off the list. */
static bool try_unsuccessful_runs_of(struct search *search, const char *sha)
{
	struct runs *runs = &search->runs;
	struct run unfinished = { 0 };
	size_t kept = 0;

	VEC_EACH (run, runs->good) {
		if (!text_equal(run->sha, sha))
			runs->good.items[kept++] = *run;
		else if (!is_found(search) && !try_run(search, *run))
			return false;
		else if (run->end == RUN_UNFINISHED && !unfinished.id)
			unfinished = *run;
	}
	runs->good.count = kept;
	return is_found(search) || !unfinished.id ||
	       search->query->settings->if_stale != IF_STALE_WAIT || wait_for(search, unfinished);
}

/* The usual pull request, whose root has a successful run, needs none of the others. */
static bool consider_unsuccessful_runs(struct search *search)
{
	struct lineage *lineage = search->query->lineage;
	struct runs *runs = &search->runs;

	if (lineage && (runs->good.count || runs->more_recent) &&
	    !lineage_find_root(lineage, search->error))
		return false;
	const char *root = lineage ? lineage->root : NULL;

	if (has_successful_run_of(runs, root))
		return true;
	return runs_add_unsuccessful(search->api, runs, search->error) &&
	       (!root || has_successful_run_of(runs, root) ||
		try_unsuccessful_runs_of(search, root));
}

/* Sets search->first. A branch's runs follow its history, so the list can be bisected. */
static bool find_newest_ancestor(struct search *search)
{
	struct lineage *lineage = search->query->lineage;
	struct runs *runs = &search->runs;
	struct error *error = search->error;

	if (!lineage || !lineage->root || is_found(search))
		return true;
	for (size_t i = 0; i < runs->good.count; i++) {
		search->first = i;
		if (text_equal(runs->good.items[i].sha, lineage->root))
			return true;
	}
	size_t low = 0, high = runs->good.count, probe = 0;

	for (int asked = 0; low < high && asked < MAX_PROBES; asked++) {
		enum kinship kinship;

		if (!lineage_relate(lineage, runs->good.items[probe].sha, &kinship, error))
			return false;
		if (kinship == KINSHIP_ANCESTOR)
			high = probe;
		else
			low = probe + 1;
		/* Runs of a history that was rewritten say nothing about their neighbours. */
		probe = kinship == KINSHIP_DIVERGED ? low : low + (high - low) / 2;
	}
	search->first = high;
	return high < runs->good.count || !runs->more ||
	       runs_add_commit(search->api, runs, lineage->root, error);
}

static bool search_branch(struct search *search)
{
	const struct baseline_query *query = search->query;
	struct runs *runs = &search->runs;
	bool ok = runs_find(search->api, query->workflow, query->branch, RUNS_ASKED_DIRECTLY, runs,
			    search->error) &&
		  consider_unsuccessful_runs(search) && find_newest_ancestor(search) &&
		  try_runs(search, search->first, RUNS_ASKED_DIRECTLY);

	if (ok && (runs->more || runs->good.count > search->first + RUNS_ASKED_DIRECTLY))
		ok = try_older_runs(search);
	if (ok && search->saw_orphan)
		ok = try_runs(search, search->first + RUNS_ASKED_DIRECTLY, MAX_LOOK_UPS);
	/* With no ancestor, the nearest of the later runs, and failing those the newest. */
	for (size_t i = search->first; ok && i > 0 && !is_found(search); i--)
		if (i + RUNS_ASKED_DIRECTLY > search->first || i <= RUNS_ASKED_DIRECTLY)
			ok = try_run(search, runs->good.items[i - 1]);
	if (ok && !is_found(search) && runs->unidentified)
		return error_set(search->error,
				 "GitHub listed run %" PRIu64
				 " without its branch, event, workflow "
				 "or conclusion, and it may hold the baseline; run the job again",
				 runs->unidentified);
	return ok;
}

static bool search_fixed_run(struct search *search, uint64_t id)
{
	struct run run;

	return runs_get_fixed(search->api, id, &run, search->error) && try_run(search, run) &&
	       (search->baseline->state != BASELINE_NONE ||
		error_set(
			search->error, "run %" PRIu64 " has no artifact named '%s'%s", id,
			search->query->settings->artifact_name,
			run.end == RUN_SUCCEEDED
				? ""
				: " that is known to be complete, and the run has not succeeded"));
}

bool baseline_fetch(struct api *api, const struct baseline_query *query, struct baseline *baseline,
		    struct error *error)
{
	struct search search = { .api = api, .query = query, .baseline = baseline, .error = error };

	*baseline = (struct baseline){ .state = BASELINE_NONE };
	return query->fixed_run ? search_fixed_run(&search, query->fixed_run)
				: search_branch(&search);
}
