/* baseline.h - download the capture of a branch's good run: the newest that still has one and
 * that the tested commit descends from, or failing that a later one. */
#ifndef KREPLAY_GITHUB_BASELINE_H
#define KREPLAY_GITHUB_BASELINE_H

#include "github/lineage.h"
#include "github/runs.h"
#include "github/settings.h"

struct baseline_query {
	const char *workflow; /* NULL: the one that is running */
	const char *branch;
	const struct github_settings *settings;
	struct lineage *lineage; /* NULL takes the newest run */
	uint64_t fixed_run;      /* unless 0, only this one is asked */
};

enum baseline_state {
	BASELINE_NONE,    /* GitHub lists no such artifact of any good run */
	BASELINE_EXPIRED, /* it lists only expired ones */
	BASELINE_FOUND,
};

/* Strings last as long as the API. */
struct baseline {
	enum baseline_state state;
	struct run run;   /* the chosen one, or the newest whose artifact has expired */
	const char *file; /* the artifact as GitHub stores it, in the tempdir, its digest checked */
	struct run
		passed_over; /* the first that had not succeeded, and held none; or its id is 0 */
};

/* Returns false if GitHub could not say or deliver, which is never taken for "none". */
bool baseline_fetch(struct api *api, const struct baseline_query *query, struct baseline *baseline,
		    struct error *error);

#endif
