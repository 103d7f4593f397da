#include "github/runs.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "github/event.h"
#include "github/http.h"

/* GitHub ends a filtered list after 1,000 runs. */
enum { MAX_RUN_PAGES = 10 };

/* "owner/name/.github/workflows/ci.yml@refs/heads/topic" gives "ci.yml". */
static const char *workflow_file(struct arena *arena, const char *path)
{
	return path && *path ? path_name(arena_copy(arena, path, strcspn(path, "@"))) : NULL;
}

static bool is_of_workflow(struct arena *arena, const struct runs *runs, const cJSON *run)
{
	if (!runs->workflow)
		return !runs->workflow_name ||
		       text_equal(json_get_string(run, "name"), runs->workflow_name);
	return text_equal(runs->workflow, workflow_file(arena, json_get_string(run, "path"))) ||
	       text_equal(runs->workflow,
			  arena_printf(arena, "%" PRIu64, api_number(run, "workflow_id")));
}

static enum run_end end_of(const cJSON *json)
{
	const char *conclusion = json_get_string(json, "conclusion");

	if (!conclusion)
		return RUN_UNFINISHED;
	return text_equal(conclusion, "success") ? RUN_SUCCEEDED : RUN_UNSUCCESSFUL;
}

/* Its id is 0 unless it tested a branch's own code. */
static struct run run_if_trusted(const cJSON *json)
{
	uint64_t repository = api_number(json_get(json, "repository"), "id");
	const char *created_at = json_get_string(json, "created_at");
	struct run run = { api_number(json, "id"), api_sha(json_get_string(json, "head_sha")),
			   json_get_string(json, "head_branch"), created_at ? created_at : "",
			   end_of(json) };
	bool trusted = run.sha && run.branch &&
		       event_can_make_baseline(json_get_string(json, "event")) && repository &&
		       repository == api_number(json_get(json, "head_repository"), "id");

	return trusted ? run : (struct run){ 0 };
}

static bool lacks(const cJSON *json, const char *key)
{
	return !span_of(json_get_string(json, key)).size;
}

/* GitHub's description lets these be null, which they are for some runs that could never serve. */
static bool is_unidentified(const struct runs *runs, const cJSON *json)
{
	if (!lacks(json, "event") && !event_can_make_baseline(json_get_string(json, "event")))
		return false;
	if (lacks(json, "head_branch"))
		return true;
	return text_equal(json_get_string(json, "head_branch"), runs->branch) &&
	       (lacks(json, "event") ||
		(!runs->workflow && runs->workflow_name && lacks(json, "name")) ||
		(lacks(json, "conclusion") &&
		 text_equal(json_get_string(json, "status"), "completed")));
}

static struct run run_if_good(struct runs *runs, const cJSON *json)
{
	struct run run = run_if_trusted(json);

	if (api_number(json, "id") == api_own_run())
		return (struct run){ 0 };
	if (is_unidentified(runs, json))
		runs->unidentified = api_number(json, "id");
	return text_equal(run.branch, runs->branch) ? run : (struct run){ 0 };
}

static const struct run *find_id(const struct runs *runs, uint64_t id)
{
	VEC_EACH (run, runs->good)
		if (run->id == id)
			return run;
	return NULL;
}

static int newest_first(const void *left, const void *right)
{
	const struct run *a = left, *b = right;
	int order = strcmp(b->created_at, a->created_at);

	return order ? order : (b->id > a->id) - (b->id < a->id);
}

static bool add_page(struct api *api, struct api_list *list, struct runs *runs, struct error *error)
{
	bool ok = api_read_page(api, list, error);

	VEC_EACH (json, list->items) {
		struct run run = run_if_good(runs, *json);

		if (run.id && !find_id(runs, run.id) &&
		    (runs->workflow || is_of_workflow(api_arena(api), runs, *json)))
			ARENA_PUSH(api_arena(api), runs->good, run);
	}
	list->items.count = 0;
	VEC_SORT(runs->good, newest_first);
	return ok;
}

static struct api_list run_list(const struct runs *runs, const char *path)
{
	return (struct api_list){ .next = path,
				  .key = "workflow_runs",
				  .kind = runs->workflow ? REPLY_RUN_OF_WORKFLOW : REPLY_RUN };
}

static const char *list_path(struct api *api, const struct runs *runs)
{
	struct arena *arena = api_arena(api);

	if (!runs->workflow)
		return "/actions/runs?per_page=100";
	return arena_printf(arena, "/actions/workflows/%s/runs?per_page=100",
			    http_escape(arena, runs->workflow));
}

