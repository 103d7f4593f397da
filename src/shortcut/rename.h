/* rename.h - tells from their lexemes that two kernels differ only in the names of their locals. */
#ifndef KREPLAY_SHORTCUT_RENAME_H
#define KREPLAY_SHORTCUT_RENAME_H

#include "shortcut/outline.h"

/* What a proof takes for granted of a word, and only the compiler can confirm. */
struct premise {
	struct span word; /* it is no macro */
	bool undeclared;  /* nor is it declared at file scope */
};

struct premises {
	struct premise *items;
	size_t count, capacity;
};

/* Whether the head is the base, with other comments, spacing and names, provided that it compiles
 * and that *premises hold. Those are appended, also in part if the answer is no. */
bool rename_is_all(const struct outline sides[SIDES], struct premises *premises);

#endif
