/* batch.h - one program of many kernels that share a preamble. */
#ifndef KREPLAY_SHORTCUT_BATCH_H
#define KREPLAY_SHORTCUT_BATCH_H

#include "shortcut/rename.h"
#include "shortcut/wrappers.h"

/* A member's name in the program is this, and then its place in the list. */
#define MEMBER_PREFIX RESERVED_PREFIX "k"

struct member {
	const struct kernel *kernel;
	struct layout layout;
	struct premises premises; /* borrowed */
};

/* The program compiles only if each member would alone, and if all their premises hold. */
const struct kernel *batch_write(const struct member *members, size_t count, struct arena *arena);

/* The member's preamble, with each wrapper's address taken so that it is assembled. */
const struct kernel *batch_write_witness(const struct member *member,
					 const struct wrappers *wrappers, struct arena *arena);

#endif
