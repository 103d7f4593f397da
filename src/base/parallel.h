/* parallel.h - work that needs only a core and memory, spread over threads.
 *
 * The threads end before the call does, so the rest of kreplay stays on one. They take no signals.
 */
#ifndef KREPLAY_BASE_PARALLEL_H
#define KREPLAY_BASE_PARALLEL_H

#include <stddef.h>

#include "base/error.h"

enum { MOST_THREADS = 8 };

/* `thread` is below MOST_THREADS, and no two calls that overlap have the same. */
typedef bool parallel_fn(void *context, size_t index, unsigned thread, struct error *error);

/* Calls `work` for each index below `count`, until one fails. The error is that of the lowest index
 * that failed, as it would be on one thread. */
bool parallel_for(size_t count, parallel_fn *work, void *context, struct error *error);

#endif
