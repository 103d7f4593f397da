#include "ptx/dither.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "ptx/dither_tensor.h"

/* `sources` counts an atomic's address. The exact result is `wide` of the f64 registers. */
static const struct operation {
	const char *name, *wide;
	size_t sources;
	bool is_atomic, is_quotient;
} operations[] = {
	{ "add", "add.rn.f64 kr_t, kr_0, kr_1", 2, false, false },
	{ "sub", "sub.rn.f64 kr_t, kr_0, kr_1", 2, false, false },
	{ "mul", "mul.rn.f64 kr_t, kr_0, kr_1", 2, false, false },
	{ "fma", "fma.rn.f64 kr_t, kr_0, kr_1, kr_2", 3, false, false },
	{ "div", "div.rn.f64 kr_t, kr_0, kr_1", 2, false, true },
	{ "rcp", "rcp.rn.f64 kr_t, kr_0", 1, false, true },
	{ "cvt", "mov.f64 kr_t, kr_0", 1, false, false },
	{ "atom", "add.rn.f64 kr_t, kr_0, kr_1", 2, true, false },
	{ "red", "add.rn.f64 kr_t, kr_0, kr_1", 2, true, false },
};

static const struct format {
	const char *name, *element;
	int bits, fraction_bits, lanes;
} formats[] = {
	{ "f32", "f32", 32, 23, 1 },    { "f16x2", "f16", 16, 10, 2 }, { "tf32", "f32", 32, 10, 1 },
	{ "f64", "f64", 64, 52, 1 },    { "f16", "f16", 16, 10, 1 },   { "bf16", "bf16", 16, 7, 1 },
	{ "bf16x2", "bf16", 16, 7, 2 },
};

/* An instruction with any other modifier is left alone. */
static const char *const harmless[] = { "rn",      "ftz",     "noftz",   "add",  "global",
					"shared",  "cta",     "gpu",     "sys",  "relaxed",
					"acquire", "release", "acq_rel", "full", "rna" };

struct instruction {
	const struct operation *operation;
	const struct format *format, *from; /* of the result, and of the sources */
	bool adds, is_shared;
	size_t source_count;
	struct span guard, result, sources[3];
};

static bool is_conversion(const struct instruction *in)
{
	return in->operation->sources == 1 && !in->operation->is_quotient;
}

static bool read_modifier(struct span word, struct instruction *in)
{
	in->adds |= span_is(word, "add");
	in->is_shared |= span_is(word, "shared");
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (span_is(word, formats[i].name)) {
			in->format = in->format ? in->format : &formats[i];
			in->from = &formats[i];
			return true;
		}
	for (size_t i = 0; i < COUNT_OF(harmless); i++)
		if (span_is(word, harmless[i]))
			return true;
	return false;
}

static bool read_mnemonic(struct span text, struct instruction *in)
{
	const char *end = text.data + text.size;

	for (const char *at = text.data, *dot; at < end; at = dot + (dot < end)) {
		dot = memchr(at, '.', (size_t)(end - at));
		dot = dot ? dot : end;
		struct span word = { at, (size_t)(dot - at) };

		for (size_t i = 0; at == text.data && i < COUNT_OF(operations); i++)
			if (span_is(word, operations[i].name))
				in->operation = &operations[i];
		if (!in->operation || (at > text.data && !read_modifier(word, in)))
			return false;
	}
	if (!in->format)
		return false;
	in->source_count = is_conversion(in) ? (size_t)in->format->lanes : in->operation->sources;
	if (is_conversion(in))
		return in->format->fraction_bits < in->from->fraction_bits;
	if (in->operation->is_quotient)
		return in->format->bits == 32;
	return !in->operation->is_atomic || (in->adds && in->format->bits < 64);
}

/* Leaves the lexer on the semicolon. */
static bool read_operands(struct lexer *lexer, struct instruction *in)
{
	size_t count = 0;

	do {
		lexer_next(lexer);
		struct span operand = { lexer->text, 0 };

		for (; lexer->kind && !lexer_is(lexer, ",") && !lexer_is(lexer, ";");
		     lexer_next(lexer))
			operand.size = (size_t)(lexer->text - operand.data) + lexer->length;
		if (!operand.size || count == in->source_count)
			return false;
		if (in->result.data || *operand.data == '[')
			in->sources[count++] = operand;
		else
			in->result = operand;
	} while (lexer_is(lexer, ","));
	return lexer->kind && count == in->source_count &&
	       (in->result.data || in->operation->is_atomic);
}