/* Filtered lists come from a search index that can be days stale, and no list promises an order.
 * So an unfiltered page is read as well, and all is filtered and sorted here. */
static bool list_runs(struct api *api, size_t wanted, struct runs *runs, struct error *error)
{
	struct arena *arena = api_arena(api);
	const char *path = list_path(api, runs);
	struct api_list recent = run_list(runs, path), filtered = recent;

	filtered.kind = REPLY_SUCCESSFUL_RUN;
	filtered.next = arena_printf(arena, "%s&branch=%s&status=success", path,
				     http_escape(arena, runs->branch));
	do {
		if (!add_page(api, &filtered, runs, error))
			return false;
	} while (filtered.next && runs->good.count < wanted && filtered.pages < MAX_RUN_PAGES);
	runs->more = filtered.next;
	bool ok = add_page(api, &recent, runs, error);

	runs->more_recent = recent.next;
	return ok;
}

static const cJSON *get_run(struct api *api, uint64_t id, struct error *error)
{
	return api_get(api, arena_printf(api_arena(api), "/actions/runs/%" PRIu64, id), REPLY_RUN,
		       error);
}

/* Leaves runs->workflow NULL if GitHub does not know this run, as under a local runner. */
static bool ask_own_workflow(struct api *api, struct runs *runs, struct error *error)
{
	runs->workflow = NULL;
	if (!api_own_run())
		return true;
	const cJSON *run = get_run(api, api_own_run(), error);
	uint64_t workflow = api_number(run, "workflow_id");

	if (workflow)
		runs->workflow = arena_printf(api_arena(api), "%" PRIu64, workflow);
	return run || api_refusal(api) == HTTP_NOT_FOUND;
}

bool runs_find(struct api *api, const char *workflow, const char *branch, size_t wanted,
	       struct runs *runs, struct error *error)
{
	const char *named = workflow ? workflow : getenv("GITHUB_WORKFLOW_REF");

	*runs = (struct runs){ .branch = branch,
			       .workflow = workflow_file(api_arena(api), named),
			       .workflow_name = getenv("GITHUB_WORKFLOW") };
	bool has_file = runs->workflow;

	if (has_file && list_runs(api, wanted, runs, error))
		return true;
	/* A file that has not reached the default branch yet may be known only by its id. */
	if (has_file && (workflow || api_refusal(api) != HTTP_NOT_FOUND))
		return false;
	if (!ask_own_workflow(api, runs, error) || (has_file && !runs->workflow))
		return false;
	if (!runs->workflow && !runs->workflow_name && getenv("GITHUB_EVENT_NAME"))
		return error_set(error, "GITHUB_WORKFLOW_REF is not set; name the workflow's file "
					"with --workflow");
	return list_runs(api, wanted, runs, error);
}

bool runs_look_up(struct api *api, struct runs *runs, uint64_t id, struct run *run,
		  struct error *error)
{
	const struct run *known = find_id(runs, id);

	*run = known ? *known : (struct run){ 0 };
	if (known || !runs->more)
		return true;
	const cJSON *json = get_run(api, id, error);

	if (json && is_of_workflow(api_arena(api), runs, json))
		*run = run_if_good(runs, json);
	return json || api_refusal(api) == HTTP_NOT_FOUND;
}

bool runs_add_commit(struct api *api, struct runs *runs, const char *sha, struct error *error)
{
	struct api_list list = run_list(
		runs, arena_printf(api_arena(api), "%s&head_sha=%s", list_path(api, runs), sha));

	return add_page(api, &list, runs, error);
}

bool runs_add_unsuccessful(struct api *api, struct runs *runs, struct error *error)
{
	struct arena *arena = api_arena(api);
	struct api_list list =
		run_list(runs, arena_printf(arena, "%s&branch=%s", list_path(api, runs),
					    http_escape(arena, runs->branch)));

	return !runs->more_recent || add_page(api, &list, runs, error);
}

bool run_refresh(struct api *api, struct run *run, struct error *error)
{
	const cJSON *json = get_run(api, run->id, error);

	if (json)
		run->end = end_of(json);
	return json;
}

bool runs_get_fixed(struct api *api, uint64_t id, struct run *run, struct error *error)
{
	const cJSON *json = get_run(api, id, error);

	if (!json)
		return false;
	*run = run_if_trusted(json);
	return run->id ||
	       error_set(error,
			 "run %" PRIu64
			 " cannot be a baseline, because it was not started by a push, schedule "
			 "or dispatch in this repository",
			 id);
}
