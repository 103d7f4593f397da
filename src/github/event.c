#include "github/event.h"

#include <fnmatch.h>

#include "base/file.h"
#include "base/text.h"
#include "github/api.h"

#define BRANCH_PREFIX "refs/heads/"
#define SEPARATORS ", \t\r\n"

bool event_can_make_baseline(const char *name)
{
	return text_equal(name, "push") || text_equal(name, "schedule") ||
	       text_equal(name, "workflow_dispatch");
}

static bool require_variable(const char *name, const char **value, struct error *error)
{
	*value = getenv(name);
	return (*value && **value) ||
	       error_set(error, "%s is not set; outside GitHub Actions, use `kreplay diff`", name);
}

static bool read_payload(struct event *event, const char *path, struct error *error)
{
	struct strbuf text = STRBUF_INIT;

	if (file_read(path, &text, error)) {
		text_decode(&text);
		event->payload = json_parse(strbuf_span(&text), error);
		if (!event->payload)
			error_prepend(error, "%s: ", path);
	}
	strbuf_release(&text);
	return event->payload;
}

/* Takes the next entry off a list of branches; NULL at its end. */
static const char *take_entry(struct arena *arena, const char **list)
{
	const char *entry = *list + strspn(*list, SEPARATORS);
	size_t size = strcspn(entry, SEPARATORS);

	*list = entry + size;
	return size ? arena_copy(arena, entry, size) : NULL;
}

struct branches {
	const char *list; /* may be NULL */
	const char *default_branch;
};

static bool keeps_baselines(struct arena *arena, struct branches branches, const char *branch)
{
	if (!branches.list)
		return text_equal(branch, branches.default_branch);
	for (const char *entry; (entry = take_entry(arena, &branches.list));)
		if (fnmatch(entry, branch, 0) == 0)
			return true;
	return false;
}

/* What a branch or tag with no pull request compares with. */
static const char *usual_base(struct arena *arena, struct branches branches)
{
	if (keeps_baselines(arena, branches, branches.default_branch))
		return branches.default_branch;
	for (const char *entry; (entry = take_entry(arena, &branches.list));)
		if (!strpbrk(entry, "*?["))
			return entry;
	return branches.default_branch;
}

static bool read_pull_request(struct event *event, struct error *error)
{
	const cJSON *pull = json_get(event->payload, "pull_request");

	event->pull_number = api_number(pull, "number");
	event->title = json_get_string(pull, "title");
	event->head_sha = api_sha(json_get_string(json_get(pull, "head"), "sha"));
	event->base_branch = json_get_string(json_get(pull, "base"), "ref");
	return (event->pull_number && event->head_sha && event->base_branch) ||
	       error_set(error, "the event lacks pull_request's number, head.sha or base.ref");
}

static bool read_branch_event(struct event *event, const char *name, struct branches *branches,
			      struct error *error)
{
	const char *ref = json_get_string(event->payload, "ref");
	const cJSON *head = json_get(event->payload, "head_commit");

	if ((!ref || !text_starts(ref, "refs/")) && !require_variable("GITHUB_REF", &ref, error))
		return false;
	const char *branch = text_starts(ref, BRANCH_PREFIX) ? ref + strlen(BRANCH_PREFIX) : NULL;

	/* A schedule's payload may lack the repository, but it always runs on the default branch.
	 */
	if (!branches->default_branch && text_equal(name, "schedule"))
		branches->default_branch = branch;
	if (!branches->default_branch)
		return error_set(error, "the event lacks repository.default_branch");

	event->is_deletion = cJSON_IsTrue(json_get(event->payload, "deleted"));
	event->is_baseline_run = branch && keeps_baselines(&event->arena, *branches, branch);
	event->base_branch = event->is_baseline_run ? branch : usual_base(&event->arena, *branches);
	event->message = json_get_string(head, "message");
	event->commits = json_get(event->payload, "commits");
	event->head_sha = api_sha(json_get_string(head, "id"));
	if (!event->head_sha)
		event->head_sha = api_sha(getenv("GITHUB_SHA"));
	return event->head_sha ||
	       error_set(error, "neither the event nor GITHUB_SHA names a commit");
}

bool event_read(struct event *event, const char *baseline_branches, struct error *error)
{
	const char *name, *path;

	*event = (struct event){ 0 };
	if (!require_variable("GITHUB_EVENT_NAME", &name, error) ||
	    !require_variable("GITHUB_EVENT_PATH", &path, error))
		return false;
	bool is_pull_request = text_equal(name, "pull_request");

	if (!is_pull_request && !event_can_make_baseline(name))
		return error_set(error,
				 "kreplay cannot tell what a `%s` event tests; run it on "
				 "pull_request, push, schedule or workflow_dispatch",
				 name);
	if (!read_payload(event, path, error))
		return false;
	struct branches branches = {
		baseline_branches,
		json_get_string(json_get(event->payload, "repository"), "default_branch"),
	};

	if (is_pull_request ? !read_pull_request(event, error)
			    : !read_branch_event(event, name, &branches, error))
		return error_prefix(error, "%s: ", path);
	event->base_keeps_baselines = keeps_baselines(&event->arena, branches, event->base_branch);
	return true;
}

void event_release(struct event *event)
{
	cJSON_Delete(event->payload);
	arena_release(&event->arena);
	*event = (struct event){ 0 };
}