/* Sets kr_<index> to one lane of the operand. */
static void widen(const struct format *format, struct span operand, int lane, size_t index,
		  struct strbuf *out)
{
	if (format->bits == 64) {
		strbuf_printf(out, "mov.f64 kr_%zu, %.*s; ", index, SPAN_ARGS(operand));
		return;
	}
	if (format->bits == 32)
		strbuf_printf(out, "mov.f32 kr_f, %.*s; ", SPAN_ARGS(operand));
	else
		strbuf_printf(out, "mov.%s, %.*s; cvt.f32.%s kr_f, kr_s%d; ",
			      format->lanes == 2 ? "b32 {kr_s0, kr_s1}" : "b16 kr_s0",
			      SPAN_ARGS(operand), format->element, lane);
	strbuf_printf(out, "cvt.f64.f32 kr_%zu, kr_f; ", index);
}

/* Sets a lane's register, kr_r<bits>_<lane>, to kr_t. */
static void narrow(const struct format *format, int lane, struct strbuf *out)
{
	if (format->bits == 32)
		strbuf_puts(out, "cvt.rn.f32.f64 kr_r32_0, kr_t; ");
	else
		strbuf_printf(out, "cvt.rn.f32.f64 kr_f, kr_t; cvt.rn.%s.f32 kr_r16_%d, kr_f; ",
			      format->element, lane);
}

/* Adds a random number to the bits of kr_t that the format lacks, and then clears those. */
static void round_at_random(const struct format *format, uint64_t odd, struct strbuf *out)
{
	int lacking = 52 - format->fraction_bits;

	strbuf_printf(out,
		      "mov.b64 kr_b, kr_t; mul.lo.u64 kr_h, kr_b, 0x%" PRIx64 "; "
		      "shr.u64 kr_h, kr_h, %d; add.u64 kr_b, kr_b, kr_h; "
		      "and.b64 kr_b, kr_b, 0x%" PRIx64 "; "
		      "setp.num.f64 kr_p, kr_t, kr_t; @kr_p mov.b64 kr_t, kr_b; ",
		      odd, 64 - lacking, UINT64_MAX << lacking);
}

/* Moves an inexact kr_t by up to two steps of f32, as multiplying by a reciprocal may. */
static void blur_quotient(uint64_t odd, struct strbuf *out)
{
	strbuf_printf(
		out,
		"mov.b64 kr_b, kr_t; and.b64 kr_h, kr_b, 0x1fffffff; mul.lo.u64 kr_h, kr_h, 0x%" PRIx64
		"; "
		"shr.s64 kr_h, kr_h, 33; add.u64 kr_b, kr_b, kr_h; "
		"setp.num.f64 kr_p, kr_t, kr_t; @kr_p mov.b64 kr_t, kr_b; ",
		odd);
}

/* No type is wider, so a coin chooses between the two neighbours. */
static void compute_f64(const struct instruction *in, uint64_t odd, struct strbuf *out)
{
	const char *name = in->operation->name,
		   *third = in->operation->sources == 3 ? ", kr_2" : "";

	strbuf_printf(out,
		      "%s.rm.f64 kr_t, kr_0, kr_1%s; mov.b64 kr_b, kr_t; "
		      "mul.lo.u64 kr_h, kr_b, 0x%" PRIx64 "; setp.le.s64 kr_p, kr_h, 0; "
		      "@kr_p %s.rp.f64 kr_t, kr_0, kr_1%s; mov.b64 kr_r64_0, kr_t; ",
		      name, third, odd, name, third);
}

static void compute_lane(const struct instruction *in, int lane, uint64_t odd, struct strbuf *out)
{
	const struct format *format = in->format;

	if (is_conversion(in)) /* the first source of a pair goes to the upper lane */
		widen(in->from, in->sources[format->lanes - 1 - lane], 0, 0, out);
	for (size_t i = 0; !is_conversion(in) && i < in->source_count; i++)
		widen(in->from,
		      in->operation->is_atomic && !i
			      ? span_of(format->bits * format->lanes == 32 ? "kr_old32"
									   : "kr_old16")
			      : in->sources[i],
		      lane, i, out);
	if (format->bits == 64) {
		compute_f64(in, odd, out);
		return;
	}
	strbuf_printf(out, "%s; ", in->operation->wide);
	if (in->operation->is_atomic) {
		narrow(format, lane, out);
		widen(&(struct format){ .element = format->element, .bits = format->bits },
		      span_of(format->bits == 32 ? "kr_r32_0"
			      : lane             ? "kr_r16_1"
						 : "kr_r16_0"),
		      0, 2, out);
	}
	if (in->operation->is_quotient)
		blur_quotient(odd, out);
	round_at_random(format, odd, out);
	if (in->operation->is_atomic)
		strbuf_puts(out, "sub.rn.f64 kr_t, kr_t, kr_2; setp.nan.f64 kr_p, kr_t, kr_t; "
				 "@kr_p mov.b64 kr_t, 0; ");
	narrow(format, lane, out);
}

