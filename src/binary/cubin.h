/* cubin.h - the entries of a cubin: what each means, occupies and takes as parameters. */
#ifndef KREPLAY_BINARY_CUBIN_H
#define KREPLAY_BINARY_CUBIN_H

#include "cuda/entry.h"

struct surveys;

/* Adds to `entries`; all that they point to lives in `arena`. */
bool cubin_read(struct span image, struct arena *arena, struct entries *entries,
		struct error *error);
/* The same, but code that `surveys` has met is not decoded again. It may be NULL. */
bool cubin_read_sharing(struct span image, struct arena *arena, struct surveys *surveys,
			struct entries *entries, struct error *error);

#endif
