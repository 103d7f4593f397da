/* What the analysis of PTX tells of an entry's parameters. Expectations follow the PTX ISA. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/strbuf.h"
#include "ptx/effects.h"
#include "ptx/scan.h"
#include "ptx/text.h"

static struct arena arena;

static struct signature signature_of(const char *body)
{
	struct span text = ptx_find_entry(
		span_of(arena_printf(
			&arena,
			"/*\n.entry k() { }\n*/ .entry k(.param .u64 a, .param .u64 b, .param .b8 s[16]) .pragma \"x\"; {"
			".reg .b64 %%a, %%b, %%d<200000>; .reg .b32 %%r<9>; .reg .pred %%p; .shared .b8 tile[64];"
			"ld.param.u64 %%a, [a]; ld.param.u64 %%b, [b]; %s }",
			body)),
		"k");
	struct signature signature;

	assert_true(effects_read(&text, &arena, &signature));
	assert_int_equal(signature.param_count, 3);
	return signature;
}

static const char *proof_of(const char *body)
{
	struct signature signature = signature_of(body);

	return arena_printf(&arena, "%c%c%s", "-rwx"[signature.params[0].proven.access],
			    "-rwx"[signature.params[1].proven.access],
			    signature.writes_globals ? " globals" : "");
}

static void accesses_are_proven(void **state)
{
	static const char *const rows[][2] = {
		{ "--", "" },
		{ "rw", "ld.global.b32 %r0, [%a]; st.global.b32 [%b + 4], %r0;" },
		{ "x-", "atom.global.add.u32 %r0, [%a], 1;" },
		{ "x-", "not.invented.yet [%a];" },
		{ "-r", "cp.async.cg.shared.global [tile], [%b], 16;" },
		{ "rw",
		  "ld.b32 %r0, [%a]; cvt.u64.u32 %d0, %r0; add.u64 %d1, %b, %d0; st.b32 [%d1], 0;" },
		{ "ww",
		  "L: st.global.b32 [%a], 0; mov.b64 %d0, %a; mov.b64 %a, %b; mov.b64 %b, %d0; @%p bra L;" },
		{ "-w", "and.b64 %d0, %b, -16; st.global.b32 [%d0], 0;" },
		{ "-w", "{ .reg .b64 %a; mov.b64 %a, %b; st.global.b32 [%a], 0; }" },
		{ "w-", ".reg .v2 .b64 v; mov.b64 v.x, %a; st.global.b32 [v.x], 0;" },
		{ "x-", "st.shared.b64 [tile], %a;" },
		{ "-x globals", "call f, (%b);" },
		{ "-- globals", "st.global.b32 [counter], 0;" },
		{ "-- globals", "st.global.b32 counters[2], 0;" },
		{ "xw globals", "ld.global.b64 %d0, [%a]; st.global.b32 [%d0], 0;" },
		{ "xw globals", ".reg .b64 p; ld.global.b64 p, [%a]; st.global.b32 [p], 0;" },
		{ "r-", "cp.async.bulk.shared::cluster.global [tile], [%a], 64, [tile];" },
		{ "w-", "cp.async.bulk.global.shared::cta.bulk_group [%a], [tile], 64;" },
		{ "x-", "cp.reduce.async.bulk.global.shared::cta.add.u32 [%a], [tile], 64;" },
		{ "x-", "tensormap.replace.tile.global_address.shared::cta.b1024.b64 [tile], %a;"
			"tensormap.cp_fenceproxy.global.shared::cta [%b], [tile], 128;"
			"fence.proxy.tensormap::generic.acquire.gpu [%b], 128;"
			"cp.async.bulk.tensor.1d.global.shared::cta [%b, {%r0}], [tile];" },
		{ "xx globals", "this is ? not PTX;" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_string_equal(proof_of(rows[i][1]), rows[i][0]);
}

static void types_go_forward_to_stores_and_back_to_loads(void **state)
{
	struct signature signature = signature_of(
		"ld.global.b32 %r0, [%a]; mov.b32 %r1, %r0; mul.f32 %r2, %r1, %r1;"
		"cvt.rn.bf16x2.f32 %r3, %r2, %r2; mov.b32 %r4, %r3; st.global.b32 [%b], %r4;");

	(void)state;
	assert_int_equal(signature_slot(&signature, 0, 0)->points_to, DTYPE_F32);
	assert_int_equal(signature_slot(&signature, 1, 0)->points_to, DTYPE_BF16);
}

static enum dtype dtype_staged_after(const char *stores)
{
	struct signature signature =
		signature_of(arena_printf(&arena,
					  "mul.f32 %%r1, %%r0, %%r0; add.s32 %%r2, %%r0, 1; %s"
					  "ld.shared.b32 %%r3, [tile]; st.global.b32 [%%b], %%r3;",
					  stores));

	return signature_slot(&signature, 1, 0)->points_to;
}

static void types_go_through_shared_memory_unless_they_mix_there(void **state)
{
	(void)state;
	assert_int_equal(dtype_staged_after("mov.b32 %r1, 0; st.shared.b32 [tile], %r1;"),
			 DTYPE_F32);
	assert_int_equal(
		dtype_staged_after("st.shared.b32 [tile], %r2; st.shared.b32 [tile+4], %r1;"),
		DTYPE_BYTES);
}

static void only_the_used_bytes_of_a_struct_count(void **state)
{
	static const bool expected[16] = { [8] = 1, 1, 1, 1 };

	(void)state;
	assert_memory_equal(
		signature_of("ld.param.v2.b32 {%r0, %r1}, [s + 8]; bar.sync %r0;").params[2].loaded,
		expected, sizeof expected);
	assert_null(signature_of("mov.b64 %d0, s; cvta.param.u64 %d1, %d0;").params[2].loaded);
	assert_null(signature_of("?;").params[2].loaded);
}

static void any_pointer_may_be_behind_a_hidden_tensor_map(void **state)
{
	struct span text =
		span_of("k(.param .u64 a, .param .u32 n, .hidden .param .align 64 .b8 m[128]) {"
			".reg .b64 %d; .shared .b8 tile[64]; cvta.param.u64 %d, m;"
			"cp.async.bulk.tensor.1d.global.shared::cta [%d, {0}], [tile]; }");
	struct signature signature;

	(void)state;
	assert_true(effects_read(&text, &arena, &signature));
	assert_int_equal(signature.param_count, 2);
	assert_int_equal(signature.params[0].proven.access, ACCESS_BOTH);
	assert_true(signature.uses_maps && signature.makes_maps);
}

static void handles_are_noticed_even_in_an_unreadable_body(void **state)
{
	(void)state;
	assert_true(signature_of("?; cp.async.bulk.tensor.1d.global.shared::cta;").uses_maps);
	assert_string_equal(signature_of("?; tex.1d.v4.s32.s32;").unreplayable,
			    "a texture or surface");
}

/* A pass that is repeated until nothing grows would take 10^10 steps over this. */
static void a_long_chain_against_the_order_of_the_text_is_followed(void **state)
{
	struct strbuf body = STRBUF_INIT;

	(void)state;
	for (int i = 0; i < 100000; i++)
		strbuf_printf(&body, "mov.b64 %%d%d, %%d%d;", i, i + 1);
	strbuf_puts(&body, "mov.b64 %d100000, %b; st.global.b32 [%d0], 0;");
	assert_string_equal(proof_of(strbuf_move_to(&body, &arena)), "-w");
}

static void an_entry_is_read_whatever_else_its_module_holds(void **state)
{
	struct entries entries = { 0 };

	(void)state;
	ptx_read_entries(
		span_of(".future 'x; .entry declared(.param .u32 a); .entry bad(.param) { }"
			".entry k(.param .f32 a) .explicitcluster { ret; }"),
		&arena, &entries);
	assert_int_equal(entries.count, 1);
	assert_int_equal(entries.items->params->class, PARAM_FLOAT);
	assert_true(entries.items->spares_globals);
	VEC_RELEASE(entries);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(accesses_are_proven),
		cmocka_unit_test(types_go_forward_to_stores_and_back_to_loads),
		cmocka_unit_test(types_go_through_shared_memory_unless_they_mix_there),
		cmocka_unit_test(only_the_used_bytes_of_a_struct_count),
		cmocka_unit_test(any_pointer_may_be_behind_a_hidden_tensor_map),
		cmocka_unit_test(handles_are_noticed_even_in_an_unreadable_body),
		cmocka_unit_test(a_long_chain_against_the_order_of_the_text_is_followed),
		cmocka_unit_test(an_entry_is_read_whatever_else_its_module_holds),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	arena_release(&arena);
	return failed;
}
