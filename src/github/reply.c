#include "github/reply.h"

#include <inttypes.h>

#include "base/match.h"
#include "base/text.h"

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64 };
/* GitHub ends a filtered list here, whatever its total_count. */
enum { LONGEST_FILTERED_LIST = 1000 };

enum field_type { FIELD_TEXT, FIELD_ID, FIELD_COUNT, FIELD_SHA, FIELD_BOOL, FIELD_LIST };

#define OF(kind) (1U << REPLY_##kind)
#define OF_RUNS (OF(RUN) | OF(RUN_OF_WORKFLOW) | OF(SUCCESSFUL_RUN))

/* In a path, "?" follows a member that may be null, and "!" one that may also be absent. */
static const struct field {
	unsigned kinds;
	const char *path;
	enum field_type type;
	const char *words; /* the texts that it may be; NULL for any */
} fields[] = {
	{ OF(ARTIFACT) | OF(COMMENT) | OF_RUNS, "id", FIELD_ID, NULL },
	{ OF(ARTIFACT), "name", FIELD_TEXT, NULL },
	{ OF(ARTIFACT), "expired", FIELD_BOOL, NULL },
	{ OF(ARTIFACT), "created_at!", FIELD_TEXT, NULL },
	{ OF(ARTIFACT), "workflow_run!.id", FIELD_ID, NULL },
	{ OF(BRANCH), "ref", FIELD_TEXT, NULL },
	{ OF(BRANCH), "object.sha", FIELD_SHA, NULL },
	{ OF(COMMENT), "body", FIELD_TEXT, NULL },
	{ OF(COMMENT), "user?.type", FIELD_TEXT, NULL },
	{ OF(COMMIT) | OF(LISTED_COMMIT), "commit.message", FIELD_TEXT, NULL },
	{ OF(LISTED_COMMIT), "sha", FIELD_SHA, NULL },
	{ OF(COMPARISON), "status", FIELD_TEXT, "ahead behind diverged identical" },
	{ OF(COMPARISON), "merge_base_commit.sha", FIELD_SHA, NULL },
	{ OF(COMPARISON), "total_commits", FIELD_COUNT, NULL },
	{ OF(COMPARISON) | OF(COMMIT_RANGE), "commits", FIELD_LIST, NULL },
	{ OF(PERMISSION), "permission", FIELD_TEXT, NULL },
	{ OF(PULL) | OF(PULL_OF_BRANCH) | OF(PULL_OF_COMMIT), "title", FIELD_TEXT, NULL },
	{ OF(PULL) | OF(PULL_OF_BRANCH) | OF(PULL_OF_COMMIT) | OF(PULL_STATE), "head.sha",
	  FIELD_SHA, NULL },
	{ OF(PULL) | OF(PULL_OF_BRANCH), "base.ref", FIELD_TEXT, NULL },
	{ OF(PULL_OF_BRANCH), "number", FIELD_ID, NULL },
	{ OF(PULL_OF_COMMIT), "merged_at?", FIELD_TEXT, NULL },
	{ OF(PULL_STATE), "state", FIELD_TEXT, "open closed" },
	{ OF(REPOSITORY), "default_branch", FIELD_TEXT, NULL },
	{ OF_RUNS, "head_sha", FIELD_SHA, NULL },
	{ OF_RUNS, "head_branch?", FIELD_TEXT, NULL },
	{ OF_RUNS, "event", FIELD_TEXT, NULL },
	{ OF_RUNS, "conclusion?", FIELD_TEXT, NULL },
	{ OF_RUNS, "created_at", FIELD_TEXT, NULL },
	{ OF_RUNS, "repository.id", FIELD_ID, NULL },
	{ OF_RUNS, "head_repository?.id", FIELD_ID, NULL },
	{ OF(RUN), "path", FIELD_TEXT, NULL },
	{ OF(RUN), "workflow_id", FIELD_ID, NULL },
	{ OF(RUN), "name?", FIELD_TEXT, NULL },
	{ OF(SUCCESSFUL_RUN), "head_branch", FIELD_TEXT, NULL },
	{ OF(USER), "login", FIELD_TEXT, NULL },
};

uint64_t api_number(const cJSON *object, const char *key)
{
	uint64_t number;

	return json_to_u64(json_get(object, key), &number) ? number : 0;
}

