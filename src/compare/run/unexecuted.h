/* unexecuted.h - the changed lines of head's kernels that no input reached on the CPU device. */
#ifndef KREPLAY_COMPARE_RUN_UNEXECUTED_H
#define KREPLAY_COMPARE_RUN_UNEXECUTED_H

#include "compare/pairs/pairs.h"

/* For each op of head, where its instance is to note what ran; NULL if its kernel's code is the
 * same, or for a schedule that base lacks. The array lives in `arena`. */
struct coverage **unexecuted_watch(const struct schedule_pair *pair, const struct builder *builder,
				   struct arena *arena);

/* Once all has run: sets `unexecuted` in each pair that was launched and has a line table. */
void unexecuted_find(struct comparison *comparison, const struct pairs *pairs,
		     struct builder *builder);

#endif
