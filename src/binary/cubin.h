/* cubin.h - the entries of a cubin: what each means, occupies and takes as parameters. */
#ifndef KREPLAY_BINARY_CUBIN_H
#define KREPLAY_BINARY_CUBIN_H

#include "cuda/entry.h"

/* Adds to `entries`; all that they point to lives in `arena`. It may run on several threads. */
bool cubin_read(struct span image, struct arena *arena, struct entries *entries,
		struct error *error);

#endif
