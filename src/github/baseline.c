/* The newest few good runs are asked for their artifacts one by one, which nearly always settles
 * it. A workflow that has just taken up kreplay has hundreds of runs without any, so beyond those
 * few the search turns round: from the repository's artifacts of that name to their runs. */
#include "github/baseline.h"

#include <inttypes.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "github/http.h"

enum { RUNS_ASKED_DIRECTLY = 5, MAX_LOOK_UPS = 50, MAX_ARTIFACT_PAGES = 30 };

struct search {
	struct api *api;
	const struct baseline_query *query;
	struct runs runs;
	struct baseline *baseline;
	struct error *error;
	unsigned look_ups;
	bool saw_orphan; /* an artifact that does not say which run made it */
};

static int newest_artifact_first(const void *left, const void *right)
{
	const cJSON *a = *(const cJSON *const *)left, *b = *(const cJSON *const *)right;
	const char *a_time = json_get_string(a, "created_at");
	const char *b_time = json_get_string(b, "created_at");
	uint64_t a_id = api_number(a, "id"), b_id = api_number(b, "id");
	int order = strcmp(b_time ? b_time : "", a_time ? a_time : "");

	return order ? order : (b_id > a_id) - (b_id < a_id);
}

static bool is_wanted(const struct search *search, const cJSON *artifact)
{
	return text_equal(json_get_string(artifact, "name"), search->query->artifact_name);
}

static bool is_expired(const cJSON *artifact)
{
	return cJSON_IsTrue(json_get(artifact, "expired"));
}

static bool is_found(const struct search *search)
{
	return search->baseline->state == BASELINE_FOUND;
}

/* Older servers state no digest; then the zip's own checksums are the only check. */
static bool check_digest(const cJSON *artifact, const struct digest *digest, struct error *error)
{
	const char *stated = json_get_string(artifact, "digest");
	struct digest_hex actual = digest_hex(digest);

	if (!stated || !text_starts(stated, "sha256:") ||
	    strcasecmp(stated + strlen("sha256:"), actual.text) == 0)
		return true;
	return error_set(error,
			 "the download's digest is sha256:%s, but GitHub states %s; run the job "
			 "again",
			 actual.text, stated);
}

static bool download(struct search *search, const cJSON *artifact, const char **file)
{
	struct arena *arena = api_arena(search->api);
	const char *folder = tempdir_make(arena, "baseline", search->error);
	const char *path = arena_printf(arena, "/actions/artifacts/%" PRIu64 "/zip",
					api_number(artifact, "id"));
	struct digest digest;

	if (!folder)
		return false;
	*file = arena_printf(arena, "%s/artifact.zip", folder);
	return api_download(search->api, path, *file, &digest, search->error) &&
	       check_digest(artifact, &digest, search->error);
}

static bool try_artifact(struct search *search, struct run run, const cJSON *artifact)
{
	const char *file;

	if (!is_expired(artifact)) {
		if (download(search, artifact, &file)) {
			*search->baseline = (struct baseline){ BASELINE_FOUND, run, file };
			return true;
		}
		if (api_refusal(search->api) != HTTP_GONE)
			return error_prefix(search->error, "The artifact of run %" PRIu64 ": ",
					    run.id);
	}
	if (search->baseline->state == BASELINE_NONE)
		*search->baseline = (struct baseline){ BASELINE_EXPIRED, run, NULL };
	return true;
}

static struct api_list artifacts_under(const struct search *search, const char *path)
{
	struct arena *arena = api_arena(search->api);

	return (struct api_list){
		.next = arena_printf(arena, "%s/artifacts?per_page=100&name=%s", path,
				     http_escape(arena, search->query->artifact_name)),
		.key = "artifacts",
	};
}

/* A run that was repeated can hold one artifact per attempt, and only the last was the good one. */
static bool try_run(struct search *search, struct run run)
{
	struct api_list list = artifacts_under(
		search, arena_printf(api_arena(search->api), "/actions/runs/%" PRIu64, run.id));
	bool ok = api_read_all(search->api, &list, search->error);
	const cJSON *newest = NULL;

	VEC_EACH (artifact, list.items)
		if (is_wanted(search, *artifact) &&
		    (!newest || newest_artifact_first(artifact, &newest) < 0))
			newest = *artifact;
	VEC_RELEASE(list.items);
	return ok && (!newest || try_artifact(search, run, newest));
}

static bool give_up(struct search *search)
{
	return error_set(
		search->error,
		"too many artifacts named '%s' come from other branches or runs; push to %s "
		"for a new baseline, or choose another artifact-name",
		search->query->artifact_name, search->query->branch);
}

static bool try_listed_artifact(struct search *search, const cJSON *artifact)
{
	const cJSON *origin = json_get(artifact, "workflow_run");
	struct run run;

	search->saw_orphan |= is_wanted(search, artifact) && !origin;
	if (!is_wanted(search, artifact) ||
	    !text_equal(json_get_string(origin, "head_branch"), search->query->branch) ||
	    api_number(origin, "head_repository_id") != api_number(origin, "repository_id") ||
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
	struct api_list list = artifacts_under(search, "/actions");
	bool ok = true;

	while (ok && list.next && !is_found(search)) {
		if (list.pages == MAX_ARTIFACT_PAGES)
			return search->baseline->state == BASELINE_EXPIRED || give_up(search);
		ok = api_read_page(search->api, &list, search->error);
		VEC_SORT(list.items, newest_artifact_first);
		for (size_t i = 0; ok && i < list.items.count && !is_found(search); i++)
			ok = try_listed_artifact(search, list.items.items[i]);
		VEC_RELEASE(list.items);
	}
	return ok;
}

static bool try_runs(struct search *search, size_t from, size_t to)
{
	for (size_t i = from; i < MIN_OF(to, search->runs.good.count) && !is_found(search); i++)
		if (!try_run(search, search->runs.good.items[i]))
			return false;
	return true;
}

bool baseline_fetch(struct api *api, const struct baseline_query *query, struct baseline *baseline,
		    struct error *error)
{
	struct search search = { .api = api, .query = query, .baseline = baseline, .error = error };
	struct runs *runs = &search.runs;

	*baseline = (struct baseline){ .state = BASELINE_NONE };
	bool ok =
		runs_find(api, query->workflow, query->branch, RUNS_ASKED_DIRECTLY, runs, error) &&
		try_runs(&search, 0, RUNS_ASKED_DIRECTLY);

	if (ok && (runs->more || runs->good.count > RUNS_ASKED_DIRECTLY))
		ok = try_older_runs(&search);
	if (ok && search.saw_orphan)
		ok = try_runs(&search, RUNS_ASKED_DIRECTLY, MAX_LOOK_UPS);
	VEC_RELEASE(runs->good);
	return ok;
}
