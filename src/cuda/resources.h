/* resources.h - what a compiled kernel occupies. */
#ifndef KREPLAY_CUDA_RESOURCES_H
#define KREPLAY_CUDA_RESOURCES_H

#include <stdint.h>

/* Each row: identifier, JSON key, words for reports, unit. */
#define RESOURCES(ROW)                                                                             \
	ROW(REGISTERS, "registers", "registers", "")                                               \
	ROW(SPILL_STORES, "spill_stores", "spill stores", " B")                                    \
	ROW(SPILL_LOADS, "spill_loads", "spill loads", " B")                                       \
	ROW(STACK, "stack", "stack", " B")                                                         \
	ROW(SHARED, "shared", "shared memory", " B")                                               \
	ROW(SIZE, "size", "size", " B")

#define RESOURCE_ENUM(id, key, words, unit) RESOURCE_##id,
enum resource { RESOURCES(RESOURCE_ENUM) RESOURCE_COUNT };

/* Only the compiler's log tells spills, so a ready-made cubin's are unknown. */
enum { RESOURCE_UNKNOWN = -1 };

struct resources {
	int64_t amount[RESOURCE_COUNT];
};

#endif
