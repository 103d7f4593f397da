/* change.h - the change under test: what its event leaves out, and whether it is what was captured.
 */
#ifndef KREPLAY_GITHUB_CHANGE_H
#define KREPLAY_GITHUB_CHANGE_H

#include "github/api.h"
#include "github/event.h"

struct outcome;

/* The open pull requests whose head is that branch. */
struct api_list pulls_of_branch(struct api *api, const char *owner, const char *branch);

/* Gives a run that compares its pull request's present title, and its base branch. */
bool change_complete(struct api *api, struct event *event, struct outcome *outcome,
		     struct error *error);

struct capture_source {
	const char *commit; /* as the capture records it; or NULL */
	bool is_checkout;   /* it was made from this job's checkout */
};

/* A comment's run, and one that follows another, start on the default branch, which would pass if
 * it were compared with itself. */
bool change_check_source(struct event *event, struct capture_source source, struct outcome *outcome,
			 struct error *error);

#endif
