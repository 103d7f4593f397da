#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "benchmark/pattern.h"

/* Each reads otherwise, or not at all, by Perl's rules. */
static void patterns_mean_what_they_do_in_posix(void **state)
{
	static const char *const rows[][4] = {
		{ "{value} (?<unit>m|ms)", "took 12 ms", "12", "ms" },
		{ "(1|1[.]5)", "1.5", "1.5", "" },
		{ "\\<t={value}\\>", "at=1 t=2x t=3", "3", "" },
		{ "{value} ms)", "1 ms (2 ms)", "2", "" },
		{ "a{,2}b{value}", "aab7", "7", "" },
		{ "[0-9]++([0-9])", "123", "3", "" },
		{ "^a{2}?{value}", "5", "5", "" },
		{ "[:=:]{value}\\h", "t=4 t=5h", "5", "" },
		{ "(?:x|y)\\1=([0-9])", "xy=1 yy=2", "2", "" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct span fields[FIELD_COUNT];
		struct pattern pattern;
		struct error error;
		size_t offset = 0;

		assert_true(pattern_compile(&pattern, rows[i][0], &error));
		assert_int_equal(pattern_find(&pattern, rows[i][1], &offset, fields, &error),
				 SEARCH_FOUND);
		assert_true(span_is(fields[FIELD_VALUE], rows[i][2]));
		assert_true(span_is(fields[FIELD_UNIT], rows[i][3]));
		pattern_release(&pattern);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(patterns_mean_what_they_do_in_posix) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
