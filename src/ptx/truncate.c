#include "ptx/truncate.h"

#include "ptx/lexer.h"

static bool rounds_to_16_bits(const struct lexer *lexer)
{
	struct span name = lexer_token(lexer);

	return lexer->kind == TOKEN_WORD && span_starts(name, "cvt.rn.") &&
	       (span_contains(name, "f16.f32") || span_contains(name, "f16x2.f32"));
}

size_t ptx_count_roundings(struct span ptx)
{
	size_t count = 0;

	for (struct lexer lexer = lexer_start(ptx, NULL); lexer.kind; lexer_next(&lexer))
		count += rounds_to_16_bits(&lexer);
	return count;
}

void ptx_truncate(struct span ptx, struct strbuf *out)
{
	size_t start = out->size;

	strbuf_add(out, ptx.data, ptx.size);
	for (struct lexer lexer = lexer_start(ptx, NULL); lexer.kind; lexer_next(&lexer))
		if (rounds_to_16_bits(&lexer))
			out->data[start + (size_t)(lexer.text - ptx.data) + strlen("cvt.r")] = 'z';
}
