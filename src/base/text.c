#include "base/text.h"

#include "base/alloc.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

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
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text.data;

	if (!text.size || bytes[0] < 0x80)
		return text.size ? 1 : 0;
	size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > text.size)
		return 0;
	uint32_t code = bytes[0] & (0x7fU >> size);

	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	bool surrogate = code >= 0xd800 && code < 0xe000;

	return code < smallest[size] || code > 0x10ffff || surrogate ? 0 : size;
}

size_t text_cut(struct span text, size_t limit)
{
	if (text.size <= limit)
		return text.size;
	while (limit && (text.data[limit] & 0xc0) == 0x80)
		limit--;
	return limit;
}

char *text_encode(char *out, uint32_t code)
{
	static const unsigned char lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)(lead[following] | code >> (6 * following));
	while (following--)
		*out++ = (char)(0x80 | (code >> (6 * following) & 0x3f));
	return out;
}

static void add_character(struct strbuf *out, uint32_t code)
{
	char bytes[4];

	strbuf_add(out, bytes, (size_t)(text_encode(bytes, code) - bytes));
}

void text_add_utf8(struct strbuf *out, struct span text)
{
	for (size_t at = 0; at < text.size;) {
		size_t size = text_char_size((struct span){ text.data + at, text.size - at });

		if (size)
			strbuf_add(out, text.data + at, size);
		else
			add_character(out, REPLACEMENT_CHARACTER);
		at += MAX_OF(size, 1);
	}
}

static uint32_t utf16_unit(const unsigned char *at, bool big_endian)
{
	return (uint32_t)at[!big_endian] << 8 | at[big_endian];
}

size_t text_add_utf16(struct strbuf *out, struct span text, bool big_endian, bool is_last)
{
	const unsigned char *bytes = (const unsigned char *)text.data;
	size_t at = 0;

	for (; at + (is_last ? 2 : 4) <= text.size; at += 2) {
		uint32_t code = utf16_unit(bytes + at, big_endian);
		uint32_t next = at + 3 < text.size ? utf16_unit(bytes + at + 2, big_endian) : 0;

		if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
			at += 2;
		} else if ((code & 0xf800) == 0xd800) {
			code = REPLACEMENT_CHARACTER;
		}
		add_character(out, code);
	}
	if (is_last && at < text.size)
		add_character(out, REPLACEMENT_CHARACTER);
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
