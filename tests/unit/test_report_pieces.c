#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/diff.h"
#include "base/text.h"
#include "compare/outcome.h"
#include "report/annotations.h"
#include "report/markdown.h"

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

static void an_annotation_lands_on_the_line_of_the_edit_that_its_group_shares(void **state)
{
	const struct source_edit edits[] = {
		{ "own", "a new line", { NULL, "int z;" }, { 1, 1 }, NULL, "a.cu" },
		{ "shared", "x -> y", { "f(x);", "f(y);" }, { 6, 7 }, "h.cuh", "lib/h.cuh" },
	};
	struct outcome outcome = { 0 };
	char *log;
	size_t size;
	FILE *stream = open_memstream(&log, &size);

	(void)state;
	for (size_t i = 0; i < 2; i++) {
		struct finding *finding = outcome_add(&outcome, FINDING_CODE, "k", "differs");

		finding->origin = (struct origin){ "a.cu", 1 };
		finding->edits = edits + i;
		finding->edit_count = 2 - i;
	}
	annotations_print(stream, &outcome);
	fclose(stream);
	assert_non_null(strstr(log, ",file=lib/h.cuh,line=7::"));
	assert_null(strstr(log, "file=a.cu"));
	free(log);
	outcome_release(&outcome);
}

static size_t occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static void a_page_of_any_number_of_causes_fits_and_accounts_for_every_finding(void **state)
{
	enum { LIMIT = 60000, FINDINGS = 6000 };

	(void)state;
	for (int causes = 1; causes <= FINDINGS / 2; causes *= 5) {
		struct outcome outcome = { 0 };
		struct strbuf page = STRBUF_INIT;

		for (int i = 0; i < FINDINGS; i++)
			outcome_add(&outcome, FINDING_BROKEN, "member", "it fails")->reason =
				arena_printf(&outcome.arena, "%d", i % causes);
		markdown_add_report(&page, &outcome, LIMIT);
		const char *left_out = strstr(page.data, "lack of room: ");

		assert_in_range(page.size, LIMIT / 2, LIMIT);
		assert_non_null(left_out);
		assert_int_equal(strtoul(left_out + strlen("lack of room: "), NULL, 10),
				 FINDINGS - occurrences(page.data, "<code>member<"));
		assert_int_equal(occurrences(page.data, "<details"),
				 occurrences(page.data, "</details"));
		strbuf_release(&page);
		outcome_release(&outcome);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_diff_keeps_a_longest_common_subsequence),
		cmocka_unit_test(an_annotation_lands_on_the_line_of_the_edit_that_its_group_shares),
		cmocka_unit_test(
			a_page_of_any_number_of_causes_fits_and_accounts_for_every_finding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
