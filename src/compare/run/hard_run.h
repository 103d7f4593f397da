/* hard_run.h - launches both sides of a schedule on varied inputs, within --edge-budget. */
#ifndef KREPLAY_COMPARE_RUN_HARD_RUN_H
#define KREPLAY_COMPARE_RUN_HARD_RUN_H

#include "compare/run/hard_plan.h"

enum hard_end {
	HARD_RAN,
	HARD_BASE_FAILS,
	HARD_HEAD_FAILS,
	HARD_NOT_RUN, /* the device could not, or time ran out */
};

struct hard_run {
	/* Set by the caller, with all else zero: */
	struct run_pair *run; /* its ordinary results agreed */
	struct error *error;

	struct hard_plan plan;
	struct variation
		*variations; /* one for each input of the plan; the next launch takes them */
	struct instance sides[SIDES];
	struct seed *seeds[SIDES];
	struct failure failure; /* of the latest launch that had one */
	size_t failed_op;       /* or UNPAIRED */
	bool gave_out;          /* the device did not come back, and `error` says so */

	double cost;          /* of launching both sides once, in seconds of the budget */
	double allowance;     /* what is left of the budget */
	struct device *probe; /* NULL until it is needed */
};

void hard_run_start(struct hard_run *hard);
/* Whether there is time for so many more launches of both sides. */
bool hard_run_affords(const struct hard_run *hard, double launches);
/* If both ran, their results are in `sides` until the next call. */
enum hard_end hard_run_launch(struct hard_run *hard);
/* Notes the device's failure, releases both sides, and starts it again. */
void hard_run_recover(struct hard_run *hard);
/* Runs base alone on a CPU device, where an index that misses is sure to fault, and where a loop
 * may take only a few times its ordinary steps. Races are allowed there. */
enum hard_end hard_run_probe(struct hard_run *hard);
void hard_run_release(struct hard_run *hard);

#endif
