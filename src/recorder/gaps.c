/* gaps.c - counts what a recording could not hold. */
#include "base/text.h"
#include "recorder/join.h"

void gaps_add(struct gaps *gaps, const char *what, uint64_t count)
{
	VEC_EACH (gap, *gaps) {
		if (text_equal(gap->what, what)) {
			gap->count += count;
			return;
		}
	}
	VEC_PUSH(*gaps, (struct gap){ what, count });
}
