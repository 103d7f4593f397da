/* edits.h - boils the differences between two sources down to a few distinct edits.
 *
 * Lines are matched with the digits of their names left out, so that a generator's renumbering does
 * not pass for a rewrite. What only follows from another edit, such as the variables renumbered
 * after a new one or the lines that moved around it, is left out.
 */
#ifndef KREPLAY_COMPARE_CODE_EDITS_H
#define KREPLAY_COMPARE_CODE_EDITS_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/span.h"
#include "finding/evidence.h"

struct source_edits {
	struct source_edit *items;
	size_t count, capacity;
};

/* Adds the edits whose patterns *edits lacks, up to a dozen, in the order of their topics. `names`
 * are the kernel's own on the two sides, which count as alike; they may be NULL. */
void edits_find(const struct span texts[2], const char *const names[2], struct arena *arena,
		struct source_edits *edits);

#endif
