#include "ptx/reverse.h"

#include "base/alloc.h"
#include "ptx/lexer.h"

/* Each sets kr_i from the special register. A lane keeps its place in its warp. */
static const struct index {
	const char *name, *reversed;
} indexes[] = {
	{ "%ctaid.x", "mov.u32 kr_n, %nctaid.x; not.b32 kr_i, kr_i; add.u32 kr_i, kr_i, kr_n;" },
	{ "%tid.x", "mov.u32 kr_n, %ntid.x; and.b32 kr_j, kr_n, 31; setp.eq.u32 kr_p, kr_j, 0; "
		    "xor.b32 kr_j, kr_i, 0xffffffe0; @kr_p add.u32 kr_i, kr_j, kr_n;" },
};

static const struct index *index_at(const struct lexer *lexer)
{
	for (size_t i = 0; i < COUNT_OF(indexes); i++)
		if (lexer_is(lexer, indexes[i].name))
			return &indexes[i];
	return NULL;
}

/* Returns false if an index is read by anything but a plain move. */
static bool rewrite(struct span ptx, struct strbuf *out)
{
	const char *copied = ptx.data;
	bool is_guarded = false;

	for (struct lexer lexer = lexer_start(ptx, NULL); lexer.kind; lexer_next(&lexer)) {
		is_guarded = lexer_is(&lexer, "@") || (is_guarded && !lexer_is(&lexer, ";"));
		if (index_at(&lexer))
			return false;
		if (is_guarded || !lexer_accept(&lexer, "mov.u32"))
			continue;
		struct span result = lexer_token(&lexer);

		lexer_next(&lexer);
		const struct index *index = lexer_accept(&lexer, ",") ? index_at(&lexer) : NULL;

		if (!index)
			continue;
		lexer_next(&lexer);
		strbuf_add(out, copied, (size_t)(lexer.text + lexer.length - copied));
		copied = lexer.text + lexer.length;
		strbuf_printf(
			out,
			" { .reg .b32 kr_i, kr_j, kr_n; .reg .pred kr_p; mov.u32 kr_i, %s; %s mov.u32 %.*s, kr_i; }",
			index->name, index->reversed, (int)result.size, result.data);
	}
	strbuf_add(out, copied, (size_t)(ptx.data + ptx.size - copied));
	return true;
}

void ptx_reverse(struct span ptx, struct strbuf *out)
{
	struct strbuf rewritten = STRBUF_INIT;

	if (!span_contains(ptx, "cluster") && !span_contains(ptx, "wgmma") &&
	    rewrite(ptx, &rewritten))
		ptx = (struct span){ rewritten.data, rewritten.size };
	strbuf_add(out, ptx.data, ptx.size);
	strbuf_release(&rewritten);
}
