/* ptx_kernels.h - tells the kernels of a module of PTX apart without assembling it. */
#ifndef KREPLAY_BINARY_PTX_KERNELS_H
#define KREPLAY_BINARY_PTX_KERNELS_H

#include "cuda/entry.h"

/* Adds an entry for each function with a body. Its fingerprint covers its tokens and those of all
 * that it names, but not comments, line tables, or the names of labels, parameters and functions.
 * Nothing in the entries points into `ptx`. */
bool ptx_kernels_read(struct span ptx, struct arena *arena, struct entries *entries,
		      struct error *error);

#endif
