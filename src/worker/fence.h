/* fence.h - checks each file that NVIDIA's compilers open or remove.
 *
 * The worker defines open(), fopen() and their like, and the libraries that it loads call those.
 * That holds where the kernel has no Landlock, and covers what Landlock lets through: the system's
 * library folders, and inherited pipes. It stops a compiler that is asked to open a file, not one
 * that has been taken over.
 */
#ifndef KREPLAY_WORKER_FENCE_H
#define KREPLAY_WORKER_FENCE_H

#include <stddef.h>

/* From here on, what is not in `scratch` or, for reading, in `readable` seems not to exist. */
void fence_raise(const char *scratch, const char **readable, size_t readable_count);

#endif
