/* Reading module images, whole and damaged. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "binary/image.h"

static const char ptx[] =
	"// .entry in_a_comment(\n"
	".version 8.0\n.target sm_90a\n"
	".extern .entry declared(.param .u32 a);\n"
	".visible .entry none() { ret; }\n"
	".entry mixed(.param .u8 a, .param .align 16 .b8 b[20],\n"
	"  .param .u64 .ptr .global .align 1 c, .param .f32 d) .maxntid 32, 1, 1\n"
	"{ { ret; } }\n";

static struct image_param params[IMAGE_MAX_PARAMS];

static void entries_and_parameters_are_read_from_ptx(void **state)
{
	static const struct image_param expected[] = { { 0, 1 }, { 16, 20 }, { 40, 8 }, { 48, 4 } };
	struct span name;
	size_t cursor = 0;

	(void)state;
	assert_int_equal(image_arch(span_of(ptx)), 90);
	assert_true(image_next_entry(span_of(ptx), &cursor, &name) && span_is(name, "declared"));
	assert_true(image_next_entry(span_of(ptx), &cursor, &name) && span_is(name, "none"));
	assert_int_equal(image_params(span_of(ptx), "none", params), 0);
	assert_int_equal(image_params(span_of(ptx), "declared", params), -1);
	assert_int_equal(image_params(span_of(ptx), "in_a_comment", params), -1);
	assert_int_equal(image_params(span_of(ptx), "mixed", params), 4);
	assert_memory_equal(params, expected, sizeof expected);
}

/* One LZ4 member for sm_80: the literals "ab", 6 bytes from 2 back, then "c" and its NUL. */
static const unsigned char fatbin[16 + 64 + 8] = {
	0x50,        0xed,     0x55,      0xba,     1,        0,         16,          0,
	72,          [16] = 1, [20] = 64, [24] = 8, [32] = 8, [44] = 80, [57] = 0x20, [72] = 10,
	[80] = 0x22, 'a',      'b',       2,        0,        0x20,      'c',         0
};

static void a_member_is_unpacked_for_its_architecture_and_later_ones(void **state)
{
	struct span whole = image_measure(fatbin), text = image_extract(whole, IMAGE_PTX, 90, NULL);

	(void)state;
	assert_int_equal(whole.size, sizeof fatbin);
	assert_string_equal(text.data, "ababababc");
	assert_null(image_extract(whole, IMAGE_PTX, 75, NULL).data);
	assert_null(image_extract(whole, IMAGE_CUBIN, 80, NULL).data);
	free((void *)text.data);
}

/* Each image ends at a page that cannot be read, so a step past its end is a crash. */
static void damaged_images_are_never_read_past_their_end(void **state)
{
	static const char elf[256] = { 0x7f, 'E', 'L', 'F', [40] = 64, [60] = 3, [62] = 1 };
	const struct span samples[] = { span_of(ptx),
					{ (char *)fatbin, sizeof fatbin },
					{ elf, sizeof elf } };
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned seed = 1;

	(void)state;
	assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
	for (int round = 0; round < 30000; round++) {
		struct span sample = samples[round % 3], name;
		size_t size = round % 2 ? sample.size : 1 + (size_t)rand_r(&seed) % sample.size;
		char *bytes = memcpy(pages + page - size, sample.data, size);
		struct span image = { bytes, size };

		for (int i = 0; i < 3; i++)
			bytes[(size_t)rand_r(&seed) % size] =
				(char)(rand_r(&seed) >> (round % 5) * 6);
		for (size_t cursor = 0; image_next_entry(image, &cursor, &name);)
			assert_true(name.data >= bytes && name.data + name.size <= bytes + size);
		assert_true(image_params(image, "mixed", params) < IMAGE_MAX_PARAMS);
		image_arch(image);
		free((void *)image_extract(image, IMAGE_PTX, 90, NULL).data);
	}
	munmap(pages, 2 * page);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(entries_and_parameters_are_read_from_ptx),
		cmocka_unit_test(a_member_is_unpacked_for_its_architecture_and_later_ones),
		cmocka_unit_test(damaged_images_are_never_read_past_their_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
