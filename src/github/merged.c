#include "github/merged.h"

#include "base/text.h"
#include "github/api.h"
#include "github/event.h"

enum { MOST_COMMITS_ASKED = 30 };

struct inquiry {
	struct api *api;
	struct commit_tags *flags;
	struct outcome *outcome;
	struct error *error;
	struct strings commits; /* oldest first */
	struct strings scanned; /* the head commits of pull requests */
	bool refused;
};

/* After a request failed: whether to go on, which only a refusal allows. */
static bool note_refusal(struct inquiry *inquiry)
{
	if (!api_was_denied(inquiry->api))
		return false;
	if (!inquiry->refused)
		outcome_note(
			inquiry->outcome, true,
			"An opt-in may have been missed, which would leave an anchor where it was. "
			"Give the job `pull-requests: read`, or use reset-anchor. %s",
			inquiry->error->message);
	inquiry->refused = true;
	return true;
}

/* False on an error. After a refusal, *reply is NULL. */
static bool ask(struct inquiry *inquiry, const char *path, enum reply_kind kind,
		const cJSON **reply)
{
	*reply = api_get(inquiry->api, path, kind, inquiry->error);
	return *reply || note_refusal(inquiry);
}

static bool add_once(struct api *api, struct strings *shas, const char *sha)
{
	if (!api_sha(sha))
		return false;
	VEC_EACH (known, *shas)
		if (text_equal(*known, sha))
			return false;
	ARENA_PUSH(api_arena(api), *shas, sha);
	return true;
}

static void scan_commit(struct inquiry *inquiry, const cJSON *commit)
{
	commit_tags_scan(inquiry->flags, json_get_string(json_get(commit, "commit"), "message"));
}

static bool scan_pulls(struct inquiry *inquiry, const char *sha)
{
	struct arena *arena = api_arena(inquiry->api);
	struct api_list pulls = { .next = arena_printf(arena, "/commits/%s/pulls", sha),
				  .kind = REPLY_PULL_OF_COMMIT };
	bool ok = api_read_page(inquiry->api, &pulls, inquiry->error) || note_refusal(inquiry);
	const cJSON *commit;

	VEC_EACH (pull, pulls.items) {
		const char *head = json_get_string(json_get(*pull, "head"), "sha");

		if (!ok || !json_get(*pull, "merged_at") ||
		    !add_once(inquiry->api, &inquiry->scanned, head))
			continue;
		commit_tags_scan(inquiry->flags, json_get_string(*pull, "title"));
		ok = ask(inquiry, arena_printf(arena, "/commits/%s?per_page=1", head), REPLY_COMMIT,
			 &commit);
		scan_commit(inquiry, commit);
	}
	return ok;
}

bool merged_read_flags(struct api *api, const struct event *event, const char *since,
		       struct commit_tags *flags, struct outcome *outcome, struct error *error)
{
	struct inquiry inquiry = { api, flags, outcome, .error = error };
	const cJSON *range, *commit;

	/* Another run of the same commit has merged nothing. */
	if (text_equal(since, event->head_sha))
		return true;
	commit_tags_scan(flags, event->message);
	cJSON_ArrayForEach (commit, event->commits)
		commit_tags_scan(flags, json_get_string(commit, "message"));
	bool ok = ask(&inquiry,
		      arena_printf(api_arena(api), "/compare/%s...%s", since, event->head_sha),
		      REPLY_COMMIT_RANGE, &range);

	cJSON_ArrayForEach (commit, json_get(range, "commits")) {
		scan_commit(&inquiry, commit);
		add_once(api, &inquiry.commits, json_get_string(commit, "sha"));
	}
	add_once(api, &inquiry.commits, event->head_sha);
	for (size_t i = 0; ok && i < MIN_OF(inquiry.commits.count, MOST_COMMITS_ASKED); i++)
		ok = scan_pulls(&inquiry, inquiry.commits.items[inquiry.commits.count - 1 - i]);
	return ok || error_prefix(error, "The flags of the merged changes could not be read. ");
}
