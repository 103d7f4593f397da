/* similarity.h - how alike two kernels' sources are. */
#ifndef KREPLAY_COMPARE_GRAPH_SIMILARITY_H
#define KREPLAY_COMPARE_GRAPH_SIMILARITY_H

#include "base/map.h"
#include "capture/capture.h"

/* Remembers what it has read of each kernel. All zeros is an empty one. */
struct similarity {
	struct arena arena;
	struct map sketches;
};

/* From 0, nothing shared, to 1. */
double similarity_of(struct similarity *memory, const struct kernel *a, const struct kernel *b);
void similarity_release(struct similarity *memory);

#endif
