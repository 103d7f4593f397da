#include "benchmark/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/match.h"
#include "base/strbuf.h"
#include "base/text.h"

static const char minus_sign[] = "\u2212";

static size_t digits_at(struct span text, size_t at)
{
	size_t end = at;

	while (end < text.size && isdigit((unsigned char)text.data[end]))
		end++;
	return end - at;
}

static size_t sign_size(struct span text)
{
	if (span_starts(text, minus_sign))
		return strlen(minus_sign);
	return span_starts(text, "-") || span_starts(text, "+");
}

/* The size of a mark at `at` that has digits after it, or 0. */
static size_t mark_size(struct span text, size_t at, bool spaced)
{
	static const char *const grouping[] = { " ",      "'",      "_",     "\u2019",
						"\u00a0", "\u202f", "\u2009" };
	struct span rest = span_from(text, at);

	if (!rest.size || isalpha((unsigned char)rest.data[0]))
		return 0;
	if (span_starts(rest, ".") || span_starts(rest, ","))
		return digits_at(text, at + 1) > 0;
	for (size_t i = !spaced; i < COUNT_OF(grouping); i++)
		if (span_starts(rest, grouping[i]) &&
		    digits_at(text, at + strlen(grouping[i])) == 3)
			return strlen(grouping[i]);
	return 0;
}

/* Up to the exponent. */
static size_t mantissa_size(struct span text, bool spaced)
{
	size_t start = sign_size(text), at = start + digits_at(text, start);

	if (at == start && !span_starts(span_from(text, at), "."))
		return 0;
	for (size_t mark; (mark = mark_size(text, at, spaced));)
		at += mark + digits_at(text, at + mark);
	return at == start ? 0 : at;
}

size_t number_size(struct span text, bool spaced)
{
	size_t size = mantissa_size(text, spaced);

	if (size && size + 1 == text.size && text.data[size] == '.')
		return text.size;
	if (!size || size == text.size || tolower((unsigned char)text.data[size]) != 'e')
		return size;
	size_t exponent = size + 1 + sign_size(span_from(text, size + 1));

	return digits_at(text, exponent) ? exponent + digits_at(text, exponent) : size;
}

static enum decimal decimal_of(char mark)
{
	return mark == '.' ? DECIMAL_POINT : DECIMAL_COMMA;
}

enum decimal number_evidence(struct span text)
{
	size_t size = mantissa_size(text, true), start = sign_size(text), marks = 0, last = 0;
	bool alike = true;

	for (size_t i = start; i < size; i++)
		if (text.data[i] == '.' || text.data[i] == ',') {
			alike &= !marks++ || text.data[i] == text.data[last];
			last = i;
		}
	if (!marks)
		return DECIMAL_UNKNOWN;
	enum decimal decimal = decimal_of(text.data[last]);

	if (marks > 1)
		return alike ? DECIMAL_MIXED ^ decimal : decimal;
	bool could_group = last > start && last - start <= 3 && text.data[start] != '0' &&
			   size - last == 4 && number_size(text, true) == size;

	return could_group ? DECIMAL_UNKNOWN : decimal;
}

/* Copies the number as C writes it. False unless the other marks set off groups of three. */
static bool normalise(struct span text, char decimal, struct strbuf *out)
{
	size_t size = mantissa_size(text, true), at = sign_size(text);
	bool fraction = false;

	strbuf_puts(out, at && text.data[0] != '+' ? "-" : "");
	for (;;) {
		size_t digits = digits_at(text, at);

		strbuf_add(out, text.data + at, digits);
		if ((at += digits) == size)
			break;
		size_t mark = mark_size(text, at, true);

		if (fraction)
			return false;
		fraction = text.data[at] == decimal;
		if (!fraction && (digits > 3 || !digits || digits_at(text, at + mark) != 3))
			return false;
		strbuf_puts(out, fraction ? "." : "");
		at += mark;
	}
	if (size + 1 < text.size) {
		struct span exponent = span_from(text, size + 1);
		size_t sign = sign_size(exponent);

		strbuf_puts(out, sign && exponent.data[0] != '+' ? "e-" : "e");
		strbuf_add(out, exponent.data + sign, exponent.size - sign);
	}
	return true;
}

bool number_parse(struct span text, enum decimal decimal, double *value, struct error *error)
{
	int shown = (int)text_cut(text, 60);
	enum decimal own = number_evidence(text);

	if (!digits_at(text, 0) &&
	    words_hold("nan inf infinity", span_from(text, sign_size(text)))) {
		*value = NAN;
		return true;
	}
	if (!text.size || number_size(text, true) != text.size)
		return error_set(error, "'%.*s' is not a number", shown, text.data);
	bool doubtful = decimal == DECIMAL_MIXED ? span_contains(text, ".") : false;

	doubtful |=
		decimal != DECIMAL_POINT && decimal != DECIMAL_COMMA && span_contains(text, ",");
	if (!own && doubtful)
		return error_set(
			error,
			"the separator in '%.*s' could mark decimals or thousands; set "
			"benchmarks.decimal to \"point\" or \"comma\" in the --config file",
			shown, text.data);
	struct strbuf plain = STRBUF_INIT;
	bool ok = normalise(text, (own ? own : decimal) == DECIMAL_COMMA ? ',' : '.', &plain);

	*value = strtod(plain.data, NULL);
	strbuf_release(&plain);
	return ok || error_set(error, "'%.*s' is not a number: its digits are grouped unevenly",
			       shown, text.data);
}
