/* Paths without their "." and ".." steps. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/file.h"

/* As Python's posixpath.normpath() gives them, but with "" for ".". */
static void steps_are_resolved_as_far_as_the_text_allows(void **state)
{
	static const struct {
		const char *path, *normal;
		bool is_confined;
	} cases[] = {
		{ "a//b/./c/", "a/b/c", true },
		{ "a/b/../../c", "c", true },
		{ "a/..", "", true },
		{ "..a/b..", "..a/b..", true },
		{ "a/../..", "..", false },
		{ "a/../../a/b", "../a/b", false },
		{ "../a/../../b", "../../b", false },
		{ "/", "/", false },
		{ "/a/../../b/.", "/b", false },
	};
	struct arena arena = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_string_equal(path_normalise(&arena, cases[i].path), cases[i].normal);
		assert_int_equal(path_confine(&arena, cases[i].path) != NULL, cases[i].is_confined);
	}
	arena_release(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steps_are_resolved_as_far_as_the_text_allows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
