#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/diff.h"

enum { LONGEST = 14 };

/* By the textbook's table. */
static size_t longest_common(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count)
{
	size_t table[LONGEST + 1][LONGEST + 1] = { 0 };

	for (size_t i = 0; i < a_count; i++)
		for (size_t j = 0; j < b_count; j++)
			table[i + 1][j + 1] = a[i] == b[j]
						      ? table[i][j] + 1
						      : MAX_OF(table[i][j + 1], table[i + 1][j]);
	return table[a_count][b_count];
}

static size_t keep_unchanged(struct diff_side side, uint64_t *kept)
{
	size_t count = 0;

	for (size_t i = 0; i < side.count; i++)
		if (!side.changed[i])
			kept[count++] = side.keys[i];
	return count;
}

static void a_diff_keeps_a_longest_common_subsequence(void **state)
{
	unsigned seed = 8;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		uint64_t keys[2][LONGEST], kept[2][LONGEST];
		bool changed[2][LONGEST];
		struct diff_side sides[2];

		for (int side = 0; side < 2; side++) {
			sides[side] = (struct diff_side){ keys[side], rand_r(&seed) % LONGEST,
							  changed[side] };
			for (size_t i = 0; i < LONGEST; i++)
				keys[side][i] = rand_r(&seed) % 4;
		}
		diff_mark(sides[0], sides[1]);
		size_t common = longest_common(keys[0], sides[0].count, keys[1], sides[1].count);

		assert_int_equal(keep_unchanged(sides[0], kept[0]), common);
		assert_int_equal(keep_unchanged(sides[1], kept[1]), common);
		assert_memory_equal(kept[0], kept[1], common * sizeof **kept);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_diff_keeps_a_longest_common_subsequence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
