/* lexer.h - PTX text as tokens. Errors leave through `escape`. */
#ifndef KREPLAY_PTX_LEXER_H
#define KREPLAY_PTX_LEXER_H

#include "ptx/problem.h"

#include <stdbool.h>

enum token_kind {
	TOKEN_END,
	TOKEN_WORD,      /* a name or mnemonic, with any dots inside it */
	TOKEN_DIRECTIVE, /* from a dot to the next */
	TOKEN_INTEGER,
	TOKEN_FLOAT32,
	TOKEN_FLOAT64,
	TOKEN_STRING,
	TOKEN_MARK, /* any other single character */
};

/* Copy it to remember a position. */
struct lexer {
	enum token_kind kind;
	const char *text; /* the current token */
	size_t length;
	uint64_t value; /* a number's bits */
	uint32_t line;
	struct escape *escape;
};

void lexer_init(struct lexer *lexer, const char *text, struct escape *escape);
void lexer_next(struct lexer *lexer);
bool lexer_is(const struct lexer *lexer, const char *text);
/* Steps over the token if it is `text`. */
bool lexer_accept(struct lexer *lexer, const char *text);
void lexer_expect(struct lexer *lexer, const char *text);
uint64_t lexer_integer(struct lexer *lexer, uint64_t largest);
void lexer_skip_line(struct lexer *lexer);
_Noreturn void lexer_fail(const struct lexer *lexer, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void lexer_unexpected(const struct lexer *lexer, const char *wanted);

#endif
