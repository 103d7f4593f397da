/* coverage.h - which basic blocks of one entry the CPU device has run, over all its launches. */
#ifndef KREPLAY_LAUNCH_COVERAGE_H
#define KREPLAY_LAUNCH_COVERAGE_H

#include "cuda/cpu_device.h"
#include "cuda/entry.h"

struct device;

struct coverage {
	const struct entry *entry;
	VEC(struct cpu_basic_block) blocks; /* none until it has run; the owner releases them */
	size_t unexecuted;                  /* of those */
};

/* Adds what `function`, which is the entry as loaded on the CPU device, has run so far. */
bool coverage_update(struct coverage *coverage, struct device *device, uint64_t function);

#endif
