#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/json.h"

static const char *const ordinary[] = {
	"{\"type\":\"kernel\",\"options\":[],\"none\":{},\"\":null,\"a\":true,\"A\":false,\"a\":2}",
	" { \"grid\" : [ 4 , 1, 1 ] ,\t\"deep\":[[[{\"x\":[0]}]]] }\r",
	"[0,-0,007,999999999999999,9007199254740993,18446744073709551615,-1.5e-3,1E400,2.]",
	"[\"\\u00e9\\u20AC\\ud83d\\ude00 \\\"\\\\\\/\\b\\f\\n\\r\\t\",\"\xc3\xa9\xff\x01\"]",
	"[\"123456789012345\",\"1234567890123456\",\"12345678901234567\",\"\\\\u0000\"]",
	("\"a line that is longer than what the parser takes in at one go, and more than that "
	 "again\\nand another\\n\""),
};

static void assert_same_tree(const cJSON *ours, const cJSON *theirs)
{
	for (; theirs; ours = ours->next, theirs = theirs->next) {
		assert_non_null(ours);
		assert_int_equal(ours->type, theirs->type);
		assert_true(text_equal(ours->string, theirs->string));
		assert_true(text_equal(ours->valuestring, theirs->valuestring));
		assert_memory_equal(&ours->valuedouble, &theirs->valuedouble, sizeof(double));
		assert_same_tree(ours->child, theirs->child);
		for (const cJSON *member = ours->child; member && member->string;
		     member = member->next) {
			const cJSON *first = cJSON_GetObjectItemCaseSensitive(ours, member->string);

			assert_ptr_equal(json_get(ours, member->string),
					 cJSON_IsNull(first) ? NULL : first);
		}
	}
	assert_null(ours);
}

/* Returns whether json_parse_in() took it. */
static bool check_against_cjson(struct span text)
{
	struct arena arena = { 0 };
	struct error ignored;
	const cJSON *ours =
		json_parse_in((struct span){ arena_copy(&arena, text.data, text.size), text.size },
			      &arena, &ignored);
	cJSON *theirs = json_parse(text, &ignored);

	assert_int_equal(!ours, !theirs);
	if (ours)
		assert_same_tree(ours, theirs);
	cJSON_Delete(theirs);
	arena_release(&arena);
	return ours;
}

static void ordinary_json_is_taken(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(ordinary); i++)
		assert_true(check_against_cjson(span_of(ordinary[i])));
}

static void whatever_is_taken_reads_as_cjson_reads_it(void **state)
{
	static const char bytes[] = "\"\\{}[]:,0129-+.eEuxdDcCnt \t\f\x80";
	unsigned seed = 9, taken = 0, rounds = 200000;

	(void)state;
	for (unsigned round = 0; round < rounds; round++) {
		const char *sample = ordinary[round % COUNT_OF(ordinary)];
		size_t size = strlen(sample);
		char text[200];

		memcpy(text, sample, size + 1);
		for (int edits = 1 + rand_r(&seed) % 3; edits--;) {
			size_t at = (size_t)rand_r(&seed) % size;

			if (rand_r(&seed) % 3)
				text[at] = bytes[(size_t)rand_r(&seed) % sizeof bytes];
			else
				memmove(text + at, text + at + 1, size-- - at);
		}
		taken += check_against_cjson(
			(struct span){ text, round % 11 ? size : (size_t)rand_r(&seed) % size });
	}
	assert_in_range(taken, rounds / 10, rounds - rounds / 10);
}

/* The compiler's own reading of each number is the reference. */
#define NUMBER(written)                                                                            \
	{                                                                                          \
#written, (double)(written)                                                        \
	}

static void numbers_read_alike_with_and_without_the_short_cut(void **state)
{
	static const struct {
		const char *text;
		double value;
	} numbers[] = {
		NUMBER(0),
		NUMBER(4096),
		NUMBER(-7),
		NUMBER(12.5),
		NUMBER(3e2),
		NUMBER(999999999999999),
		NUMBER(9007199254740993),
		NUMBER(9223372036854775807),
		{ "123456789012345678901234567890", 123456789012345678901234567890.0 },
	};
	struct arena arena = { 0 };
	struct error ignored;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		const cJSON *number = json_parse_in(span_of(numbers[i].text), &arena, &ignored);

		assert_true(number && number->valuedouble == numbers[i].value);
	}
	arena_release(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ordinary_json_is_taken),
		cmocka_unit_test(whatever_is_taken_reads_as_cjson_reads_it),
		cmocka_unit_test(numbers_read_alike_with_and_without_the_short_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
