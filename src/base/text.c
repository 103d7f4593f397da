#include "base/text.h"

#include <endian.h>
#include <unistr.h>

#include "base/alloc.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

bool text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
	size_t size = strlen(text), tail = strlen(suffix);

	return size >= tail && strcmp(text + size - tail, suffix) == 0;
}

bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

int text_hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	int lower = c | 0x20;

	return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

void text_keep_least(const char **kept, const char *text)
{
	if (text && (!*kept || strcmp(text, *kept) < 0))
		*kept = text;
}

size_t text_distance(const char *a, const char *b)
{
	size_t width = strlen(b);
	size_t *row = xcalloc(width + 1, sizeof *row);

	for (size_t j = 0; j <= width; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= width; j++) {
			size_t replaced = diagonal + (*a != b[j - 1]);
			size_t shifted = MIN_OF(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = MIN_OF(replaced, shifted);
		}
	}
	size_t distance = row[width];

	free(row);
	return distance;
}

size_t text_char_size(struct span text)
{
	ucs4_t code;
	int size = text.size ? u8_mbtoucr(&code, (const uint8_t *)text.data, text.size) : 0;

	return (size_t)MAX_OF(size, 0);
}

size_t text_cut(struct span text, size_t limit)
{
	if (text.size <= limit)
		return text.size;
	while (limit && (text.data[limit] & 0xc0) == 0x80)
		limit--;
	return limit;
}

void text_add_utf8(struct strbuf *out, struct span text)
{
	for (size_t at = 0; at < text.size;) {
		size_t size = text_char_size((struct span){ text.data + at, text.size - at });

		if (size)
			strbuf_add(out, text.data + at, size);
		else
			strbuf_puts(out, REPLACEMENT_CHARACTER);
		at += MAX_OF(size, 1);
	}
}

size_t text_add_utf16(struct strbuf *out, struct span text, bool big_endian, bool is_last)
{
	size_t at = 0;

	while (at + (is_last ? 2 : 4) <= text.size) {
		uint16_t units[2] = { 0 };
		uint8_t bytes[4];
		ucs4_t code;

		memcpy(units, text.data + at, text.size - at < 4 ? 2 : 4);
		for (int i = 0; i < 2; i++)
			units[i] = big_endian ? be16toh(units[i]) : le16toh(units[i]);
		at += 2 * (size_t)u16_mbtouc(&code, units, 2);
		strbuf_add(out, bytes, (size_t)u8_uctomb(bytes, code, sizeof bytes));
	}
	if (is_last && at < text.size)
		strbuf_puts(out, REPLACEMENT_CHARACTER);
	return is_last ? text.size : at;
}

bool text_is_utf16(struct span file)
{
	return span_starts(file, "\xff\xfe") || span_starts(file, "\xfe\xff");
}

void text_decode(struct strbuf *file)
{
	struct span bytes = strbuf_span(file);

	if (span_starts(bytes, "\xef\xbb\xbf")) {
		memmove(file->data, file->data + 3, file->size - 3);
		strbuf_set_size(file, file->size - 3);
	} else if (text_is_utf16(bytes)) {
		struct strbuf out = STRBUF_INIT;

		text_add_utf16(&out, (struct span){ bytes.data + 2, bytes.size - 2 },
			       bytes.data[0] == '\xfe', true);
		strbuf_release(file);
		*file = out;
	}
}

void text_print_safe(FILE *stream, const char *text, size_t size)
{
	for (size_t at = 0; at < size;) {
		unsigned char c = (unsigned char)text[at];
		size_t width = text_char_size((struct span){ text + at, size - at });
		bool control = (c < 0x20 && c != '\t') || c == 0x7f ||
			       (c == 0xc2 && width && (unsigned char)text[at + 1] < 0xa0);

		if (!width || control) {
			fprintf(stream, "\\x%02x", c);
			at++;
			continue;
		}
		if (c == '[' && at >= 2 && text[at - 1] == '#' && text[at - 2] == '#')
			fputc(' ', stream);
		fwrite(text + at, 1, width, stream);
		at += width;
	}
}
