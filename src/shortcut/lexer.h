/* lexer.h - CUDA C++ as the preprocessor splits it, for sources in which that is beyond doubt. */
#ifndef KREPLAY_SHORTCUT_LEXER_H
#define KREPLAY_SHORTCUT_LEXER_H

#include "base/match.h"
#include "base/span.h"

enum lexeme_kind {
	LEXEME_NONE, /* outside the source */
	LEXEME_WORD,
	LEXEME_NUMBER,
	LEXEME_LITERAL,
	LEXEME_SIGN, /* a bracket, ';', ',' or '#'; or a whole run of operators, such as "+=-" */
	LEXEME_DIRECTIVE,
	LEXEME_DIRECTIVE_END,
};

struct lexeme {
	enum lexeme_kind kind;
	bool in_directive; /* its start and end too */
	struct span text;
};

struct lexemes {
	struct lexeme *items;
	size_t count, capacity;
};

/* Replaces the list's contents. Returns false for what it does not vouch for, such as trigraphs,
 * raw strings and line splices inside a token. A NUL must follow the source. */
bool lex(struct span source, struct lexemes *lexemes);

/* Any index may be asked for, also one that has wrapped below zero. */
const struct lexeme *lexeme_at(const struct lexemes *lexemes, size_t index);
bool lexeme_is(const struct lexemes *lexemes, size_t index, const char *text);
/* The index of the bracket that closes the one at `open`; the count if there is none. */
size_t lexeme_closing(const struct lexemes *lexemes, size_t open);

#endif
