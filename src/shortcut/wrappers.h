/* wrappers.h - functions of a preamble that wrap single instructions in `asm`.
 *
 * Such an instruction assembles wherever it is inlined, if it does in the function by itself. So
 * one small program can stand witness for all the kernels that call it.
 */
#ifndef KREPLAY_SHORTCUT_WRAPPERS_H
#define KREPLAY_SHORTCUT_WRAPPERS_H

#include "shortcut/outline.h"

/* Their names. */
struct wrappers {
	struct span *items;
	size_t count, capacity;
};

/* Returns false if the source has any other assembly. The list lives in `arena`. */
bool wrappers_find(const struct outline *outline, struct arena *arena, struct wrappers *wrappers);

bool wrappers_have(const struct wrappers *wrappers, struct span name);

#endif
