#include "github/change.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "finding/outcome.h"
#include "github/checkout.h"
#include "github/http.h"

static const char *member_of(const cJSON *pull, const char *side, const char *key)
{
	return json_get_string(json_get(pull, side), key);
}

struct api_list pulls_of_branch(struct api *api, const char *owner, const char *branch)
{
	struct arena *arena = api_arena(api);

	return (struct api_list){
		.next = arena_printf(arena, "/pulls?state=open&head=%s:%s",
				     http_escape(arena, owner), http_escape(arena, branch)),
		.kind = REPLY_PULL_OF_BRANCH,
	};
}

/* The event of a fork's run names no pull request. */
static bool find_forks_pull(struct api *api, struct event *event, struct error *error)
{
	const cJSON *run = json_get(event->payload, "workflow_run");
	const char *owner = member_of(json_get(run, "head_repository"), "owner", "login");
	const char *branch = json_get_string(run, "head_branch");

	if (!text_equal(json_get_string(run, "event"), "pull_request") || !owner || !branch)
		return true;
	struct api_list pulls = pulls_of_branch(api, owner, branch);
	bool ok = api_read_page(api, &pulls, error);

	VEC_EACH (pull, pulls.items)
		if (!event->pull_number ||
		    text_equal(member_of(*pull, "head", "sha"), event->head_sha))
			event->pull_number = api_number(*pull, "number");
	return ok || error_prefix(error, "The run's pull request could not be found. ");
}

static void take_from_pull(struct event *event)
{
	const char *head = api_sha(member_of(event->pull, "head", "sha"));
	const char *base = member_of(event->pull, "base", "ref");

	event->title = json_get_string(event->pull, "title");
	if (event->kind == EVENT_MERGE_GROUP) {
		event->author_sha = head;
		event->message = NULL;
	}
	/* A test merge and a merge group were made on the base that their event names. */
	if (event->kind != EVENT_MERGE_GROUP && event->kind != EVENT_PULL_REQUEST)
		event->base_branch = base;
	if (event->kind == EVENT_LOCAL && !event->tested_sha) {
		const char *merge = api_sha(json_get_string(event->pull, "merge_commit_sha"));

		event->tested_sha = merge && !json_get(event->pull, "merged_at") ? merge : head;
	}
}

/* A job that is run again gets its old event, so an edited title shows only in the API. */
static bool read_pull(struct api *api, struct event *event, struct outcome *outcome,
		      struct error *error)
{
	const char *path = arena_printf(api_arena(api), "/pulls/%" PRIu64, event->pull_number);
	bool knows_base = event->kind == EVENT_PULL_REQUEST || event->kind == EVENT_MERGE_GROUP;

	event->pull = api_get(api, path, REPLY_PULL, error);
	if (event->pull) {
		take_from_pull(event);
		return true;
	}
	if (!api_was_denied(api) || !knows_base)
		return false;
	outcome_note(
		outcome, true, "%s %s",
		event->kind == EVENT_PULL_REQUEST
			? "The pull request's title was taken as it was when this run was "
			  "first started, so a later edit does not count."
			: "The queued pull request could not be read, so a flag counts only in "
			  "the first line of the queue's commit message.",
		error->message);
	return true;
}

static bool ask_default_branch(struct api *api, struct event *event, struct error *error)
{
	const cJSON *repository = api_get(api, "", REPLY_REPOSITORY, error);

	event->base_branch = json_get_string(repository, "default_branch");
	return event->base_branch;
}

bool change_complete(struct api *api, struct event *event, struct outcome *outcome,
		     struct error *error)
{
	if (event->kind == EVENT_WORKFLOW_RUN && !event->pull_number &&
	    !find_forks_pull(api, event, error))
		return false;
	if (event->pull_number && !read_pull(api, event, outcome, error))
		return error_prefix(error, "The pull request's title and base could not be read. ");
	if (event->settings->base_branch) {
		event->base_branch = event->settings->base_branch;
		event->parent_sha = NULL;
	}
	return event->base_branch || ask_default_branch(api, event, error);
}

static bool is_commit(const char *sha, const char *named)
{
	return sha && named && strcasecmp(sha, named) == 0;
}

static bool lacks_checkout(const struct event *event, struct error *error)
{
	return error_set(error,
			 "This run is to test %s, but the working folder has no .git and the "
			 "capture records no commit, so nothing shows what was captured. "
			 "actions/checkout leaves no .git where git is missing: install git in the "
			 "job's container before that step.",
			 event->head_sha);
}

static bool check_comments_checkout(struct event *event, const char *captured, struct error *error)
{
	const char *found = checkout_commit(&event->arena);

	if (!found || (captured && !is_commit(captured, event->head_sha)))
		found = captured;
	if (is_commit(found, event->head_sha))
		return true;
	if (!found)
		return lacks_checkout(event, error);
	return error_set(error,
			 "This run is to test %s, but the %s %s. Give actions/checkout the gate's "
			 "`sha` as its `ref`.",
			 event->head_sha, found == captured ? "capture is of" : "checkout is",
			 found);
}

bool change_check_source(struct event *event, struct capture_source source, struct outcome *outcome,
			 struct error *error)
{
	const char *captured = source.commit;

	/* A capture may also record a short sha or a version, which proves nothing here. */
	if (!api_sha(captured) || strlen(captured) != strlen(event->head_sha))
		captured = NULL;
	if (event->kind == EVENT_COMMENT)
		return check_comments_checkout(event, captured, error);
	if (!text_equal(getenv("GITHUB_EVENT_NAME"), "workflow_run"))
		return true;
	const char *start = getenv("GITHUB_SHA");
	const char *found = captured ? captured : checkout_commit(&event->arena);

	if (is_commit(start, event->head_sha))
		return true;
	if (!found && source.is_checkout)
		return lacks_checkout(event, error);
	if (!is_commit(start, found))
		return true;
	if (captured || source.is_checkout)
		return error_set(
			error,
			"This run is to test %s, but the capture is of the default branch. "
			"Check out workflow_run.head_sha.",
			event->head_sha);
	outcome_note(outcome, true,
		     "The checkout is the default branch's, and the capture records no commit, so "
		     "nothing shows that it is of %.12s.",
		     event->head_sha);
	return true;
}
