/* shortcuts.h - shows that pairs of kernels have the same machine code, without building each.
 *
 * A shortcut never says that code differs, or that a kernel is broken. A pair that none proves is
 * built alone, as it would be without them. docs/internals/performance.md has the reasoning.
 */
#ifndef KREPLAY_SHORTCUT_SHORTCUTS_H
#define KREPLAY_SHORTCUT_SHORTCUTS_H

#include "compile/builder.h"

struct shortcuts;

/* The builder must compile kernels itself, rather than take them as recorded. */
struct shortcuts *shortcuts_new(struct builder *builder);

/* Once the builder has run, either *proven is true or both kernels are built. */
void shortcuts_add(struct shortcuts *shortcuts, const struct kernel *const sides[SIDES],
		   bool *proven);

/* Runs the builder, with what else it was asked for. */
bool shortcuts_run(struct shortcuts *shortcuts, struct error *error);

/* The parameters of a kernel in a proven pair; else NULL. */
const struct entry *shortcuts_signature(const struct shortcuts *shortcuts,
					const struct kernel *kernel);

/* The builder must not run again if shortcuts_run() failed. */
void shortcuts_free(struct shortcuts *shortcuts);

#endif
