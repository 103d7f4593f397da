#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "binary/sass_range.h"
#include "binary/symbol_name.h"

static struct instruction decoded(unsigned arch, const uint64_t words[2])
{
	uint64_t text[4] = { words[0], arch < 70 ? words[0] : words[1] };
	struct sass code = sass_of(arch, (struct span){ (char *)text, sizeof text });
	struct instruction instruction;

	assert_true(sass_decode(&code, arch < 70 ? 8 : 0, &instruction));
	return instruction;
}

/* Each comment is nvdisasm's text for the bits. */
static void constant_operands_are_those_that_nvdisasm_prints(void **state)
{
	enum { NONE = NO_REGISTER, UR7 = UNIFORM_REGISTERS + 7 };
	static const struct {
		unsigned arch, class, bank, index, offset, size;
		uint64_t words[2];
	} rows[] = {
		/* LEA.HI R8, R8, c[0x0][0x148], RZ, 0x1 */
		{ 60, CLASS_INTEGER, 0, NONE, 0x148, 4, { 0x180f7f8005270808 } },
		/* LOP.XOR R11, R0, c[0x0][0x16c] */
		{ 60, CLASS_INTEGER, 0, NONE, 0x16c, 4, { 0x4c47040005b7000b } },
		/* LDC R2, c[0x2][R2] */
		{ 60, CLASS_CONSTANT, 2, 2, 0, 4, { 0xef94002000070202 } },
		/* IMAD.WIDE.U32 R2, R0, R3, c[0x0][0x190] */
		{ 80,
		  CLASS_INTEGER,
		  0,
		  NONE,
		  0x190,
		  8,
		  { 0x0000640000027625, 0x001fcc00078e0003 } },
		/* LDC.U8 R0, c[0x0][0x31a] */
		{ 80,
		  CLASS_CONSTANT,
		  0,
		  NONE,
		  0x31a,
		  1,
		  { 0x0000c680ff007b82, 0x002e620000000000 } },
		/* ULDC UR14, c[0x2][UR7] */
		{ 80, CLASS_CONSTANT, 2, UR7, 0, 4, { 0x00800000070e7abb, 0x000fe40008000800 } },
		/* LDCU.64 UR8, c[0x0][0x358] */
		{ 120,
		  CLASS_CONSTANT,
		  0,
		  NONE,
		  0x358,
		  8,
		  { 0x00006b00ff0877ac, 0x000ea20008000a00 } },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct instruction instruction = decoded(rows[i].arch, rows[i].words);

		assert_int_equal(instruction.class, rows[i].class);
		assert_true(instruction.constant.certain);
		assert_int_equal(instruction.constant.bank, rows[i].bank);
		assert_int_equal(instruction.constant.index, rows[i].index);
		assert_int_equal(instruction.constant.offset, rows[i].offset);
		assert_int_equal(instruction.constant.size, rows[i].size);
	}
}

static int64_t extent_of_r2(unsigned arch, const uint64_t *text, size_t size, size_t at)
{
	struct sass code = sass_of(arch, (struct span){ (const char *)text, size });
	struct range_finder finder = { .code = &code };
	struct range range = range_find(&finder, at, 2);

	range_finder_release(&finder);
	return range.extent;
}

static void a_mask_bounds_an_index_only_where_no_branch_comes_between(void **state)
{
	/* LOP3.LUT R2, R0, 0x1, RZ, 0xc0; NOP; and BRA to itself, then to the NOP. */
	uint64_t volta[] = { 0x0000000100027812, 0x000fe200078ec0ff, 0x0000000000007918,
			     0x000fc00000000000, 0xfffffff000007947, 0x000fc0000383ffff };
	/* Scheduling; LOP32I.AND R2, R0, 0x1; NOP; and the same branches. */
	uint64_t maxwell[] = { 0, 0x0400000000170002, 0x50b0000000070f00, 0xe2400fffff87000f };

	(void)state;
	assert_int_equal(extent_of_r2(80, volta, sizeof volta, 16), 1);
	assert_int_equal(extent_of_r2(60, maxwell, sizeof maxwell, 16), 1);
	volta[4] = 0xffffffe000007947;
	maxwell[3] = 0xe2400fffff07000f;
	assert_int_equal(extent_of_r2(80, volta, sizeof volta, 16), UNBOUNDED);
	assert_int_equal(extent_of_r2(60, maxwell, sizeof maxwell, 16), UNBOUNDED);
}

static void made_up_parts_of_names_are_masked(void **state)
{
	static const char *const rows[][3] = {
		{ "_ZN43_GLOBAL__N__ede36d08_10_filters_cu_3a7f6c946negateEPf",
		  "_ZN49_GLOBAL__N__00112233_10_filters_cu_44556677_158126negateEPf",
		  "(anonymous namespace)::negate(float*)" },
		{ "_ZN38_INTERNAL_4070e1ca_8_apply_cu_7f1e80953ab14biasEf",
		  "_ZN38_INTERNAL_00000000_8_apply_cu_111111113ab14biasEf", "ab1::bias(float)" },
		{ "__nv_static_29__fc8b63c2_8_apply_cu_7f1e8095__Z4fillPi", "_Z4fillPi",
		  "fill(int*)" },
		{ "_ZN3cub17CUB_300001_SM_80011EmptyKernelIvEEvv",
		  "_ZN3cub21CUB_200700_700_750_NS11EmptyKernelIvEEvv",
		  "void cub::EmptyKernel<void>()" },
		{ "_Z8CUB_sortPi", "_Z8CUB_sortPi", "CUB_sort(int*)" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct strbuf names[3] = { STRBUF_INIT, STRBUF_INIT, STRBUF_INIT };

		symbol_name_stable(&names[0], rows[i][0]);
		symbol_name_stable(&names[1], rows[i][1]);
		symbol_name_display(&names[2], rows[i][0]);
		assert_string_equal(names[0].data, names[1].data);
		assert_string_equal(names[2].data, rows[i][2]);
		for (size_t k = 0; k < COUNT_OF(names); k++)
			strbuf_release(&names[k]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(constant_operands_are_those_that_nvdisasm_prints),
		cmocka_unit_test(a_mask_bounds_an_index_only_where_no_branch_comes_between),
		cmocka_unit_test(made_up_parts_of_names_are_masked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
