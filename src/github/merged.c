#include "github/merged.h"

#include "base/text.h"
#include "github/commits.h"
#include "github/event.h"
#include "github/intent.h"

enum { MOST_COMMITS_ASKED = 30 };

static const char *head_of(const cJSON *pull)
{
	return json_get_string(json_get(pull, "head"), "sha");
}

static bool is_listed(const struct pulls *pulls, const cJSON *pull)
{
	VEC_EACH (known, *pulls)
		if (text_equal(head_of(*known), head_of(pull)))
			return true;
	return false;
}

bool merged_add_pulls(struct api *api, const char *sha, struct pulls *pulls, struct error *error)
{
	struct api_list list = { .next = arena_printf(api_arena(api), "/commits/%s/pulls", sha),
				 .kind = REPLY_PULL_OF_COMMIT };
	bool ok = api_read_page(api, &list, error);

	VEC_EACH (pull, list.items)
		if (json_get(*pull, "merged_at") && !is_listed(pulls, *pull))
			ARENA_PUSH(api_arena(api), *pulls, *pull);
	return ok;
}

struct inquiry {
	struct api *api;
	struct outcome *outcome;
	struct error *error;
	bool has_warned;
};

static void warn(struct inquiry *inquiry)
{
	if (!inquiry->has_warned)
		outcome_note(
			inquiry->outcome, true,
			"Not all merged changes could be read. If one of them accepted a slower"
			" benchmark, later runs still measure drift from the old value. Give "
			"the job `pull-requests: read`, or use reset-anchor. %s",
			inquiry->error->message);
	inquiry->has_warned = true;
}

/* After a request failed: whether to go on, which only a refusal allows. */
static bool note_refusal(struct inquiry *inquiry)
{
	if (api_was_denied(inquiry->api))
		warn(inquiry);
	return api_was_denied(inquiry->api);
}

bool merged_read_flags(struct api *api, const struct event *event, const char *since,
		       struct commit_tags *flags, struct outcome *outcome, struct error *error)
{
	struct inquiry inquiry = { api, outcome, .error = error };
	struct strings commits = { 0 };
	struct pulls pulls = { 0 };
	const cJSON *range, *commit;

	/* Another run of the same commit has merged nothing. */
	if (text_equal(since, event->head_sha))
		return true;
	commit_tags_scan(flags, event->message);
	cJSON_ArrayForEach (commit, event->commits)
		commit_tags_scan(flags, json_get_string(commit, "message"));
	bool ok =
		commits_compare(api, since, event->head_sha, 0, REPLY_COMMIT_RANGE, &range, error);

	if (ok && !range)
		warn(&inquiry);
	cJSON_ArrayForEach (commit, json_get(range, "commits")) {
		commit_tags_scan(flags, json_get_string(json_get(commit, "commit"), "message"));
		if (!text_equal(json_get_string(commit, "sha"), event->head_sha))
			ARENA_PUSH(api_arena(api), commits, json_get_string(commit, "sha"));
	}
	ARENA_PUSH(api_arena(api), commits, event->head_sha);
	for (size_t i = 0; ok && i < MIN_OF(commits.count, MOST_COMMITS_ASKED); i++)
		ok = merged_add_pulls(api, commits.items[commits.count - 1 - i], &pulls, error) ||
		     note_refusal(&inquiry);
	VEC_EACH (pull, pulls)
		ok = ok && (intent_scan_pull(api, *pull, flags, error) || note_refusal(&inquiry));
	return ok || error_prefix(error, "The flags of the merged changes could not be read. ");
}
