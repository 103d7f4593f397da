/* batch.h - one program of many kernels that share a preamble, and what it compiled to. */
#ifndef KREPLAY_SHORTCUT_BATCH_H
#define KREPLAY_SHORTCUT_BATCH_H

#include "replay/entry.h"
#include "shortcut/rename.h"

struct member {
	const struct kernel *kernel;
	struct layout layout;
	struct premises premises; /* borrowed */
};

/* The program compiles only if each member would alone, and if all their premises hold. A member's
 * name in it depends only on its place in the list. */
const struct kernel *batch_write(const struct member *members, size_t count, struct arena *arena);

/* What a member compiled to. */
struct product {
	bool self_contained;  /* it refers to nothing outside itself; else the rest is not set */
	struct digest digest; /* of its PTX */
	struct entry signature;
};

/* Fills in a product for each member. Returns false if the module holds anything that all members
 * would have beside them when compiled alone, such as a variable. */
bool batch_read(struct span ptx, struct arena *arena, struct product *products, size_t count);

#endif
