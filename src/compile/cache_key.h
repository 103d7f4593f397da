/* cache_key.h - all that decides what a compile gives, besides the kernel itself. */
#ifndef KREPLAY_COMPILE_CACHE_KEY_H
#define KREPLAY_COMPILE_CACHE_KEY_H

#include "compile/job.h"

/* Adds kreplay, the compiler, its limits, and the machine's headers that the kernel could include.
 * Returns false if there is no cache, or if the kernel's result must not be kept. */
bool cache_key_add_circumstances(struct job_context *context, const struct kernel *kernel,
				 bool assembling, struct hasher *key);

#endif
