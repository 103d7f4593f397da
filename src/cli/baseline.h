/* baseline.h - what `ci` and `fetch` compare a change with, and how the reports name it. */
#ifndef KREPLAY_CLI_BASELINE_H
#define KREPLAY_CLI_BASELINE_H

#include "cli/options.h"
#include "github/baseline.h"
#include "github/event.h"
#include "github/others.h"

struct capture;

struct baseline_choice {
	const struct options *options;
	struct api *api;
	struct event event; /* the caller reads it */
	struct lineage lineage;
	struct baseline baseline;
	const struct capture *head; /* or NULL; a base that is loaded borrows from it */
	bool is_stale;        /* found, but not of the very commit that the change is built on */
	struct pulls beneath; /* in a stack; the event's base branch is then the stack's */
};

/* Takes the token out of the environment. The choice must stay where it is. */
void baseline_choice_init(struct baseline_choice *choice, const struct options *options);
void baseline_choice_release(struct baseline_choice *choice);

struct baseline_query baseline_choice_query(struct baseline_choice *choice);
/* Sets choice->baseline, from the folder that --baseline names if that holds one. */
bool baseline_choice_find(struct baseline_choice *choice, struct error *error);
/* Whether --if-stale-baseline asks for a capture of choice->lineage.root instead. */
bool baseline_choice_wants_capture(const struct baseline_choice *choice);

/* Loads a baseline that was found, and names it in *outcome. NULL after concluding *trouble as an
 * error. */
struct capture *baseline_choice_load(struct baseline_choice *choice, struct outcome *outcome,
				     struct outcome *trouble);
/* The base for a comparison, whatever the settings make that; NULL after concluding *outcome. */
struct capture *baseline_choice_settle(struct baseline_choice *choice, struct outcome *outcome);
/* Once the base is settled: adds the flags of the other pull requests that it lacks, and names
 * them. */
bool baseline_choice_add_others(struct baseline_choice *choice, struct commit_tags *flags,
				struct outcome *outcome, struct error *error);

#endif
