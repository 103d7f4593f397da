#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "github/http.h"

static struct arena arena;

static void the_next_page_is_found_among_the_links(void **state)
{
	(void)state;
	assert_string_equal(http_next_link(&arena, "<https://h/a?page=1>; rel=\"prev\", "
						   "<https://h/a?q=x,y&page=3>; rel=\"next\", "
						   "<https://h/a?page=9>; rel=\"last\""),
			    "https://h/a?q=x,y&page=3");
	assert_null(http_next_link(&arena, "<https://h/a?rel=next>; rel=\"prev\""));
	assert_null(http_next_link(&arena, "<https://h/a"));
	assert_null(http_next_link(&arena, NULL));
}

static void only_unreserved_characters_stay_unescaped(void **state)
{
	(void)state;
	/* As Python's urllib.parse.quote(text, safe="") gives it. */
	assert_string_equal(http_escape(&arena, "aZ9-._~ /+&=#%é"),
			    "aZ9-._~%20%2F%2B%26%3D%23%25%C3%A9");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_next_page_is_found_among_the_links),
		cmocka_unit_test(only_unreserved_characters_stay_unescaped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
