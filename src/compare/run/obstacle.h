/* obstacle.h - what keeps a schedule from being launched on any device. */
#ifndef KREPLAY_COMPARE_RUN_OBSTACLE_H
#define KREPLAY_COMPARE_RUN_OBSTACLE_H

#include "compile/builder.h"

/* Why no device could launch a built schedule, in words to follow "head's"; NULL if one could. */
const char *obstacle_find(const struct builder *builder, const struct schedule *schedule,
			  struct arena *arena);

#endif
