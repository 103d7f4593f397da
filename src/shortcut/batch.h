/* batch.h - one program of many kernels that share a preamble. */
#ifndef KREPLAY_SHORTCUT_BATCH_H
#define KREPLAY_SHORTCUT_BATCH_H

#include "shortcut/rename.h"

/* A member's name in the program is this, and then its place in the list. */
#define MEMBER_PREFIX RESERVED_PREFIX "k"

struct member {
	const struct kernel *kernel;
	struct layout layout;
	struct premises premises; /* borrowed */
};

/* The program compiles only if each member would alone, and if all their premises hold. */
const struct kernel *batch_write(const struct member *members, size_t count, struct arena *arena);

#endif
