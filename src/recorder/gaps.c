/* gaps.c - counts what a recording could not hold. */
#include "base/text.h"
#include "recorder/recording.h"

void gaps_add(struct arena *arena, struct gaps *gaps, const char *what, uint64_t count)
{
	VEC_EACH (gap, *gaps) {
		if (text_equal(gap->what, what)) {
			gap->count += count;
			return;
		}
	}
	ARENA_PUSH(arena, *gaps, (struct gap){ what, count });
}
