/* runs.h - the runs of a workflow that may serve as a branch's baseline.
 *
 * Such a run is on that branch, and is from a push, schedule or dispatch in this very repository.
 * A fork's runs are listed with the repository's own, and its branch can have the same name.
 */
#ifndef KREPLAY_GITHUB_RUNS_H
#define KREPLAY_GITHUB_RUNS_H

#include "github/api.h"

enum run_end { RUN_SUCCEEDED, RUN_UNSUCCESSFUL, RUN_UNFINISHED };

/* Strings belong to the API's replies. */
struct run {
	uint64_t id;
	const char *sha, *branch;
	const char *created_at; /* ISO 8601 in UTC, which sorts as text; "" if unknown */
	enum run_end end;
};

struct runs {
	VEC(struct run) good;  /* newest first; never the one that this job belongs to */
	bool more;             /* GitHub has further pages of successful runs */
	bool more_recent;      /* and of runs of any branch and end */
	uint64_t unidentified; /* a run that may be good, but was listed without what would tell */

	const char *branch;
	const char *workflow;      /* its file's name or its id; NULL if only the name is known */
	const char *workflow_name; /* as its `name:` key gives it */
};

/* Finds the newest `wanted` successful ones or more, if there are so many. `workflow` is a file or
 * an id; NULL means the one that is running, or any outside Actions. Release *runs whatever the
 * result. */
bool runs_find(struct api *api, const char *workflow, const char *branch, size_t wanted,
	       struct runs *runs, struct error *error);

/* Adds the good runs of one commit, which may be on no page that was read. */
bool runs_add_commit(struct api *api, struct runs *runs, const char *sha, struct error *error);
/* Adds the branch's latest runs that did not succeed, where other branches' have crowded them out.
 */
bool runs_add_unsuccessful(struct api *api, struct runs *runs, struct error *error);
/* Asks again how an unfinished run stands. */
bool run_refresh(struct api *api, struct run *run, struct error *error);
/* A run that the user named, of any workflow and branch. One that may not serve is an error. */
bool runs_get_fixed(struct api *api, uint64_t id, struct run *run, struct error *error);

/* Sets *run to the run with this id, asking GitHub if need be; its id is 0 if it may not serve. */
bool runs_look_up(struct api *api, struct runs *runs, uint64_t id, struct run *run,
		  struct error *error);

#endif
