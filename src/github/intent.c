#include "github/intent.h"

#include <inttypes.h>

#include "base/text.h"
#include "github/commits.h"
#include "github/event.h"

static const char *message_of(const cJSON *commit)
{
	return json_get_string(json_get(commit, "commit"), "message");
}

static const char *flag_in(const struct commit_tags *flags, enum policy_mode mode)
{
	if (flags->skip)
		return "[skip_process_replay]";
	if (flags->run)
		return "[run_process_replay]";
	return flags->pr && mode == POLICY_ASSERT_WHEN_FLAGGED ? "[PR]" : NULL;
}

struct earlier_flag {
	const char *flag, *sha;
};

static void look_at_commit(const struct event *event, enum policy_mode mode, const char *sha,
			   const char *message, struct earlier_flag *latest)
{
	struct commit_tags flags = { 0 };

	commit_tags_scan(&flags, message);
	if (api_sha(sha) && !text_equal(sha, event->author_sha) && flag_in(&flags, mode))
		*latest = (struct earlier_flag){ flag_in(&flags, mode), sha };
}

/* This only explains the verdict, so it cannot fail. */
static void note_earlier_flag(struct api *api, const struct event *event, enum policy_mode mode,
			      struct outcome *outcome)
{
	struct earlier_flag latest = { 0 };
	struct api_list list = { .kind = REPLY_COMMIT };
	struct error error;
	const cJSON *pushed;

	cJSON_ArrayForEach (pushed, event->commits)
		look_at_commit(event, mode, json_get_string(pushed, "id"),
			       json_get_string(pushed, "message"), &latest);
	if (event->pull && api_number(event->pull, "commits") != 1)
		list.next = arena_printf(api_arena(api), "/pulls/%" PRIu64 "/commits?per_page=100",
					 event->pull_number);
	if (!api_read_all(api, &list, &error))
		outcome_note(outcome, false, "Earlier commits were not searched for flags. %s",
			     error.message);
	VEC_EACH (commit, list.items)
		look_at_commit(event, mode, json_get_string(*commit, "sha"), message_of(*commit),
			       &latest);
	if (latest.flag)
		outcome_note(outcome, true,
			     "%s is in an earlier commit, %.12s, and does not count: only the head "
			     "commit's message and the pull request's title do.",
			     latest.flag, latest.sha);
}

bool intent_read(struct api *api, const struct event *event, const char *message,
		 enum policy_mode mode, struct commit_tags *flags, struct outcome *outcome,
		 struct error *error)
{
	/* A pull request's event holds no message, and its checkout is a merge that GitHub made. */
	message = message ? message : event->message;
	if (!message && !(message = commit_message(api, event->author_sha, error)))
		return error_prefix(error, "The head commit's message could not be read. ");

	*flags = (struct commit_tags){ 0 };
	commit_tags_scan(flags, message);
	commit_tags_scan(flags, event->title);
	if (!flag_in(flags, mode))
		note_earlier_flag(api, event, mode, outcome);
	return true;
}

bool intent_scan_pull(struct api *api, const cJSON *pull, struct commit_tags *flags,
		      struct error *error)
{
	const char *message =
		commit_message(api, json_get_string(json_get(pull, "head"), "sha"), error);

	commit_tags_scan(flags, json_get_string(pull, "title"));
	commit_tags_scan(flags, message);
	return message;
}
