#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "finding/outcome.h"
#include "report/annotations.h"
#include "report/markdown.h"

static char *annotations_of(struct outcome *outcome)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	annotations_print(stream, outcome);
	fclose(stream);
	char *kept = arena_strdup(&outcome->arena, text);

	free(text);
	return kept;
}

static char *markdown_of(struct outcome *outcome, size_t limit)
{
	struct strbuf page = STRBUF_INIT;

	markdown_add_report(&page, outcome, limit);
	return strbuf_move_to(&page, &outcome->arena);
}

static size_t occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static void annotations_are_escaped_as_the_runner_unescapes_them(void **state)
{
	struct outcome outcome = { .verdict = VERDICT_FAIL };
	struct finding *finding = outcome_add(&outcome, FINDING_CODE, "a::b,c", "5%% more\r\n%%0A");

	(void)state;
	finding->fails = true;
	finding->origin = (struct origin){ "x,y:z.cu", 7 };
	assert_string_equal(strchr(annotations_of(&outcome), '\n') + 1,
			    "::error title=code%3A a%3A%3Ab%2Cc,file=x%2Cy%3Az.cu,line=7::"
			    "code: a::b,c: 5%25 more%0D%0A%250A\n");
	outcome_release(&outcome);
}

static void each_level_has_its_own_ten(void **state)
{
	struct outcome outcome = { .verdict = VERDICT_FAIL };

	(void)state;
	outcome_note(&outcome, true, "A note");
	for (int i = 0; i < 12; i++) {
		const enum finding_kind kinds[] = { FINDING_CODE, FINDING_UNCLEAR, FINDING_ADDED };

		for (size_t k = 0; k < COUNT_OF(kinds); k++) {
			struct finding *finding = outcome_add(&outcome, kinds[k], "k", "differs");

			finding->gist = arena_printf(&outcome.arena, "cause %d", i);
			finding->fails = kinds[k] == FINDING_CODE;
		}
	}
	const char *log = annotations_of(&outcome);

	assert_int_equal(occurrences(log, "::error "), 10);
	assert_int_equal(occurrences(log, "::warning "), 10);
	assert_int_equal(occurrences(log, "::notice "), 10);
	assert_int_equal(occurrences(log, "8 more findings"), 1);
	outcome_release(&outcome);
}

static void a_page_keeps_to_its_limit_and_counts_the_rest(void **state)
{
	struct outcome outcome = { 0 };
	struct strbuf text = STRBUF_INIT, valid = STRBUF_INIT;

	(void)state;
	for (int i = 0; i < 3000; i++)
		strbuf_puts(&text, "核@`\xff");
	outcome_conclude(&outcome, VERDICT_FAIL, "%s", text.data);
	for (int i = 0; i < 100; i++) {
		outcome_note(&outcome, false, "%s", text.data);
		struct finding *finding =
			outcome_add(&outcome, FINDING_CODE, text.data, "%s", text.data);

		finding->gist = finding->detail =
			arena_printf(&outcome.arena, "%d%s", i, text.data);
	}
	const char *page = markdown_of(&outcome, 60000);
	size_t rows = occurrences(page, "(reported)");

	assert_in_range(strlen(page), 15000, 60000);
	assert_non_null(
		strstr(page, arena_printf(&outcome.arena, " %zu more findings", 100 - rows)));
	text_add_utf8(&valid, span_of(page));
	assert_string_equal(valid.data, page);
	strbuf_release(&valid);
	strbuf_release(&text);
	outcome_release(&outcome);
}

static void an_annotation_lands_on_the_line_of_the_edit_that_its_group_shares(void **state)
{
	const struct source_edit edits[] = {
		{ "own", "a new line", { NULL, "int z;" }, { 1, 1 }, .file = "a.cu" },
		{ "shared",
		  "x -> y",
		  { "f(x);", "f(y);" },
		  { 6, 7 },
		  "h.cuh",
		  .file = "lib/h.cuh" },
	};
	struct outcome outcome = { 0 };

	(void)state;
	for (size_t i = 0; i < 2; i++) {
		struct finding *finding = outcome_add(&outcome, FINDING_CODE, "k", "differs");

		finding->origin = (struct origin){ "a.cu", 1 };
		finding->edits = edits + i;
		finding->edit_count = 2 - i;
	}
	const char *log = annotations_of(&outcome);

	assert_non_null(strstr(log, ",file=lib/h.cuh,line=7::"));
	assert_null(strstr(log, "file=a.cu"));
	outcome_release(&outcome);
}

static void a_page_of_any_number_of_causes_fits_and_accounts_for_every_finding(void **state)
{
	enum { LIMIT = 60000, FINDINGS = 6000 };

	(void)state;
	for (int causes = 1; causes <= FINDINGS / 2; causes *= 5) {
		struct outcome outcome = { 0 };
		struct strbuf page = STRBUF_INIT;

		for (int i = 0; i < FINDINGS; i++)
			outcome_add(&outcome, FINDING_BROKEN, "member", "it fails")->gist =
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
		cmocka_unit_test(annotations_are_escaped_as_the_runner_unescapes_them),
		cmocka_unit_test(each_level_has_its_own_ten),
		cmocka_unit_test(a_page_keeps_to_its_limit_and_counts_the_rest),
		cmocka_unit_test(an_annotation_lands_on_the_line_of_the_edit_that_its_group_shares),
		cmocka_unit_test(
			a_page_of_any_number_of_causes_fits_and_accounts_for_every_finding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