static void add_atomic(const struct instruction *in, const char *result, struct span value,
		       struct strbuf *out)
{
	strbuf_printf(out, "%.*s atom%s.add%s.%s %s%d, %.*s, %.*s; ", SPAN_ARGS(in->guard),
		      in->is_shared ? ".shared" : "", in->format->bits == 16 ? ".noftz" : "",
		      in->format->name, result, in->format->bits * in->format->lanes,
		      SPAN_ARGS(in->sources[0]), SPAN_ARGS(value));
}

/* An atomic rounds to nearest, so a second one adds what rounding at random would have changed. */
static void rewrite(const struct instruction *in, uint64_t odd, struct strbuf *out)
{
	int bits = in->format->bits * in->format->lanes;
	const char *computed = bits == 64 ? "kr_r64_0" : bits == 32 ? "kr_r32_0" : "kr_r16_0";

	strbuf_puts(out,
		    "{ .reg .f64 kr_0, kr_1, kr_2, kr_t; .reg .b64 kr_b, kr_h, kr_r64_0; "
		    ".reg .f32 kr_f; .reg .b32 kr_r32_0, kr_old32, kr_unused32; .reg .pred kr_p; "
		    ".reg .b16 kr_s0, kr_s1, kr_r16_0, kr_r16_1, kr_old16, kr_unused16; ");
	if (in->operation->is_atomic)
		add_atomic(in, "kr_old", in->sources[1], out);
	for (int lane = 0; lane < in->format->lanes; lane++)
		compute_lane(in, lane, odd, out);
	if (in->format->lanes == 2)
		strbuf_puts(out, "mov.b32 kr_r32_0, {kr_r16_0, kr_r16_1}; ");
	if (in->operation->is_atomic) {
		add_atomic(in, "kr_unused", span_of(computed), out);
		computed = bits == 32 ? "kr_old32" : "kr_old16";
	}
	if (in->result.data && !span_is(in->result, "_"))
		strbuf_printf(out, "%.*s mov.b%d %.*s, %s; ", SPAN_ARGS(in->guard), bits,
			      SPAN_ARGS(in->result), computed);
	strbuf_putc(out, '}');
}

/* An approximation is wrong in its last bit at best. Zeros, infinities and powers of two stay. */
static void flip_last_bit(const struct instruction *in, uint64_t odd, struct strbuf *out)
{
	strbuf_printf(
		out,
		" { .reg .b32 kr_b, kr_h; mov.b32 kr_b, %.*s; "
		"shl.b32 kr_h, kr_b, 9; mul.lo.u32 kr_h, kr_h, 0x%" PRIx32 "; "
		"shr.u32 kr_h, kr_h, 31; xor.b32 kr_b, kr_b, kr_h; %.*s mov.b32 %.*s, kr_b; }",
		SPAN_ARGS(in->result), (uint32_t)odd, SPAN_ARGS(in->guard), SPAN_ARGS(in->result));
}

/* Leaves the lexer on the semicolon. */
static bool read_approximation(struct lexer *lexer, struct instruction *in)
{
	struct span name = lexer_token(lexer);

	if (!span_contains(name, ".approx.") || !span_contains(name, ".f32"))
		return false;
	lexer_next(lexer);
	in->result = lexer_token(lexer);
	while (lexer->kind && !lexer_is(lexer, ";"))
		lexer_next(lexer);
	return lexer->kind;
}

void ptx_dither(struct span ptx, uint64_t seed, struct strbuf *out)
{
	const char *copied = ptx.data;
	uint64_t odd = hash_mix(seed, seed) | 1;
	bool makes_tf32 = tensor_module_makes_tf32(ptx);

	for (struct lexer lexer = lexer_start(ptx, NULL); lexer.kind; lexer_next(&lexer)) {
		struct instruction in = { .guard = { lexer.text, 0 } };
		struct tensor_product product;

		if (lexer_accept(&lexer, "@")) {
			lexer_accept(&lexer, "!");
			lexer_next(&lexer);
			in.guard.size = (size_t)(lexer.text - in.guard.data);
		}
		if (tensor_product_read(&lexer, in.guard, &product)) {
			strbuf_add(out, copied, (size_t)(in.guard.data - copied));
			tensor_product_dither(&product, makes_tf32, odd, out);
			copied = lexer.text + lexer.length;
		}
		if (lexer.kind == TOKEN_WORD && read_approximation(&lexer, &in)) {
			strbuf_add(out, copied, (size_t)(lexer.text + lexer.length - copied));
			flip_last_bit(&in, odd, out);
			copied = lexer.text + lexer.length;
		}
		if (lexer.kind != TOKEN_WORD || !read_mnemonic(lexer_token(&lexer), &in) ||
		    !read_operands(&lexer, &in))
			continue;
		strbuf_add(out, copied, (size_t)(in.guard.data - copied));
		rewrite(&in, odd, out);
		copied = lexer.text + lexer.length;
	}
	strbuf_add(out, copied, (size_t)(ptx.data + ptx.size - copied));
}
