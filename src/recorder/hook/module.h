/* module.h - loaded modules and libraries, and their functions. Calls need the journal's lock.
 *
 * These records are never freed, since a graph may outlive the handles that it was built from.
 */
#ifndef KREPLAY_RECORDER_HOOK_MODULE_H
#define KREPLAY_RECORDER_HOOK_MODULE_H

#include "binary/image.h"
#include "cuda/cuda_types.h"

struct module;

enum { FUNCTION_ATTRIBUTES = 16 };

struct function {
	uint64_t id;
	unsigned announced;
	struct module *module; /* NULL if its loading went unseen */
	char *name;
	CUfunction kernel; /* the handle, if there is one, that is a CUkernel */
	bool is_library;   /* it is PyTorch's or NVIDIA's, and not the project's */
	bool params_sought;
	int param_count; /* -1 if neither the driver nor the image tells */
	struct image_param *params;
	uint32_t attributes_set; /* a bit for each of the following */
	int attributes[FUNCTION_ATTRIBUTES];
};

/* For a CUmodule or a CUlibrary; NULL if its loading went unseen. */
struct module *module_of(void *handle);
/* For a CUfunction or a CUkernel, with its parameters. NULL only if memory ran out. */
struct function *function_for_launch(CUfunction handle);

/* Both make it known to the journal, and return its id; NULL gives 0. */
uint64_t module_announce(struct module *module);
uint64_t function_announce(struct function *function);

#endif
