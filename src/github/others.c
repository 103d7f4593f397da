#include "github/others.h"

#include <inttypes.h>

#include "base/text.h"
#include "github/change.h"
#include "github/commits.h"
#include "github/event.h"
#include "github/intent.h"

enum { DEEPEST_STACK = 30, MOST_COMMITS_ASKED = 100 };

static bool is_listed(const struct pulls *pulls, uint64_t number)
{
	VEC_EACH (pull, *pulls)
		if (api_number(*pull, "number") == number)
			return true;
	return false;
}

bool others_find_beneath(struct api *api, struct event *event, struct pulls *beneath,
			 const char **bottom, struct error *error)
{
	struct arena *arena = api_arena(api);

	*bottom = event->base_branch;
	while (beneath->count < DEEPEST_STACK && !event_keeps_baselines(event, *bottom) &&
	       !text_equal(*bottom, event->default_branch)) {
		struct api_list open = pulls_of_branch(api, api_owner(api), *bottom);

		if (!api_read_page(api, &open, error))
			return api_was_denied(api) ||
			       error_prefix(
				       error,
				       "GitHub did not say whether this pull request is stacked on another. ");
		if (!open.items.count ||
		    is_listed(beneath, api_number(open.items.items[0], "number")))
			break;
		ARENA_PUSH(arena, *beneath, open.items.items[0]);
		*bottom = json_get_string(json_get(open.items.items[0], "base"), "ref");
	}
	return true;
}

/* Each entry that is still queued has a branch, which names its pull request. */
static uint64_t queued_as(const struct api_list *branches, const char *sha)
{
	VEC_EACH (branch, branches->items)
		if (text_equal(json_get_string(json_get(*branch, "object"), "sha"), sha))
			return queue_branch_pull(json_get_string(*branch, "ref"));
	return 0;
}

static bool add_queued(struct api *api, uint64_t number, struct pulls *ahead, struct error *error)
{
	const cJSON *pull = api_get(api, arena_printf(api_arena(api), "/pulls/%" PRIu64, number),
				    REPLY_PULL, error);

	if (pull)
		ARENA_PUSH(api_arena(api), *ahead, pull);
	return pull;
}

/* The branches are read first: an entry that is merged meanwhile is then found either way. */
static bool add_range(struct api *api, const struct event *event, const cJSON *commits,
		      struct pulls *ahead, struct error *error)
{
	struct api_list branches = { .next = "/git/matching-refs/heads/" QUEUE_PREFIX,
				     .kind = REPLY_BRANCH };
	int left = cJSON_GetArraySize(commits);
	bool ok = api_read_all(api, &branches, error);

	for (const cJSON *commit = commits->child; ok && commit; commit = commit->next) {
		const char *sha = json_get_string(commit, "sha");
		uint64_t number = queued_as(&branches, sha);
		bool is_recent = left-- <= MOST_COMMITS_ASKED;

		if (text_equal(sha, event->head_sha))
			continue;
		if (number)
			ok = add_queued(api, number, ahead, error);
		else if (is_recent)
			ok = merged_add_pulls(api, sha, ahead, error);
	}
	return ok;
}

bool others_find_ahead(struct api *api, const struct event *event, const char *since,
		       struct pulls *ahead, struct outcome *outcome, struct error *error)
{
	const char *until = event->parent_sha ? event->parent_sha : event->head_sha;
	const cJSON *range;

	if (text_equal(since, until))
		return true;
	bool ok = commits_compare(api, since, until, 0, REPLY_COMMIT_RANGE, &range, error);

	if (range && add_range(api, event, json_get(range, "commits"), ahead, error))
		return true;
	if (!ok || (range && !api_was_denied(api)))
		return error_prefix(error, "The merge queue could not be read. ");
	outcome_note(outcome, true,
		     "The pull requests ahead in the merge queue could not be read, so a change "
		     "that one of them opted in to may fail here. %s",
		     error->message);
	return true;
}

bool others_read_flags(struct api *api, const struct pulls *others, const struct policy *policy,
		       struct commit_tags *flags, struct error *error)
{
	VEC_EACH (pull, *others) {
		struct commit_tags theirs = { 0 };

		if (!intent_scan_pull(api, *pull, &theirs, error))
			return error_prefix(error, "The flags of #%" PRIu64 " could not be read. ",
					    api_number(*pull, "number"));
		policy_add_other(policy, &theirs, flags);
	}
	return true;
}

const char *others_named(struct arena *arena, const struct pulls *others)
{
	struct strbuf list = STRBUF_INIT;

	VEC_EACH (pull, *others) {
		strbuf_separate(&list, ", ");
		strbuf_printf(&list, "#%" PRIu64, api_number(*pull, "number"));
	}
	return strbuf_move_to(&list, arena);
}
