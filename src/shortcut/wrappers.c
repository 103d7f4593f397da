#include "shortcut/wrappers.h"

#include <ctype.h>

/* A label or a declaration would clash with its own copy, once inlined twice. */
static bool is_one_instruction(const struct lexemes *lexemes, size_t at)
{
	size_t ends = 0;

	at += lexeme_is(lexemes, at + 1, "volatile") ? 3 : 2;
	if (!lexeme_is(lexemes, at - 1, "(") || lexeme_at(lexemes, at)->kind != LEXEME_LITERAL ||
	    !isalpha((unsigned char)lexemes->items[at].text.data[1]))
		return false;
	for (; lexeme_at(lexemes, at)->kind == LEXEME_LITERAL; at++) {
		struct span text = lexemes->items[at].text;

		if (span_contains(text, ":") || span_contains(text, "\\"))
			return false;
		for (size_t i = 0; i < text.size; i++)
			ends += text.data[i] == ';';
	}
	return ends == 1 && (lexeme_is(lexemes, at, ")") || lexemes->items[at].text.data[0] == ':');
}

/* For a '{' at file scope, the name in "words name(...) {". Absent for a template or anything else.
 */
static struct span function_name(const struct lexemes *lexemes, size_t start, size_t brace)
{
	size_t at = start;

	while (lexeme_at(lexemes, at)->kind == LEXEME_WORD)
		at++;
	return at > start && lexeme_closing(lexemes, at) + 1 == brace ? lexemes->items[at - 1].text
								      : span_of(NULL);
}

bool wrappers_have(const struct wrappers *wrappers, struct span name)
{
	VEC_EACH (wrapper, *wrappers)
		if (span_equal(*wrapper, name))
			return true;
	return false;
}

bool wrappers_find(const struct outline *outline, struct arena *arena, struct wrappers *wrappers)
{
	const struct lexemes *lexemes = &outline->lexemes;
	struct span function = { 0 };
	size_t start = 0, depth = 0;

	for (size_t i = 0; i < lexemes->count; i++) {
		bool in_directive = lexemes->items[i].in_directive;

		if (lexeme_is(lexemes, i, "{") && !depth++)
			function = in_directive || i > outline->start
					   ? span_of(NULL)
					   : function_name(lexemes, start, i);
		depth -= lexeme_is(lexemes, i, "}");
		if (!depth &&
		    (in_directive || lexeme_is(lexemes, i, ";") || lexeme_is(lexemes, i, "}")))
			start = i + 1;
		if (!lexeme_is(lexemes, i, "asm"))
			continue;
		if (!depth || in_directive || !function.size || !is_one_instruction(lexemes, i))
			return false;
		if (!wrappers_have(wrappers, function))
			ARENA_PUSH(arena, *wrappers, function);
	}
	return true;
}
