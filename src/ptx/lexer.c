#include "ptx/lexer.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"

enum { LONGEST_NUMBER = 127 };

void lexer_fail(const struct lexer *lexer, const char *format, ...)
{
	char cause[512];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	problem_set(&lexer->escape->problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_INVALID_PTX,
		    "PTX line %u: %s", lexer->line, cause);
	longjmp(lexer->escape->jump, 1);
}

void lexer_unexpected(const struct lexer *lexer, const char *wanted)
{
	if (lexer->kind == TOKEN_END)
		lexer_fail(lexer, "expected %s, but the text ends", wanted);
	if ((unsigned char)*lexer->text >= 0x7f || *lexer->text < ' ')
		lexer_fail(lexer, "expected %s, found byte 0x%02x", wanted,
			   (unsigned char)*lexer->text);
	lexer_fail(lexer, "expected %s, found `%.*s`", wanted,
		   lexer->length > 80 ? 80 : (int)lexer->length, lexer->text);
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
	return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$';
}

static char peek(const struct lexer *lexer, const char *at)
{
	return (char)(at < lexer->end ? *at : 0);
}

static void reject(const struct lexer *lexer, const char *cause)
{
	if (lexer->escape)
		lexer_fail(lexer, "%s", cause);
}

static bool ends_line(const struct lexer *lexer, const char *at)
{
	return *at == '\n' || (*at == '\r' && peek(lexer, at + 1) != '\n');
}

static const char *skip_blanks(struct lexer *lexer, const char *at)
{
	while (at < lexer->end) {
		if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
			lexer->line += ends_line(lexer, at++);
		} else if (*at == '/' && peek(lexer, at + 1) == '/') {
			while (at < lexer->end && *at != '\n' && *at != '\r')
				at++;
		} else if (*at == '/' && peek(lexer, at + 1) == '*') {
			const char *end = memmem(at + 2, (size_t)(lexer->end - at - 2), "*/", 2);
			if (!end)
				reject(lexer, "a comment is never closed");
			while (at < (end ? end + 2 : lexer->end))
				lexer->line += ends_line(lexer, at++);
		} else if (*at == '.' && peek(lexer, at + 1) == 's' &&
			   span_starts((struct span){ at, (size_t)(lexer->end - at) },
				       ".source_begin")) {
			/* cuTile quotes its own language. */
			const char *end = memmem(at, (size_t)(lexer->end - at), ".source_end", 11);
			while (at < (end ? end : lexer->end))
				lexer->line += ends_line(lexer, at++);
		} else {
			break;
		}
	}
	return at;
}

static const char *word_end(const struct lexer *lexer, const char *at, bool with_dots)
{
	for (at++; at < lexer->end; at++) {
		if (*at == ':' && peek(lexer, at + 1) == ':')
			at++;
		else if (!is_letter(*at) && !is_digit(*at) && !(with_dots && *at == '.'))
			break;
	}
	return at;
}

/* The host program's locale may write a decimal comma. */
static const char *scan_decimal_float(struct lexer *lexer, const char *at)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	if (!plain) {
		reject(lexer, "out of memory");
		return at + 1;
	}
	char *end;
	double value = strtod_l(at, &end, plain);
	freelocale(plain);
	memcpy(&lexer->value, &value, sizeof(value));
	lexer->kind = TOKEN_FLOAT64;
	return end;
}

static const char *scan_number(struct lexer *lexer, const char *at)
{
	char prefix = (char)(at[0] == '0' ? at[1] | 0x20 : 0);
	char after_digits = at[strspn(at, "0123456789")];
	char *end;
	if (after_digits == '.' || (after_digits | 0x20) == 'e')
		return scan_decimal_float(lexer, at);
	errno = 0;
	if (prefix == 'f' || prefix == 'd') {
		lexer->kind = prefix == 'f' ? TOKEN_FLOAT32 : TOKEN_FLOAT64;
		if (strspn(at + 2, "0123456789abcdefABCDEF") != (prefix == 'f' ? 8 : 16))
			reject(lexer, prefix == 'f' ? "a float's bits need 8 hexadecimal digits"
						    : "a float's bits need 16 hexadecimal digits");
		lexer->value = strtoull(at + 2, &end, 16);
		return end;
	}
	lexer->kind = TOKEN_INTEGER;
	lexer->value = prefix == 'b' && is_digit(at[2]) ? strtoull(at + 2, &end, 2)
							: strtoull(at, &end, 0);
	if (errno)
		reject(lexer, "a number does not fit in 64 bits");
	return end + (*end == 'U');
}

