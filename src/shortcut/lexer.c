#include "shortcut/lexer.h"

#include <ctype.h>

#include "base/alloc.h"

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static bool is_word_char(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool starts_number(const char *at)
{
	return isdigit((unsigned char)at[*at == '.']);
}

static bool starts_comment(const char *at)
{
	return at[0] == '/' && is_one_of(at[1], "/*");
}

/* Each function named *_end returns NULL where the source is in doubt. */

/* A splice could carry a comment on to the next line, or close it early. */
static const char *comment_end(const char *at)
{
	const char *end = at[1] == '/' ? strchrnul(at, '\n') : strstr(at + 2, "*/");

	if (!end || memchr(at, '\\', (size_t)(end - at)))
		return NULL;
	return at[1] == '/' ? end : end + 2;
}

static const char *literal_end(const char *at)
{
	char quote = *at++;

	for (; *at != quote; at++) {
		at += *at == '\\';
		if (!*at || is_one_of(*at, "\r\n"))
			return NULL;
	}
	return is_word_char(at[1]) ? NULL : at + 1;
}

static const char *word_end(const char *at, bool number)
{
	while (is_word_char(*at) ||
	       (number && (*at == '.' || (is_one_of(*at, "+-") && is_one_of(at[-1], "eEpP")))))
		at++;
	return is_one_of(*at, "\"'") ? NULL : at;
}

static const char *sign_end(const char *at)
{
	static const char *const digraphs[] = { "<%", "%>", "<:", ":>", "%:" };
	const char *start = at;

	if (is_one_of(*at, "()[]{};,#"))
		return at + 1;
	while (is_one_of(*at, "+-*/%&|^~!<>=?:.") && !starts_comment(at) && !starts_number(at))
		at++;
	for (size_t i = 0; at - start > 1 && i < COUNT_OF(digraphs); i++)
		if (span_contains((struct span){ start, (size_t)(at - start) }, digraphs[i]))
			return NULL;
	return at > start ? at : NULL;
}

static const char *lexeme_end(const char *at, enum lexeme_kind *kind)
{
	*kind = starts_number(at)       ? LEXEME_NUMBER
		: is_word_char(*at)     ? LEXEME_WORD
		: is_one_of(*at, "\"'") ? LEXEME_LITERAL
					: LEXEME_SIGN;
	if (*kind == LEXEME_LITERAL)
		return literal_end(at);
	return *kind == LEXEME_SIGN ? sign_end(at) : word_end(at, *kind == LEXEME_NUMBER);
}

/* Only after a blank, where joining the lines cannot join two tokens. */
static const char *splice_end(const char *at)
{
	const char *newline = at + 1 + (at[1] == '\r');

	return is_one_of(at[-1], " \t") && *newline == '\n' ? newline + 1 : NULL;
}

static bool has_doubtful_bytes(struct span source)
{
	for (const char *at = source.data; (at = strchr(at, '\r')); at++)
		if (at[1] != '\n')
			return true;
	return strlen(source.data) != source.size || span_contains(source, "??");
}

bool lex(struct span source, struct lexemes *lexemes)
{
	bool in_directive = false, line_is_blank = true;
	const char *at = has_doubtful_bytes(source) ? NULL : source.data;

	lexemes->count = 0;
	while (at && (*at || in_directive)) {
		const char *start = at;
		enum lexeme_kind kind = LEXEME_NONE;

		if (!*at || *at == '\n') {
			kind = in_directive ? LEXEME_DIRECTIVE_END : LEXEME_NONE;
			line_is_blank = true;
			at += kind == LEXEME_NONE;
		} else if (is_one_of(*at, " \t\r")) {
			at++;
		} else if (starts_comment(at)) {
			at = comment_end(at);
		} else if (*at == '\\') {
			at = in_directive ? splice_end(at) : NULL;
		} else {
			at = lexeme_end(at, &kind);
			kind = *start == '#' && line_is_blank ? LEXEME_DIRECTIVE : kind;
			line_is_blank = false;
		}
		in_directive |= kind == LEXEME_DIRECTIVE;
		if (at && kind != LEXEME_NONE)
			VEC_PUSH(*lexemes, (struct lexeme){ kind,
							    in_directive,
							    { start, (size_t)(at - start) } });
		in_directive &= kind != LEXEME_DIRECTIVE_END;
	}
	return at;
}

const struct lexeme *lexeme_at(const struct lexemes *lexemes, size_t index)
{
	static const struct lexeme none = { LEXEME_NONE, false, { "", 0 } };

	return index < lexemes->count ? &lexemes->items[index] : &none;
}

bool lexeme_is(const struct lexemes *lexemes, size_t index, const char *text)
{
	struct span found = lexeme_at(lexemes, index)->text;

	return found.size && found.data[0] == text[0] && span_is(found, text);
}

size_t lexeme_closing(const struct lexemes *lexemes, size_t open)
{
	bool round = lexeme_is(lexemes, open, "(");
	size_t depth = 0;

	if (!round && !lexeme_is(lexemes, open, "{"))
		return lexemes->count;
	for (size_t i = open; i < lexemes->count; i++) {
		depth += lexeme_is(lexemes, i, round ? "(" : "{");
		if (lexeme_is(lexemes, i, round ? ")" : "}") && !--depth)
			return i;
	}
	return lexemes->count;
}
