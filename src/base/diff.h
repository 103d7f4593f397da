/* diff.h - the shortest way to turn one sequence into another (Myers, 1986). */
#ifndef KREPLAY_BASE_DIFF_H
#define KREPLAY_BASE_DIFF_H

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

struct diff_side {
	const uint64_t *keys;
	size_t count;
	bool *changed; /* one for each key */
};

/* Sets `changed` for each element that the other side lacks; the rest then match in order. Past a
 * thousand differences, all between the first and the last counts as changed. */
void diff_mark(struct diff_side before, struct diff_side after);

#endif
