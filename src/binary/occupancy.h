/* occupancy.h - the share of a multiprocessor's warps that a kernel's resources let it fill. */
#ifndef KREPLAY_BINARY_OCCUPANCY_H
#define KREPLAY_BINARY_OCCUPANCY_H

#include <stdbool.h>

#include "cuda/resources.h"

/* With `threads` 0, the most that any size of block reaches. Returns -1 for an architecture whose
 * limits are not known, and accepts NULL for one. */
double occupancy_of(const char *arch, const struct resources *resources, uint64_t threads,
		    uint64_t dynamic_shared);

/* Whether a block's registers fit. The limit is the same on every GPU that can hold the most. */
bool occupancy_block_fits(uint64_t registers, uint64_t threads);

/* Static shared memory as ptxas -v counts it, without what the driver reserves. 80 is sm_80. */
uint64_t occupancy_declared_shared(unsigned arch, const struct resources *resources);

#endif
