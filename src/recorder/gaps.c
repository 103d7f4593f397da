/* gaps.c - counts what a recording could not hold. */
#include "base/text.h"
#include "recorder/recording.h"

struct gap *gaps_add(struct arena *arena, struct gaps *gaps, const char *what, uint64_t count)
{
	VEC_EACH (gap, *gaps) {
		if (text_equal(gap->what, what)) {
			gap->count += count;
			return gap;
		}
	}
	ARENA_PUSH(arena, *gaps, (struct gap){ .what = what, .count = count });
	return &gaps->items[gaps->count - 1];
}
