/* status.h - a commit status, which is how a comment's run shows on its pull request. */
#ifndef KREPLAY_GITHUB_STATUS_H
#define KREPLAY_GITHUB_STATUS_H

#include "github/api.h"

struct status {
	const char *state;       /* pending, success, failure or error */
	const char *description; /* our own words, in 140 characters at most */
};

/* It links to this run. */
bool status_set(struct api *api, const char *sha, const char *context, struct status status,
		struct error *error);

#endif
