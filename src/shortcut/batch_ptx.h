/* batch_ptx.h - takes a batch's PTX apart, member by member. */
#ifndef KREPLAY_SHORTCUT_BATCH_PTX_H
#define KREPLAY_SHORTCUT_BATCH_PTX_H

#include "cuda/entry.h"

/* What a member compiled to. */
struct member_ptx {
	bool self_contained;  /* it refers to nothing outside itself; else the rest is not set */
	struct digest digest; /* of its PTX */
	struct entry signature;
};

/* Fills in a product for each member. Returns false if the module holds anything that all members
 * would have beside them when compiled alone, such as a variable. */
bool batch_ptx_read(struct span ptx, struct arena *arena, struct member_ptx *products,
		    size_t count);

#endif
