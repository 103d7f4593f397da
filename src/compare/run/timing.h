/* timing.h - times the changed schedules on a GPU, and reports those that moved. */
#ifndef KREPLAY_COMPARE_RUN_TIMING_H
#define KREPLAY_COMPARE_RUN_TIMING_H

#include "compare/run/launching.h"

bool timing_judge(struct launcher *launcher, const struct pairs *pairs);

#endif
