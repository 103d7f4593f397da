#include "base/diff.h"

enum { MOST_DIFFERENCES = 1000 };

/* Row d holds, for the diagonals -d, -d + 2 ... d, how far into `before` d differences reach. */
struct trail {
	long *items;
	size_t count, capacity;
};

static long reach(const struct trail *trail, long differences, long diagonal)
{
	return trail->items[differences * (differences + 1) / 2 + (diagonal + differences) / 2];
}

static bool ends_in_insertion(const struct trail *trail, long differences, long diagonal)
{
	return diagonal == -differences ||
	       (diagonal != differences && reach(trail, differences - 1, diagonal - 1) <
						   reach(trail, differences - 1, diagonal + 1));
}

/* Returns the number of differences, or -1 if there are too many. */
static long explore(struct trail *trail, struct diff_side a, struct diff_side b)
{
	for (long d = 0; d <= MOST_DIFFERENCES; d++) {
		for (long k = -d; k <= d; k += 2) {
			long x = 0;

			if (d)
				x = ends_in_insertion(trail, d, k) ? reach(trail, d - 1, k + 1)
								   : reach(trail, d - 1, k - 1) + 1;
			while (x < (long)a.count && x - k < (long)b.count &&
			       a.keys[x] == b.keys[x - k])
				x++;
			VEC_PUSH(*trail, x);
			if (x == (long)a.count && x - k == (long)b.count)
				return d;
		}
	}
	return -1;
}

static void set_all(struct diff_side side, bool changed)
{
	for (size_t i = 0; i < side.count; i++)
		side.changed[i] = changed;
}

static void retrace(const struct trail *trail, long differences, struct diff_side a,
		    struct diff_side b)
{
	long k = (long)a.count - (long)b.count;

	for (long d = differences; d > 0; d--) {
		bool inserted = ends_in_insertion(trail, d, k);

		k += inserted ? 1 : -1;
		if (inserted)
			b.changed[reach(trail, d - 1, k) - k] = true;
		else
			a.changed[reach(trail, d - 1, k)] = true;
	}
}

static struct diff_side without_first(struct diff_side side)
{
	return (struct diff_side){ side.keys + 1, side.count - 1, side.changed + 1 };
}

void diff_mark(struct diff_side before, struct diff_side after)
{
	struct trail trail = { 0 };

	set_all(before, false);
	set_all(after, false);
	while (before.count && after.count && before.keys[0] == after.keys[0]) {
		before = without_first(before);
		after = without_first(after);
	}
	while (before.count && after.count &&
	       before.keys[before.count - 1] == after.keys[after.count - 1]) {
		before.count--;
		after.count--;
	}
	long differences = before.count && after.count ? explore(&trail, before, after) : -1;

	if (differences < 0) {
		set_all(before, true);
		set_all(after, true);
	}
	retrace(&trail, differences, before, after);
	VEC_RELEASE(trail);
}
