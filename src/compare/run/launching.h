/* launching.h - opens the devices, and launches schedules while their kernels still compile. */
#ifndef KREPLAY_COMPARE_RUN_LAUNCHING_H
#define KREPLAY_COMPARE_RUN_LAUNCHING_H

#include "compare/pairs/pairs.h"
#include "launch/devices.h"

struct launcher {
	struct comparison *comparison;
	struct builder *builder;
	struct devices devices; /* zero at first */
};

/* Settles which device the reports name. Opens a GPU if head has schedules, changed or not. */
bool launching_prepare(struct launcher *launcher, bool has_schedules);
bool launching_open(struct launcher *launcher);
/* Launches the pairs that are to be, from that one on. */
bool launching_run(struct launcher *launcher, const struct pairs *pairs, size_t first_pair);
void launching_close(struct launcher *launcher);

#endif
