/* Two CUDA sources with a form feed between them, through all that the shortcuts read. The second
 * also stands for the PTX of a batch. */
#include "../target.h"
#include "base/strbuf.h"
#include "base/tokens.h"
#include "shortcut/batch.h"
#include "shortcut/batch_ptx.h"
#include "shortcut/plain.h"

/* The capture's looser tokenizer must take the same bytes for code, and the rest for comments. */
static void check_lexemes(struct span source, const struct lexemes *lexemes)
{
	struct strbuf ours = STRBUF_INIT, theirs = STRBUF_INIT;

	VEC_EACH (lexeme, *lexemes)
		strbuf_add(&ours, lexeme->text.data, lexeme->text.size);
	for (struct span token; (token = token_take(&source)).size;)
		if (!span_is(token, "\\"))
			strbuf_add(&theirs, token.data, token.size);
	EXPECT(span_equal(strbuf_span(&ours), strbuf_span(&theirs)));
	strbuf_release(&ours);
	strbuf_release(&theirs);
}

static bool read_side(const struct kernel *kernel, struct outline *outline, struct arena *arena)
{
	struct wrappers wrappers = { 0 };
	struct entry signature = { 0 };

	if (lex(kernel->source, &outline->lexemes))
		check_lexemes(kernel->source, &outline->lexemes);
	if (!outline_read(kernel, outline))
		return false;
	EXPECT(span_is(outline->layout.name, kernel->name));
	if (plain_kernel(kernel, outline, arena, &wrappers, &signature))
		batch_write_witness(&(struct member){ .kernel = kernel, .layout = outline->layout },
				    &wrappers, arena);
	return true;
}

/* A renaming can be undone. */
static void check_proof(const struct kernel *head, const struct outline sides[SIDES],
			struct arena *arena)
{
	struct member member = { .kernel = head, .layout = sides[HEAD].layout };
	const struct outline swapped[SIDES] = { sides[HEAD], sides[BASE] };

	EXPECT(rename_is_all(sides, &member.premises) == rename_is_all(swapped, &member.premises));
	EXPECT(batch_write(&member, 1, arena)->source.size > member.layout.kernel.size);
	VEC_RELEASE(member.premises);
}

bool fuzz_one(struct span input)
{
	size_t first = strcspn(input.data, "\f");
	const struct span texts[SIDES] = { { input.data, first },
					   span_from(input, MIN_OF(first + 1, input.size)) };
	struct kernel kernels[SIDES];
	struct outline sides[SIDES] = { 0 };
	struct member_ptx products[2] = { 0 };
	struct arena arena = { 0 };
	bool outlined = true;

	for (int side = 0; side < SIDES; side++) {
		kernels[side] = (struct kernel){ .name = "k", .source.size = texts[side].size };
		kernels[side].source.data = arena_copy(&arena, texts[side].data, texts[side].size);
		outlined &= read_side(&kernels[side], &sides[side], &arena);
	}
	if (outlined)
		check_proof(&kernels[HEAD], sides, &arena);
	batch_ptx_read(kernels[HEAD].source, &arena, products, COUNT_OF(products));
	for (int side = 0; side < SIDES; side++)
		VEC_RELEASE(sides[side].lexemes);
	arena_release(&arena);
	return outlined || products[0].self_contained;
}
