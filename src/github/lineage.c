#include "github/lineage.h"

#include "base/text.h"
#include "finding/outcome.h"
#include "github/commits.h"
#include "github/event.h"

enum { COMMITS_LISTED = 10, SUBJECT_BYTES = 72 };

/* *reply is NULL if GitHub cannot compare the two. */
static bool compare(struct lineage *lineage, const char *from, const char *to, const cJSON **reply,
		    struct error *error)
{
	const char *range = arena_printf(api_arena(lineage->api), "%s...%s", from, to);
	void **kept = map_slot(&lineage->replies, span_of(range));

	*reply = *kept;
	bool ok = *reply || commits_compare(lineage->api, from, to, COMMITS_LISTED,
					    REPLY_COMPARISON, reply, error);

	*kept = (void *)*reply;
	return ok;
}

bool lineage_find_root(struct lineage *lineage, struct error *error)
{
	const struct event *event = lineage->event;
	const cJSON *reply;

	if (lineage->root || lineage->unknown)
		return true;
	lineage->root = event->parent_sha;
	if (lineage->root)
		return true;
	if (!event->tested_sha) {
		lineage->unknown = "No commit was named.";
		return true;
	}
	if (!compare(lineage, event->base_branch, event->tested_sha, &reply, error))
		return false;
	lineage->root = api_sha(json_get_string(json_get(reply, "merge_base_commit"), "sha"));
	if (!lineage->root)
		lineage->unknown = arena_strdup(api_arena(lineage->api), error->message);
	return true;
}

static enum kinship kinship_in(const cJSON *reply)
{
	const char *status = json_get_string(reply, "status");

	if (text_equal(status, "ahead") || text_equal(status, "identical"))
		return KINSHIP_ANCESTOR;
	return text_equal(status, "behind") ? KINSHIP_DESCENDANT : KINSHIP_DIVERGED;
}

bool lineage_relate(struct lineage *lineage, const char *sha, enum kinship *kinship,
		    struct error *error)
{
	const cJSON *reply;

	if (!compare(lineage, sha, lineage->root, &reply, error))
		return false;
	*kinship = kinship_in(reply);
	return true;
}

static void list_commits(struct strbuf *out, const cJSON *reply)
{
	uint64_t total = api_number(reply, "total_commits"), listed = 0;
	const cJSON *commit;

	cJSON_ArrayForEach (commit, json_get(reply, "commits")) {
		const char *sha = api_sha(json_get_string(commit, "sha"));
		const char *message = json_get_string(json_get(commit, "commit"), "message");
		struct span subject = { message ? message : "",
					message ? strcspn(message, "\r\n") : 0 };

		if (sha && listed < COMMITS_LISTED)
			strbuf_printf(out, "%s %.12s %.*s", listed++ ? ";" : ":", sha,
				      (int)text_cut(subject, SUBJECT_BYTES), subject.data);
	}
	if (listed && total > listed)
		strbuf_printf(out, "; and %zu more", (size_t)(total - listed));
}

bool lineage_explain(struct lineage *lineage, const char *baseline_sha, struct outcome *outcome,
		     struct error *error)
{
	static const char *const relations[] = { [KINSHIP_ANCESTOR] = "older than",
						 [KINSHIP_DESCENDANT] = "newer than",
						 [KINSHIP_DIVERGED] = "no ancestor of" };
	const char *branch = lineage->event->base_branch;
	struct strbuf commits = STRBUF_INIT;
	const cJSON *reply;

	if (!lineage_find_root(lineage, error))
		return false;
	if (!lineage->root)
		outcome_note(
			outcome, false,
			"Which commit of %s this change is built on is unknown, so findings may "
			"come from that branch's own commits. %s",
			branch, lineage->unknown);
	if (!lineage->root || text_equal(baseline_sha, lineage->root))
		return true;
	if (!compare(lineage, baseline_sha, lineage->root, &reply, error))
		return false;
	enum kinship kinship = kinship_in(reply);
	const char *relation = reply ? relations[kinship] : "not known to be an ancestor of";

	if (kinship == KINSHIP_DESCENDANT &&
	    !compare(lineage, lineage->root, baseline_sha, &reply, error))
		return false;
	list_commits(&commits, reply);
	outcome_note(outcome, true,
		     "The baseline, %.12s, is %s %.12s, the commit of %s that this change is built "
		     "on. Findings may come from the commits between them%s.",
		     baseline_sha, relation, lineage->root, branch, commits.data);
	strbuf_release(&commits);
	return true;
}

void lineage_release(struct lineage *lineage)
{
	map_release(&lineage->replies);
}
