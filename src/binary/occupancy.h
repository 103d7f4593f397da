/* occupancy.h - the share of a multiprocessor's warps that a kernel's resources let it fill. */
#ifndef KREPLAY_BINARY_OCCUPANCY_H
#define KREPLAY_BINARY_OCCUPANCY_H

#include "cuda/resources.h"

/* With `threads` 0, the most that any size of block reaches. Returns -1 for an architecture whose
 * limits are not known, and accepts NULL for one. */
double occupancy_of(const char *arch, const struct resources *resources, uint64_t threads,
		    uint64_t dynamic_shared);

#endif
