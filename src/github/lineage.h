/* lineage.h - how the commit under test stands to the commits of its base branch. */
#ifndef KREPLAY_GITHUB_LINEAGE_H
#define KREPLAY_GITHUB_LINEAGE_H

#include "base/map.h"
#include "github/api.h"

struct event;
struct outcome;

/* What a commit is to the root. */
enum kinship { KINSHIP_ANCESTOR, KINSHIP_DESCENDANT, KINSHIP_DIVERGED };

/* Set `api` and `event`. Each question is put to GitHub once. */
struct lineage {
	struct api *api;
	const struct event *event;
	const char *root;    /* the base branch's commit that the tested one is built on; or NULL */
	const char *unknown; /* why there is none, once that has been asked */
	struct map replies;
};

/* In all three, a commit that GitHub does not know or show is an answer; an outage is an error. */
bool lineage_find_root(struct lineage *lineage, struct error *error);
/* Needs the root. A commit is its own ancestor. */
bool lineage_relate(struct lineage *lineage, const char *sha, enum kinship *kinship,
		    struct error *error);
/* Notes the commits between a baseline's and the root, unless they are one. */
bool lineage_explain(struct lineage *lineage, const char *baseline_sha, struct outcome *outcome,
		     struct error *error);

void lineage_release(struct lineage *lineage);

#endif
