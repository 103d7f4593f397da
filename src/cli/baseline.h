/* baseline.h - what `ci` and `fetch` compare a change with, and how the reports name it. */
#ifndef KREPLAY_CLI_BASELINE_H
#define KREPLAY_CLI_BASELINE_H

#include "cli/options.h"
#include "github/baseline.h"
#include "github/event.h"

struct capture;

struct basis {
	const struct options *options;
	struct api *api;
	struct event event; /* the caller reads it */
	struct lineage lineage;
	struct baseline baseline;
	const struct capture *head; /* or NULL; a base that is loaded borrows from it */
	bool is_stale; /* found, but not of the very commit that the change is built on */
};

/* Takes the token out of the environment. The basis must stay where it is. */
void basis_init(struct basis *basis, const struct options *options);
void basis_release(struct basis *basis);

struct baseline_query basis_query(struct basis *basis);
/* Sets basis->baseline, from the folder that --baseline names if that holds one. */
bool basis_find(struct basis *basis, struct error *error);
/* Whether --if-stale-baseline asks for a capture of basis->lineage.root instead. */
bool basis_wants_capture(const struct basis *basis);

/* Loads a baseline that was found, and names it in *outcome. NULL after concluding *trouble as an
 * error. */
struct capture *basis_load(struct basis *basis, struct outcome *outcome, struct outcome *trouble);
/* The base for a comparison, whatever the settings make that; NULL after concluding *outcome. */
struct capture *basis_settle(struct basis *basis, struct outcome *outcome);

#endif
