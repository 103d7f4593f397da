/* variables.h - a module's __device__ and __constant__ variables, which the host finds by name. */
#ifndef KREPLAY_BINARY_VARIABLES_H
#define KREPLAY_BINARY_VARIABLES_H

#include "base/arena.h"
#include "base/span.h"

/* Machine code knows a variable only by its place, so equal code means the same only if each name
 * that both cubins have stands for the same place. Returns one that does not, or NULL. */
const char *variables_find_moved(struct span base_cubin, struct span head_cubin,
				 struct arena *arena);

#endif