const char *api_sha(const char *text)
{
	size_t size = text ? strspn(text, "0123456789abcdefABCDEF") : 0;

	return (size == SHA1_DIGITS || size == SHA256_DIGITS) && !text[size] ? text : NULL;
}

static bool is_valid(const cJSON *value, const struct field *field)
{
	const char *text = cJSON_GetStringValue(value);
	uint64_t number;

	switch (field->type) {
	case FIELD_TEXT:
		return text && (!field->words || words_hold(field->words, span_of(text)));
	case FIELD_ID:
		return json_to_u64(value, &number) && number;
	case FIELD_COUNT:
		return json_to_u64(value, &number);
	case FIELD_SHA:
		return api_sha(text);
	case FIELD_BOOL:
		return cJSON_IsBool(value);
	case FIELD_LIST:
		return cJSON_IsArray(value);
	}
	BUG("a field of no type");
}

static bool check_field(const cJSON *value, const struct field *field, struct error *error)
{
	char name[64] = "";

	for (const char *path = field->path; *path; path += strspn(path, "?!.")) {
		size_t size = strcspn(path, "?!."), used = strlen(name);

		snprintf(name + used, sizeof name - used, ".%.*s", (int)size, path);
		value = cJSON_GetObjectItemCaseSensitive(value, name + used + 1);
		path += size;
		if (cJSON_IsNull(value) ? *path == '?' || *path == '!' : !value && *path == '!')
			return true;
	}
	return is_valid(value, field) || error_set(error, "holds no valid %s", name + 1);
}

/* Only a pull request's run can outlive the repository that its commit came from. */
static bool check_run(const cJSON *run, enum reply_kind kind, struct error *error)
{
	if (!json_get(run, "head_repository") &&
	    words_hold("push schedule workflow_dispatch", span_of(json_get_string(run, "event"))))
		return error_set(error, "holds no valid head_repository.id");
	return kind != REPLY_SUCCESSFUL_RUN || json_get(run, "conclusion") ||
	       !text_equal(json_get_string(run, "status"), "completed") ||
	       error_set(error, "lists a completed run that has no conclusion");
}

static bool check_commits(const cJSON *comparison, struct error *error)
{
	const cJSON *commits = json_get(comparison, "commits"), *commit;

	cJSON_ArrayForEach (commit, commits)
		if (!api_sha(json_get_string(commit, "sha")) ||
		    !json_get_string(json_get(commit, "commit"), "message"))
			return error_set(error, "lists a commit without its sha or message");
	return commits->child || !api_number(comparison, "total_commits") ||
	       error_set(error, "counts commits, but lists none");
}

static bool check_object(const cJSON *object, enum reply_kind kind, struct error *error)
{
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (fields[i].kinds & 1U << kind && !check_field(object, &fields[i], error))
			return false;
	if (OF_RUNS & 1U << kind)
		return check_run(object, kind, error);
	return (kind != REPLY_COMPARISON && kind != REPLY_COMMIT_RANGE) ||
	       check_commits(object, error);
}

/* Items that come or go while we turn the pages repeat others or lower the total, so the last page
 * never leaves us short. */
static bool check_total(const cJSON *reply, const struct reply_page *page, size_t count,
			struct error *error)
{
	size_t seen = page->items_before + count;
	uint64_t total;

	if (!json_to_u64(json_get(reply, "total_count"), &total))
		return error_set(error, "holds no valid total_count");
	if (count > total || (page->is_last && seen < MIN_OF(total, LONGEST_FILTERED_LIST)))
		return error_set(error, "has a total_count of %" PRIu64 ", but lists %zu %s", total,
				 seen, page->key);
	return true;
}

bool reply_check(const cJSON *reply, enum reply_kind kind, const struct reply_page *page,
		 struct error *error)
{
	if (!page)
		return check_object(reply, kind, error);
	const cJSON *items = page->key ? json_get(reply, page->key) : reply, *item;

	if (!cJSON_IsArray(items))
		return error_set(error, "holds no list");
	cJSON_ArrayForEach (item, items)
		if (!check_object(item, kind, error))
			return false;
	return !page->key || check_total(reply, page, (size_t)cJSON_GetArraySize(items), error);
}
