/* runs.h - the runs of a workflow that may serve as a branch's baseline.
 *
 * Such a run succeeded, on that branch, from a push, schedule or dispatch in this very repository.
 * A fork's runs are listed with the repository's own, and its branch can have the same name.
 */
#ifndef KREPLAY_GITHUB_RUNS_H
#define KREPLAY_GITHUB_RUNS_H

#include "github/api.h"

/* Strings belong to the API's replies. */
struct run {
	uint64_t id;
	const char *sha, *branch;
	const char *created_at; /* ISO 8601 in UTC, which sorts as text; "" if unknown */
};

struct runs {
	VEC(struct run) good;       /* newest first */
	VEC(struct run) unfinished; /* those that may yet become good */
	bool more;                  /* GitHub has further pages of successful runs */

	const char *branch;
	const char *workflow;      /* its file's name or its id; NULL if only the name is known */
	const char *workflow_name; /* as its `name:` key gives it */
};

/* Finds the newest `wanted` or more, if there are so many. `workflow` is a file or an id; NULL
 * means the one that is running, or any outside Actions. Release *runs whatever the result. */
bool runs_find(struct api *api, const char *workflow, const char *branch, size_t wanted,
	       struct runs *runs, struct error *error);

/* Adds the good runs of one commit, which may be on no page that was read. */
bool runs_add_commit(struct api *api, struct runs *runs, const char *sha, struct error *error);
/* Waits so many seconds, at most, for an unfinished run of the commit, and adds it if it succeeds.
 */
bool runs_wait_for(struct api *api, struct runs *runs, const char *sha, double seconds,
		   struct error *error);
/* A run that the user named, of any workflow and branch. One that may not serve is an error. */
bool runs_get_fixed(struct api *api, uint64_t id, struct run *run, struct error *error);

/* Sets *run to the run with this id, asking GitHub if need be; its id is 0 if it may not serve. */
bool runs_look_up(struct api *api, const struct runs *runs, uint64_t id, struct run *run,
		  struct error *error);

#endif
