/* merged.h - the flags of the changes that have reached a baseline branch since its last baseline.
 */
#ifndef KREPLAY_GITHUB_MERGED_H
#define KREPLAY_GITHUB_MERGED_H

#include "base/json.h"
#include "finding/commit_tags.h"

struct api;
struct event;

/* As GitHub's replies describe them, in the API's arena. */
struct pulls {
	const cJSON **items;
	size_t count, capacity;
};

/* Adds the pull requests that merged a commit, unless they are listed already. */
bool merged_add_pulls(struct api *api, const char *sha, struct pulls *pulls, struct error *error);

/* Adds the flags in the commits after `since`, and in the titles and head commits of their pull
 * requests, which a merge may leave out of its own message. Runs that were cancelled lose none
 * this way. What the token may not read is a warning; any other failure is an error. */
bool merged_read_flags(struct api *api, const struct event *event, const char *since,
		       struct commit_tags *flags, struct outcome *outcome, struct error *error);

#endif
