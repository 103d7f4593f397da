#include "ptx/lexer.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static bool ends_line(const char *at)
{
	return at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
}

static const char *skip_blanks(struct lexer *lexer, const char *at)
{
	for (;;) {
		if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
			lexer->line += ends_line(at++);
		} else if (at[0] == '/' && at[1] == '/') {
			at += strcspn(at, "\r\n");
		} else if (at[0] == '/' && at[1] == '*') {
			const char *end = strstr(at + 2, "*/");
			if (!end)
				lexer_fail(lexer, "a comment is never closed");
			while (at < end + 2)
				lexer->line += ends_line(at++);
		} else {
			return at;
		}
	}
}

static const char *word_end(const char *at, bool with_dots)
{
	for (at++;; at++) {
		if (at[0] == ':' && at[1] == ':')
			at++;
		else if (!is_letter(*at) && !is_digit(*at) && !(with_dots && *at == '.'))
			return at;
	}
}

/* The host program's locale may write a decimal comma. */
static const char *scan_decimal_float(struct lexer *lexer, const char *at)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	if (!plain)
		lexer_fail(lexer, "out of memory");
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
			lexer_fail(lexer, "a float's bits need %d hexadecimal digits",
				   prefix == 'f' ? 8 : 16);
		lexer->value = strtoull(at + 2, &end, 16);
		return end;
	}
	lexer->kind = TOKEN_INTEGER;
	lexer->value = prefix == 'b' && is_digit(at[2]) ? strtoull(at + 2, &end, 2)
							: strtoull(at, &end, 0);
	if (errno)
		lexer_fail(lexer, "a number does not fit in 64 bits");
	return end + (*end == 'U');
}

static const char *string_end(const struct lexer *lexer, const char *at)
{
	for (at++; *at != '"'; at++) {
		at += at[0] == '\\' && at[1];
		if (!*at || *at == '\n')
			lexer_fail(lexer, "a string is never closed");
	}
	return at + 1;
}

void lexer_next(struct lexer *lexer)
{
	const char *at = skip_blanks(lexer, lexer->text + lexer->length);
	const char *end;
	if (is_letter(*at) || (*at == '%' && (is_letter(at[1]) || is_digit(at[1])))) {
		lexer->kind = TOKEN_WORD;
		end = word_end(at, true);
	} else if (*at == '.' && !is_digit(at[1])) {
		lexer->kind = TOKEN_DIRECTIVE;
		end = word_end(at, false);
	} else if (is_digit(*at) || *at == '.') {
		end = scan_number(lexer, at);
	} else if (*at == '"') {
		lexer->kind = TOKEN_STRING;
		end = string_end(lexer, at);
	} else {
		lexer->kind = *at ? TOKEN_MARK : TOKEN_END;
		end = at + (*at != 0);
	}
	lexer->text = at;
	lexer->length = (size_t)(end - at);
}

void lexer_init(struct lexer *lexer, const char *text, struct escape *escape)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	if (strncmp(text, byte_order_mark, 3) == 0)
		text += 3;
	*lexer = (struct lexer){ .text = text, .line = 1, .escape = escape };
	lexer_next(lexer);
}

bool lexer_is(const struct lexer *lexer, const char *text)
{
	return *lexer->text == *text && strncmp(text, lexer->text, lexer->length) == 0 &&
	       !text[lexer->length];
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

void lexer_skip_line(struct lexer *lexer)
{
	for (uint32_t line = lexer->line; lexer->kind != TOKEN_END && lexer->line == line;)
		lexer_next(lexer);
}
