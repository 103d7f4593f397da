/* reply.h - what each of GitHub's replies must hold before kreplay acts on it.
 *
 * A field that is missing would otherwise read as "no such run" or "no such artifact", and a
 * comparison would be skipped.
 */
#ifndef KREPLAY_GITHUB_REPLY_H
#define KREPLAY_GITHUB_REPLY_H

#include "base/json.h"

/* Of a list, this is the kind of its items. */
enum reply_kind {
	REPLY_ARTIFACT,
	REPLY_BRANCH,
	REPLY_COMMENT,
	REPLY_COMMIT,
	REPLY_COMMIT_RANGE, /* a comparison that is read only for its commits */
	REPLY_COMPARISON,
	REPLY_LISTED_COMMIT,
	REPLY_PERMISSION,
	REPLY_PULL,
	REPLY_PULL_OF_BRANCH,
	REPLY_PULL_OF_COMMIT,
	REPLY_PULL_STATE,
	REPLY_REPOSITORY,
	REPLY_RUN,             /* of any workflow */
	REPLY_RUN_OF_WORKFLOW, /* from one workflow's list */
	REPLY_SUCCESSFUL_RUN,  /* from a list that is filtered by branch and success */
	REPLY_USER,
};

/* Where a page stands in its list. */
struct reply_page {
	const char *key; /* the member that holds the items; NULL if the page is an array */
	size_t items_before;
	bool is_last;
};

/* `page` is NULL unless the reply is one. The error continues "the reply ". */
bool reply_check(const cJSON *reply, enum reply_kind kind, const struct reply_page *page,
		 struct error *error);

/* A member that is an id or a count; 0 if it is absent or anything else. */
uint64_t api_number(const cJSON *object, const char *key);
/* `text` if it is a commit's full hexadecimal name, else NULL. */
const char *api_sha(const char *text);

#endif
