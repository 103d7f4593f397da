#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/demangle.h"
#include "base/text.h"

/* The full names are c++filt's. */
static void symbols_read_as_their_source_spells_them(void **state)
{
	static const char *const rows[][4] = {
		{ "_Z5scalePfi", "scale(float*, int)", "scale", "scale" },
		{ "_ZL5scalePf", "scale(float*)", "scale", "scale" },
		{ "_ZN2nsL5scaleEPf", "ns::scale(float*)", "ns::scale", "scale" },
		{ "_ZN2ns5scaleIfLi4EEEvPT_", "void ns::scale<float, 4>(float*)",
		  "ns::scale<float, 4>", "scale" },
		{ "_ZN12_GLOBAL__N_11kB2v1Ev", "(anonymous namespace)::k[abi:v1]()",
		  "(anonymous namespace)::k[abi:v1]", "k" },
		{ "i", "i", "i", "i" },
		{ "_Z9cut", "_Z9cut", "_Z9cut", "_Z9cut" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct strbuf full = STRBUF_INIT, name = STRBUF_INIT;

		assert_int_equal(demangle(&full, rows[i][0]), !text_equal(rows[i][0], rows[i][1]));
		assert_string_equal(full.data, rows[i][1]);
		demangle_name(&name, rows[i][0]);
		assert_string_equal(name.data, rows[i][2]);
		assert_true(span_is(demangle_own_name(rows[i][0]), rows[i][3]));
		strbuf_release(&full);
		strbuf_release(&name);
	}
}

static void length_is_no_limit(void **state)
{
	struct strbuf symbol = STRBUF_INIT, wanted = STRBUF_INIT, got = STRBUF_INIT;

	(void)state;
	strbuf_puts(&symbol, "_ZN3cub6reduceI");
	strbuf_puts(&wanted, "void cub::reduce<");
	for (int i = 100; i < 600; i++) {
		strbuf_printf(&symbol, "N6thrust33a_policy_with_a_very_long_name%dE", i);
		strbuf_printf(&wanted, "%sthrust::a_policy_with_a_very_long_name%d",
			      i > 100 ? ", " : "", i);
	}
	strbuf_puts(&symbol, "EEvv");
	strbuf_puts(&wanted, ">()");
	assert_true(demangle(&got, symbol.data));
	assert_string_equal(got.data, wanted.data);
	assert_true(span_is(demangle_own_name(symbol.data), "reduce"));
	strbuf_release(&symbol);
	strbuf_release(&wanted);
	strbuf_release(&got);
}

static void assert_left_alone(struct strbuf *symbol)
{
	struct strbuf got = STRBUF_INIT;

	assert_false(demangle(&got, symbol->data));
	assert_string_equal(got.data, symbol->data);
	strbuf_release(&got);
	strbuf_release(symbol);
}

static void endless_nesting_and_doubling_are_left_mangled(void **state)
{
	struct strbuf symbol = STRBUF_INIT;

	(void)state;
	strbuf_puts(&symbol, "_Z1k");
	for (int i = 0; i < 200000; i++)
		strbuf_putc(&symbol, 'P');
	assert_left_alone(&symbol);
	strbuf_puts(&symbol, "_Z1k1aIiiE");
	for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
		strbuf_printf(&symbol, "S_IS%c_S%c_E", *last, *last);
	assert_left_alone(&symbol);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_read_as_their_source_spells_them),
		cmocka_unit_test(length_is_no_limit),
		cmocka_unit_test(endless_nesting_and_doubling_are_left_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
