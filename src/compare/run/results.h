/* results.h - findings and counts from launching one pair of schedules. */
#ifndef KREPLAY_COMPARE_RUN_RESULTS_H
#define KREPLAY_COMPARE_RUN_RESULTS_H

#include "compare/pairs/pairs.h"
#include "launch/device.h"

/* Returns false if the device gave out. */
bool results_judge(struct comparison *comparison, const struct builder *builder,
		   struct schedule_pair *pair, struct device *device, struct error *error);

#endif
