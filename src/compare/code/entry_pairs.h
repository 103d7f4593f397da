/* entry_pairs.h - which entries of a loose file changed, came or went. */
#ifndef KREPLAY_COMPARE_CODE_ENTRY_PAIRS_H
#define KREPLAY_COMPARE_CODE_ENTRY_PAIRS_H

#include "cuda/entry.h"

/* One side may be NULL. */
struct entry_pair {
	const struct entry *sides[SIDES];
};

struct entry_pairs {
	struct entry_pair *items;
	size_t count, capacity;
};

/* Those that are not the same, in head's order and then base's. The list lives in `arena`. */
struct entry_pairs entry_pairs_changed(const struct entries *base, const struct entries *head,
				       struct arena *arena);

#endif
