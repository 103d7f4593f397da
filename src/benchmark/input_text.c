#include "benchmark/input_text.h"

#include <ctype.h>

#include "base/match.h"
#include "base/text.h"

/* The size of the terminal escape that starts `text`: ESC [ ... letter, ESC ] ... BEL, or ESC ( B.
 */
static size_t escape_size(struct span text)
{
	size_t at = 2;

	if (span_starts(text, "\033[")) {
		while (at < text.size && text.data[at] >= 0x20 && text.data[at] < 0x40)
			at++;
	} else if (span_starts(text, "\033]")) {
		while (at < text.size && !strchr("\a\033\n", text.data[at]))
			at++;
		if (at < text.size && text.data[at] != '\a')
			return at;
	} else if (!span_starts(text, "\033(")) {
		return span_starts(text, "\033\\") ? 2 : 1;
	}
	return MIN_OF(at + 1, text.size);
}

void input_text_clean(struct strbuf *text, struct span contents)
{
	size_t kept = 0;

	strbuf_add(text, contents.data, contents.size);
	text_decode(text);
	for (size_t at = 0; at < text->size;) {
		struct span rest = span_from(strbuf_span(text), at);

		if (rest.data[0] == '\033') {
			at += escape_size(rest);
		} else if (span_starts(rest, "\xef\xbb\xbf")) {
			at += 3; /* of a file that was appended */
		} else if (span_starts(rest, "\r\n") || span_is(rest, "\x1a")) {
			at++;
		} else {
			text->data[kept++] = rest.data[0] == '\r' ? '\n' : rest.data[0];
			at++;
		}
	}
	strbuf_set_size(text, kept);
}

static size_t skip_blanks(struct span text, size_t at)
{
	while (at < text.size && isspace((unsigned char)text.data[at]))
		at++;
	return at;
}

/* Tells JSON from "[INFO]", "[1/3]" and Python's "{'a': 1}". */
static bool starts_json(struct span text, size_t at)
{
	size_t next = skip_blanks(text, at + 1);

	if (at == text.size || (text.data[at] != '{' && text.data[at] != '['))
		return false;
	return next == text.size || text.data[next] == (text.data[at] == '{' ? '"' : '{');
}

/* Parses again behind blank lines, so that the message has the file's own line number. */
static void explain_failure(struct span before, struct span json, struct error *error)
{
	struct strbuf padded = STRBUF_INIT;

	for (size_t i = 0; i < before.size; i++)
		strbuf_putc(&padded, before.data[i] == '\n' ? '\n' : ' ');
	strbuf_add(&padded, json.data, json.size);
	cJSON_Delete(json_parse(strbuf_span(&padded), error));
	strbuf_release(&padded);
}

bool input_text_next_json(struct span text, size_t *offset, cJSON **value, struct error *error)
{
	struct strbuf json = STRBUF_INIT;
	size_t at = skip_blanks(text, *offset);

	*value = NULL;
	while (at < text.size && !starts_json(text, at)) {
		const char *end = memchr(text.data + at, '\n', text.size - at);

		at = end ? skip_blanks(text, (size_t)(end - text.data)) : text.size;
	}
	if (at == text.size)
		return true;
	*offset = at + json_copy_value(&json, span_from(text, at));
	*value = json_parse(strbuf_span(&json), error);
	if (!*value)
		explain_failure((struct span){ text.data, at }, strbuf_span(&json), error);
	strbuf_release(&json);
	return *value;
}

bool input_text_check_json(struct span text, struct error *error)
{
	cJSON *value;

	for (size_t at = 0; input_text_next_json(text, &at, &value, error); cJSON_Delete(value))
		if (!value)
			return true;
	return false;
}
