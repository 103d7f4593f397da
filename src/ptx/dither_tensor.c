#include "ptx/dither_tensor.h"

#include <inttypes.h>

#include "base/alloc.h"

/* The first type that a product names is that of its sums. */
static int bits_of_sums(struct span name)
{
	if (!span_starts(name, "mma.") && !span_starts(name, "wmma.mma.") &&
	    !span_starts(name, "wgmma.mma_async."))
		return 0;
	for (; name.size; name = span_from(name, 1))
		if (span_starts(name, ".f32") || span_starts(name, ".f16"))
			return span_starts(name, ".f32") ? 32 : 16;
	return 0;
}

/* Moves from the token before an operand to the one after it. */
static struct span read_operand(struct lexer *lexer)
{
	lexer_next(lexer);
	struct span operand = { lexer->text, 0 };

	for (bool in_list = false;
	     lexer->kind && !lexer_is(lexer, ";") && (in_list || !lexer_is(lexer, ","));
	     lexer_next(lexer)) {
		in_list = lexer_is(lexer, "{") || (in_list && !lexer_is(lexer, "}"));
		operand.size = (size_t)(lexer->text - operand.data) + lexer->length;
	}
	return operand;
}

bool tensor_product_read(struct lexer *lexer, struct span guard, struct tensor_product *product)
{
	*product = (struct tensor_product){ .guard = guard, .name = lexer_token(lexer) };
	product->bits = lexer->kind == TOKEN_WORD ? bits_of_sums(product->name) : 0;
	if (!product->bits)
		return false;
	struct lexer at = *lexer;
	struct span *operands[] = { &product->sums, &product->factors[0], &product->factors[1],
				    &product->next };

	for (size_t i = 0; i < COUNT_OF(operands); i++) {
		if (i && !lexer_is(&at, ","))
			return false;
		*operands[i] = read_operand(&at);
	}
	while (at.kind && !lexer_is(&at, ";"))
		lexer_next(&at);
	if (!at.kind)
		return false;
	product->rest =
		(struct span){ product->next.data, (size_t)(at.text + 1 - product->next.data) };
	*lexer = at;
	return true;
}

bool tensor_module_makes_tf32(struct span ptx)
{
	if (!span_contains(ptx, ".tf32"))
		return false;
	struct span name = { 0 };

	for (struct lexer lexer = lexer_start(ptx, NULL); lexer.kind; lexer_next(&lexer)) {
		if (lexer.kind == TOKEN_WORD && span_contains(lexer_token(&lexer), "."))
			name = lexer_token(&lexer);
		bool is_negated = lexer_accept(&lexer, "-");

		if ((span_starts(name, "cvt.") && span_contains(name, ".tf32")) ||
		    (span_is(name, "and.b32") && lexer.kind == TOKEN_INTEGER &&
		     (uint32_t)(is_negated ? -lexer.value : lexer.value) == 0xffffe000))
			return true;
	}
	return false;
}

/* Steps to a list's next register. */
static bool next_register(struct lexer *list, struct span *name)
{
	if (!lexer_accept(list, "{") && !lexer_accept(list, ","))
		return false;
	*name = lexer_token(list);
	lexer_next(list);
	return true;
}

/* The exact sums are not at hand. A last bit that flips in one case of eight adds about as much
 * noise as rounding at random does. */
static void flip_some_last_bits(const struct tensor_product *product, uint64_t odd,
				struct strbuf *out)
{
	struct span sum;

	for (struct lexer list = lexer_start(product->sums, NULL); next_register(&list, &sum);) {
		strbuf_printf(out, "mov.b32 kr_b, %.*s; ", SPAN_ARGS(sum));
		for (int low = 0; low < 32; low += product->bits)
			strbuf_printf(
				out,
				"bfe.u32 kr_h, kr_b, %d, %d; mul.lo.u32 kr_h, kr_h, 0x%" PRIx32 "; "
				"setp.ge.u32 kr_p, kr_h, 0xe0000000; @kr_p xor.b32 kr_b, kr_b, %d; ",
				low, product->bits == 32 ? 23 : 10, (uint32_t)odd, 1 << low);
		strbuf_printf(out, "%.*s mov.b32 %.*s, kr_b; ", SPAN_ARGS(product->guard),
			      SPAN_ARGS(sum));
	}
}

/* A tensor core drops the 13 bits that TF32 lacks. Copies are rounded at random instead, and
 * `operands` gets their list. */
static void round_factors(struct span factors, char letter, uint64_t odd, struct strbuf *operands,
			  struct strbuf *out)
{
	struct span factor;
	unsigned count = 0;

