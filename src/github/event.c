#include "github/event.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "github/api.h"
#include "github/checkout.h"

#define BRANCH_PREFIX "refs/heads/"
#define COPY_PREFIX "pull-request/"
#define SEPARATORS ", \t\r\n"

bool event_can_make_baseline(const char *name)
{
	return text_equal(name, "push") || text_equal(name, "schedule") ||
	       text_equal(name, "workflow_dispatch");
}

static bool require_variable(const char *name, const char **value, struct error *error)
{
	*value = environment_get(name, NULL);
	return *value ||
	       error_set(error, "%s is not set; outside GitHub Actions, use `kreplay diff`", name);
}

bool event_read_payload(struct event *event, struct error *error)
{
	const char *path;

	if (require_variable("GITHUB_EVENT_PATH", &path, error))
		event->payload = json_read_file(&event->arena, path, error);
	return event->payload;
}

const char *list_take_entry(struct arena *arena, const char **list)
{
	const char *entry = *list + strspn(*list, SEPARATORS);
	size_t size = strcspn(entry, SEPARATORS);

	*list = entry + size;
	return size ? arena_copy(arena, entry, size) : NULL;
}

bool event_keeps_baselines(struct event *event, const char *branch)
{
	const char *list = event->settings->baseline_branches;

	if (!list)
		return text_equal(branch, event->default_branch);
	for (const char *entry; (entry = list_take_entry(&event->arena, &list));)
		if (fnmatch(entry, branch, 0) == 0)
			return true;
	return false;
}

/* What a branch or tag with no pull request compares with. */
static const char *usual_base(struct event *event)
{
	const char *list = event->settings->baseline_branches;

	if (!list || event_keeps_baselines(event, event->default_branch))
		return event->default_branch;
	for (const char *entry; (entry = list_take_entry(&event->arena, &list));)
		if (!strpbrk(entry, "*?["))
			return entry;
	return event->default_branch;
}

static const char *branch_of(const char *ref)
{
	return ref && text_starts(ref, BRANCH_PREFIX) ? ref + strlen(BRANCH_PREFIX) : NULL;
}

/* The N of copy-pr-bot's "pull-request/N"; else 0. */
static uint64_t copied_pull(const char *branch)
{
	const char *digits =
		branch && text_starts(branch, COPY_PREFIX) ? branch + strlen(COPY_PREFIX) : "";

	return digits[strspn(digits, "0123456789")] ? 0 : strtoull(digits, NULL, 10);
}

uint64_t queue_branch_pull(const char *branch)
{
	const char *name = path_name(branch);

	return text_starts(name, "pr-") ? strtoull(name + strlen("pr-"), NULL, 10) : 0;
}

static void read_queue_branch(struct event *event, const char *branch)
{
	const char *name = path_name(branch), *base = branch + strlen(QUEUE_PREFIX);

	event->kind = EVENT_MERGE_GROUP;
	if (!text_starts(branch, QUEUE_PREFIX) || name <= base || !queue_branch_pull(branch))
		return;
	event->pull_number = queue_branch_pull(branch);
	event->base_branch = arena_copy(&event->arena, base, (size_t)(name - 1 - base));
}

/* Only its first line counts: a squash lists every earlier commit's message below that. */
static void keep_subject(struct event *event)
{
	if (event->message)
		event->message =
			arena_copy(&event->arena, event->message, strcspn(event->message, "\r\n"));
}

static bool read_pull_request(struct event *event, struct error *error)
{
	const cJSON *pull = json_get(event->payload, "pull_request");

	event->pull_number = api_number(pull, "number");
	event->title = json_get_string(pull, "title");
	event->head_sha = api_sha(json_get_string(json_get(pull, "head"), "sha"));
	event->base_branch = json_get_string(json_get(pull, "base"), "ref");
	if (!text_equal(checkout_commit(&event->arena), event->head_sha))
		event->tested_sha = api_sha(getenv("GITHUB_SHA"));
	return (event->pull_number && event->head_sha && event->base_branch) ||
	       error_set(error, "the event lacks pull_request's number, head.sha or base.ref");
}

static void place_on_branch(struct event *event, const char *branch)
{
	event->pull_number = copied_pull(branch);
	event->base_branch = usual_base(event);
	if (branch && text_starts(branch, QUEUE_PREFIX)) {
		read_queue_branch(event, branch);
		keep_subject(event);
	} else if (branch && !event->pull_number && event_keeps_baselines(event, branch)) {
		event->base_branch = branch;
		event->is_baseline_run = true;
	}
}

static bool read_branch_event(struct event *event, struct error *error)
{
	const char *ref = json_get_string(event->payload, "ref");
	const cJSON *head = json_get(event->payload, "head_commit");

	if ((!ref || !text_starts(ref, "refs/")) && !require_variable("GITHUB_REF", &ref, error))
		return false;
	/* A schedule's payload may lack the repository, but it runs on the default branch. */
	if (!event->default_branch && text_equal(getenv("GITHUB_EVENT_NAME"), "schedule"))
		event->default_branch = branch_of(ref);
	if (!event->default_branch)
		return error_set(error, "the event lacks repository.default_branch");

	event->is_deletion = cJSON_IsTrue(json_get(event->payload, "deleted"));
	event->message = json_get_string(head, "message");
	event->commits = json_get(event->payload, "commits");
	event->head_sha = api_sha(json_get_string(head, "id"));
	if (!event->head_sha)
		event->head_sha = api_sha(getenv("GITHUB_SHA"));
	if (copied_pull(branch_of(ref)))
		event->kind = EVENT_COPIED_PULL;
	place_on_branch(event, branch_of(ref));
	return event->head_sha ||
	       error_set(error, "neither the event nor GITHUB_SHA names a commit");
}

