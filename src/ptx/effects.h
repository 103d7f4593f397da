/* effects.h - what a PTX entry does with its parameters.
 *
 * A `struct param` holds what is proven: an access that it leaves out cannot happen, and one that
 * it includes may never. For a tensor map that is passed by value, the access is to its tensor.
 * Memory that only holds maps has none, since a map is neither an input nor a result. Slots and
 * types are what the entry is seen to do. They choose dtypes and names, and never reach a capture
 * as an `access`.
 */
#ifndef KREPLAY_PTX_EFFECTS_H
#define KREPLAY_PTX_EFFECTS_H

#include "cuda/entry.h"

/* Eight bytes of a parameter that may be a pointer. */
struct slot {
	size_t param, at;
	enum dtype points_to; /* a guess that captures record, so it must stay as it is */
	size_t load_size;     /* bytes of the narrowest element that is loaded through it; or 0 */
	bool is_stored_to;
	/* A float type if every store is of that; an integer type if some store is of integers that
	 * a comparison of floats chose, or of 8-bit floats; else BYTES. */
	enum dtype stored;
	enum access access;
	enum access direct; /* as it seems without following loops, calls and stored pointers */
	bool is_pointer;
};

struct parameter {
	struct param proven;
	enum dtype scalar;  /* DTYPE_BYTES if unknown */
	size_t struct_size; /* 0 unless the PTX declares it as an array */
	bool *loaded;       /* of a struct: the bytes that the kernel reads; NULL for all */
};

struct signature {
	struct parameter *params;
	size_t param_count; /* 0 if nothing is known */
	struct slot *slots; /* with room for one more for each parameter */
	size_t slot_count;
	const char *unreplayable; /* or NULL: the feature that no replay can supply */
	bool uses_maps;           /* it copies through tensor maps */
	bool makes_maps;          /* it writes some itself */
	bool writes_globals;      /* it may write a variable of its module */
};

/* Takes an entry, from its name on, off *rest. Returns false, leaving *signature alone, if it is
 * only declared or its head cannot be read. A body that cannot be read may touch anything. */
bool effects_read(struct span *rest, struct arena *arena, struct signature *signature);

/* Never NULL; a slot that nothing is known of is BYTES, and read and written. */
const struct slot *signature_slot(const struct signature *signature, size_t param, size_t at);

#endif
