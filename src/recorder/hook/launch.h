/* launch.h - kernel launches, made at once or kept in a graph. Calls need the journal's lock. */
#ifndef KREPLAY_RECORDER_HOOK_LAUNCH_H
#define KREPLAY_RECORDER_HOOK_LAUNCH_H

#include "recorder/hook/module.h"

enum { LAUNCH_ATTRIBUTES = 16 };

struct launch {
	struct function *function;
	unsigned grid[3], block[3], shared, cluster[3];
	uint32_t attributes_set; /* a bit for each of the following */
	int attributes[LAUNCH_ATTRIBUTES];
	char *arguments; /* at the function's offsets; NULL if they are not known */
};

/* Copies the arguments, as the driver does. Attributes that were set stay. */
void launch_set(struct launch *launch, const CUDA_KERNEL_NODE_PARAMS_v1 *params);
void launch_set_attribute(struct launch *launch, int id, const CUlaunchAttributeValue *value);
void launch_release(struct launch *launch);

/* Before the kernel runs: records what the host and external work left in the memory that it is
 * given. Call external_wait() first. */
void launch_record_inputs(const struct launch *launch, CUstream stream);
/* `alone`: no kernel of the project's runs in the same call, so that memory can be looked at
 * between a library's launch and theirs. */
void launch_record(const struct launch *launch, bool alone);

#endif