static bool read_comment(struct event *event, struct error *error)
{
	const cJSON *issue = json_get(event->payload, "issue");

	event->pull_number = api_number(issue, "number");
	event->title = json_get_string(issue, "title");
	event->head_sha = event->settings->sha;
	if (!event->head_sha)
		return error_set(error,
				 "an issue_comment run must be told what it tests: give it the "
				 "outputs `pr` and `sha` of `mode: gate`");
	if (!event->pull_number)
		return error_set(error, "the event lacks issue.number");
	return json_get(issue, "pull_request") ||
	       error_set(error, "the comment is not on a pull request");
}

static bool read_merge_group(struct event *event, struct error *error)
{
	const cJSON *group = json_get(event->payload, "merge_group");
	const char *branch = branch_of(json_get_string(group, "head_ref"));

	if (branch)
		read_queue_branch(event, branch);
	event->head_sha = api_sha(json_get_string(group, "head_sha"));
	event->parent_sha = api_sha(json_get_string(group, "base_sha"));
	event->base_branch = branch_of(json_get_string(group, "base_ref"));
	event->message = json_get_string(json_get(group, "head_commit"), "message");
	keep_subject(event);
	return (event->head_sha && event->base_branch) ||
	       error_set(error, "the event lacks merge_group's head_sha or base_ref");
}

static bool read_workflow_run(struct event *event, struct error *error)
{
	const cJSON *run = json_get(event->payload, "workflow_run"), *pull;
	uint64_t repository = api_number(json_get(run, "repository"), "id");
	bool own = repository == api_number(json_get(run, "head_repository"), "id");

	event->head_sha = api_sha(json_get_string(run, "head_sha"));
	event->message = json_get_string(json_get(run, "head_commit"), "message");
	if (!event->head_sha || !event->default_branch)
		return error_set(error,
				 "the event lacks workflow_run.head_sha or the default branch");
	if (!repository) /* or a fork's branch would pass for one of ours */
		return error_set(error, "the event lacks workflow_run.repository.id");
	if (!event->workflow && api_number(run, "workflow_id"))
		event->workflow =
			arena_printf(&event->arena, "%" PRIu64, api_number(run, "workflow_id"));
	place_on_branch(event, own ? json_get_string(run, "head_branch") : NULL);
	event->is_baseline_run = false;
	/* The list also holds other repositories' pull requests that take from this branch. */
	cJSON_ArrayForEach (pull, json_get(run, "pull_requests")) {
		const cJSON *base = json_get(pull, "base");

		if (event->pull_number || !json_get_string(base, "ref") ||
		    api_number(json_get(base, "repo"), "id") != repository)
			continue;
		event->pull_number = api_number(pull, "number");
		event->base_branch = json_get_string(base, "ref");
		if (!event->pull_number)
			return error_set(error,
					 "one of workflow_run.pull_requests lacks its number");
	}
	if (!event->pull_number)
		event->pull_number = event->settings->pull;
	return true;
}

static const struct reader {
	const char *name;
	enum event_kind kind;
	bool (*read)(struct event *event, struct error *error);
} readers[] = {
	{ "push", EVENT_BRANCH, read_branch_event },
	{ "schedule", EVENT_BRANCH, read_branch_event },
	{ "workflow_dispatch", EVENT_BRANCH, read_branch_event },
	{ "pull_request", EVENT_PULL_REQUEST, read_pull_request },
	{ "issue_comment", EVENT_COMMENT, read_comment },
	{ "merge_group", EVENT_MERGE_GROUP, read_merge_group },
	{ "workflow_run", EVENT_WORKFLOW_RUN, read_workflow_run },
};

/* A dispatch that tested a pull request would look like a baseline run to every later one. */
static bool check_named_change(const struct event *event, struct error *error)
{
	const struct github_settings *settings = event->settings;

	if (settings->sha && strcasecmp(settings->sha, event->head_sha) != 0)
		return error_set(error, "`sha` is %s, but this event is about %s", settings->sha,
				 event->head_sha);
	return !settings->pull || settings->pull == event->pull_number ||
	       error_set(error,
			 "`pr` is %" PRIu64 ", but this event is not about that pull request",
			 settings->pull);
}

bool event_read(struct event *event, const struct github_settings *settings, struct error *error)
{
	const struct reader *reader = readers;
	const char *name;

	*event = (struct event){ .settings = settings, .workflow = settings->workflow };
	if (!require_variable("GITHUB_EVENT_NAME", &name, error))
		return false;
	while (!text_equal(reader->name, name))
		if (++reader == readers + COUNT_OF(readers))
			return error_set(error,
					 "kreplay cannot tell what a `%s` event tests; run it on "
					 "pull_request, push, schedule, workflow_dispatch, "
					 "merge_group, issue_comment or workflow_run",
					 name);
	if (!event_read_payload(event, error))
		return false;
	event->kind = reader->kind;
	event->default_branch =
		json_get_string(json_get(event->payload, "repository"), "default_branch");
	if (!reader->read(event, error))
		return error_prefix(error, "%s: ", getenv("GITHUB_EVENT_PATH"));
	event->author_sha = event->head_sha;
	if (!event->tested_sha)
		event->tested_sha = event->head_sha;
	return check_named_change(event, error);
}

void event_make_local(struct event *event, const struct github_settings *settings)
{
	*event = (struct event){ .kind = EVENT_LOCAL,
				 .settings = settings,
				 .workflow = settings->workflow,
				 .pull_number = settings->pull,
				 .tested_sha = settings->sha };
	if (!settings->sha && !settings->pull)
		event->tested_sha = checkout_commit(&event->arena);
}

void event_release(struct event *event)
{
	arena_release(&event->arena);
	*event = (struct event){ 0 };
}