static const char *string_end(const struct lexer *lexer, const char *at)
{
	for (at++; peek(lexer, at) && *at != '\n'; at++) {
		if (*at == '"')
			return at + 1;
		at += *at == '\\' && peek(lexer, at + 1);
	}
	reject(lexer, "a string is never closed");
	return at;
}

void lexer_next(struct lexer *lexer)
{
	const char *at = skip_blanks(lexer, lexer->text + lexer->length);
	char first = peek(lexer, at), second = first ? peek(lexer, at + 1) : first;
	const char *end;
	if (is_letter(first) || (first == '%' && (is_letter(second) || is_digit(second)))) {
		lexer->kind = TOKEN_WORD;
		end = word_end(lexer, at, true);
	} else if (first == '.' && !is_digit(second)) {
		lexer->kind = TOKEN_DIRECTIVE;
		end = word_end(lexer, at, false);
	} else if (is_digit(first) || first == '.') {
		char copy[LONGEST_NUMBER + 1] = ""; /* the C library reads up to a NUL */
		memcpy(copy, at, MIN_OF((size_t)(lexer->end - at), LONGEST_NUMBER));
		end = at + (scan_number(lexer, copy) - copy);
	} else if (first == '"') {
		lexer->kind = TOKEN_STRING;
		end = string_end(lexer, at);
	} else {
		lexer->kind = at < lexer->end ? TOKEN_MARK : TOKEN_END;
		end = at + (at < lexer->end);
	}
	lexer->text = at;
	lexer->length = (size_t)(end - at);
}

struct lexer lexer_start(struct span text, struct escape *escape)
{
	text = text.data ? span_from(text, span_starts(text, "\xef\xbb\xbf") ? 3 : 0) : span_of("");
	struct lexer lexer = {
		.text = text.data, .end = text.data + text.size, .line = 1, .escape = escape
	};
	lexer_next(&lexer);
	return lexer;
}

bool lexer_is(const struct lexer *lexer, const char *text)
{
	return lexer->length && *lexer->text == *text && span_is(lexer_token(lexer), text);
}

bool lexer_accept(struct lexer *lexer, const char *text)
{
	if (!lexer_is(lexer, text))
		return false;
	lexer_next(lexer);
	return true;
}

void lexer_expect(struct lexer *lexer, const char *text)
{
	if (lexer_accept(lexer, text))
		return;
	char quoted[32];
	snprintf(quoted, sizeof(quoted), "`%s`", text);
	lexer_unexpected(lexer, quoted);
}

uint64_t lexer_integer(struct lexer *lexer, uint64_t largest)
{
	uint64_t value = lexer->value;
	if (lexer->kind != TOKEN_INTEGER)
		lexer_unexpected(lexer, "an integer");
	if (value > largest)
		lexer_fail(lexer, "%llu is more than the limit of %llu", (unsigned long long)value,
			   (unsigned long long)largest);
	lexer_next(lexer);
	return value;
}

void lexer_skip_past(struct lexer *lexer, const char *text)
{
	while (lexer->kind != TOKEN_END && !lexer_is(lexer, text))
		lexer_next(lexer);
	if (lexer->kind != TOKEN_END || lexer->escape)
		lexer_expect(lexer, text);
}

static void skip_nested_braces(struct lexer *lexer)
{
	int depth = 0;
	do {
		depth += lexer_is(lexer, "{") - lexer_is(lexer, "}");
		lexer_next(lexer);
	} while (depth > 0 && lexer->kind != TOKEN_END);
}

bool lexer_skip_debug(struct lexer *lexer)
{
	while (lexer->kind == TOKEN_DIRECTIVE) {
		struct lexer ahead = *lexer;
		if (lexer_is(lexer, ".loc") || lexer_is(lexer, ".file"))
			while (lexer->kind != TOKEN_END && lexer->line == ahead.line)
				lexer_next(lexer);
		else if (lexer_accept(&ahead, ".section") &&
			 span_starts(lexer_token(&ahead), ".debug"))
			lexer_skip_past(lexer, "}");
		else if (lexer_accept(lexer, ".nv_intermediate_source_section"))
			skip_nested_braces(lexer);
		else
			break;
	}
	return lexer->kind != TOKEN_END;
}
