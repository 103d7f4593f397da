/* stored_types.h - the types that results are compared as, from what kernels are seen to store.
 *
 * A capture's dtypes come from declarations and guesses. They are corrected here and not when they
 * are recorded, because a baseline with the old dtype would show a change.
 */
#ifndef KREPLAY_COMPARE_RUN_STORED_TYPES_H
#define KREPLAY_COMPARE_RUN_STORED_TYPES_H

#include "compile/builder.h"

/* For each buffer: what was last stored in it; BYTES if that is not known. */
const enum dtype *stored_types(const struct schedule *schedule, const struct builder *builder,
			       struct arena *arena);

/* Corrects the recorded `types` of a pair of buffers of that size. */
void stored_types_apply(const enum dtype stored[SIDES], uint64_t size, enum dtype types[SIDES]);

#endif