	for (struct lexer list = lexer_start(factors, NULL); next_register(&list, &factor);) {
		strbuf_printf(out,
			      ".reg .b32 kr_%c_%u; mov.b32 kr_b, %.*s; "
			      "mul.lo.u32 kr_h, kr_b, 0x%" PRIx32 "; shr.u32 kr_h, kr_h, 19; "
			      "setp.num.f32 kr_p, kr_b, kr_b; @kr_p add.u32 kr_b, kr_b, kr_h; "
			      "and.b32 kr_%c_%u, kr_b, 0xffffe000; ",
			      letter, count, SPAN_ARGS(factor), (uint32_t)odd, letter, count);
		strbuf_printf(operands, "%skr_%c_%u", count ? ", " : "{", letter, count);
		count++;
	}
	strbuf_puts(operands, "}, ");
}

static void dither_warp_product(const struct tensor_product *product, uint64_t odd,
				struct strbuf *out)
{
	struct strbuf operands = STRBUF_INIT;

	for (int i = 0; i < 2; i++)
		if (span_contains(product->name, ".tf32"))
			round_factors(product->factors[i], "ab"[i], odd, &operands, out);
		else
			strbuf_printf(&operands, "%.*s, ", SPAN_ARGS(product->factors[i]));
	strbuf_printf(out, "%.*s %.*s %.*s, %s%.*s ", SPAN_ARGS(product->guard),
		      SPAN_ARGS(product->name), SPAN_ARGS(product->sums), operands.data,
		      SPAN_ARGS(product->rest));
	strbuf_release(&operands);
	flip_some_last_bits(product, odd, out);
}

static void add_guarded(const struct tensor_product *product, const char *text, struct strbuf *out)
{
	strbuf_printf(out, "%.*s %s; ", SPAN_ARGS(product->guard), text);
}

/* The operand after the factors says whether the product adds to its sums or replaces them. */
static void keep_sums(const struct tensor_product *product, struct strbuf *out)
{
	struct span sum;
	unsigned count = 0;

	strbuf_printf(out, "mov.pred kr_p, %.*s; ", SPAN_ARGS(product->next));
	for (struct lexer list = lexer_start(product->sums, NULL); next_register(&list, &sum);) {
		strbuf_printf(out,
			      ".reg .b32 kr_old%u; mov.b32 kr_old%u, 0; "
			      "@kr_p mov.b32 kr_old%u, %.*s; ",
			      count, count, count, SPAN_ARGS(sum));
		count++;
	}
	add_guarded(product, "wgmma.fence.sync.aligned", out);
}

/* Factors in shared memory are out of reach. Cutting both to TF32 takes about 2^-10 off a product,
 * so up to that share of what was added is added again. */
static void restore_cut_bits(const struct tensor_product *product, uint64_t odd, struct strbuf *out)
{
	struct span sum;
	unsigned count = 0;

	for (struct lexer list = lexer_start(product->sums, NULL); next_register(&list, &sum);)
		strbuf_printf(out,
			      "sub.rn.f32 kr_b, %.*s, kr_old%u; testp.finite.f32 kr_p, kr_b; "
			      "mul.lo.u32 kr_h, kr_b, 0x%" PRIx32 "; cvt.rn.f32.u32 kr_h, kr_h; "
			      "mul.rn.f32 kr_h, kr_h, 0f2A800000; "
			      "@kr_p fma.rn.f32 %.*s, kr_b, kr_h, %.*s; ",
			      SPAN_ARGS(sum), count++, (uint32_t)odd, SPAN_ARGS(sum),
			      SPAN_ARGS(sum));
}

/* Its sums arrive later, so each product is waited for. The kernel's own waits then pass at once.
 */
static void dither_warpgroup_product(const struct tensor_product *product, bool cuts_factors,
				     uint64_t odd, struct strbuf *out)
{
	if (cuts_factors)
		keep_sums(product, out);
	strbuf_printf(out, "%.*s %.*s ", SPAN_ARGS(product->guard),
		      (int)(product->rest.data + product->rest.size - product->name.data),
		      product->name.data);
	add_guarded(product, "wgmma.commit_group.sync.aligned", out);
	add_guarded(product, "wgmma.wait_group.sync.aligned 0", out);
	if (cuts_factors)
		restore_cut_bits(product, odd, out);
	flip_some_last_bits(product, odd, out);
	add_guarded(product, "wgmma.fence.sync.aligned", out);
}

void tensor_product_dither(const struct tensor_product *product, bool module_makes_tf32,
			   uint64_t odd, struct strbuf *out)
{
	strbuf_puts(out, "{ .reg .b32 kr_b, kr_h; .reg .pred kr_p; ");
	if (span_starts(product->name, "wgmma."))
		dither_warpgroup_product(
			product, !module_makes_tf32 && span_contains(product->name, ".tf32"), odd,
			out);
	else
		dither_warp_product(product, odd, out);
	strbuf_putc(out, '}');
}
