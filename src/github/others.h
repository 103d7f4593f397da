/* others.h - the other pull requests whose changes are tested along with this one's, because the
 * baseline does not have them yet: those ahead of it in a merge queue, or beneath it in a stack. */
#ifndef KREPLAY_GITHUB_OTHERS_H
#define KREPLAY_GITHUB_OTHERS_H

#include "finding/policy.h"
#include "github/merged.h"

/* A pull request is stacked if its base is the branch of another open one. Lists those, nearest
 * first, and sets *bottom to the base of the last. A token that may not list them finds none. */
bool others_find_beneath(struct api *api, struct event *event, struct pulls *beneath,
			 const char **bottom, struct error *error);

/* Lists those of a merge group that came after the commit `since`, whether they are still queued or
 * have been merged. What the token may not read is a warning. */
bool others_find_ahead(struct api *api, const struct event *event, const char *since,
		       struct pulls *ahead, struct outcome *outcome, struct error *error);

/* Adds to flags->others what each one's title and head commit excuse. */
bool others_read_flags(struct api *api, const struct pulls *others, const struct policy *policy,
		       struct commit_tags *flags, struct error *error);

/* "#4, #5" */
const char *others_named(struct arena *arena, const struct pulls *others);

#endif
