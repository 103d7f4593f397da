/* lexer.h - PTX text as tokens. It allocates nothing, and stays inside the text.
 *
 * Errors leave through `escape`. If that is NULL, any text is split into tokens, and only the
 * functions that expect nothing may be used.
 */
#ifndef KREPLAY_PTX_LEXER_H
#define KREPLAY_PTX_LEXER_H

#include "base/span.h"
#include "ptx/problem.h"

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
	const char *end; /* of the whole text */
	uint64_t value;  /* a number's bits */
	uint32_t line;
	struct escape *escape;
};

static inline struct span lexer_token(const struct lexer *lexer)
{
	return (struct span){ lexer->text, lexer->length };
}

/* From the current token on. */
static inline struct span lexer_rest(const struct lexer *lexer)
{
	return (struct span){ lexer->text, (size_t)(lexer->end - lexer->text) };
}

struct lexer lexer_start(struct span text, struct escape *escape);
void lexer_next(struct lexer *lexer);
bool lexer_is(const struct lexer *lexer, const char *text);
/* Steps over the token if it is `text`. */
bool lexer_accept(struct lexer *lexer, const char *text);
void lexer_expect(struct lexer *lexer, const char *text);
uint64_t lexer_integer(struct lexer *lexer, uint64_t largest);
/* Steps over the next `text`, and all before it. */
void lexer_skip_past(struct lexer *lexer, const char *text);
/* Steps over any .loc and .file lines and debug sections. Returns whether a token is left. */
bool lexer_skip_debug(struct lexer *lexer);
_Noreturn void lexer_fail(const struct lexer *lexer, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void lexer_unexpected(const struct lexer *lexer, const char *wanted);

#endif
