/* stored_types.h - the types that results are compared as, from what kernels are seen to store.
 *
 * A capture's dtypes come from declarations and guesses. They are corrected here and not when they
 * are recorded, because a baseline with the old dtype would show a change.
 */
#ifndef KREPLAY_COMPARE_RUN_STORED_TYPES_H
#define KREPLAY_COMPARE_RUN_STORED_TYPES_H

#include "compile/builder.h"

struct map;

/* What a launch's PTX does with one of its pointers. `known` starts empty, spares later calls the
 * reading of the same kernel, and is the caller's to release. */
const struct slot *reference_slot(const struct op *op, const struct reference *ref,
				  const struct builder *builder, struct map *known,
				  struct arena *arena);

/* For each buffer: what was last stored in it; BYTES if that is not known. */
const enum dtype *stored_types(const struct schedule *schedule, const struct builder *builder,
			       struct arena *arena);

/* Corrects the recorded `types` of a pair of buffers of that size. */
void stored_types_apply(const enum dtype stored[SIDES], uint64_t size, enum dtype types[SIDES]);

#endif
