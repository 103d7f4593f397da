/* grid.h - running a launch's blocks: spread over cores, in order, or only a sample of them. */
#ifndef KREPLAY_CPU_RUN_GRID_H
#define KREPLAY_CPU_RUN_GRID_H

#include "cpu/run/machine.h"

struct grid_limits {
	unsigned threads;
	uint64_t grid_budget; /* warp instructions */
	bool cooperative;
};

struct grid_outcome {
	uint64_t blocks_launched, blocks_run;
	uint64_t counts[CPU_COUNT_KINDS]; /* for the whole grid */
	struct problem problem;           /* of the lowest-numbered block that had one */
};

/* The outcome does not depend on limits->threads. If it has a problem, it has nothing else. */
void grid_run(const struct grid *grid, const struct grid_limits *limits,
	      struct grid_outcome *outcome);

#endif
