#include "base/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"

/* Small enough to stay in the processor's cache between being read and being parsed. */
enum { CHUNK_SIZE = 128 << 10, LONGEST_MARK = 3 };

bool lines_open(struct lines *lines, const char *path, size_t longest)
{
	*lines = (struct lines){ .fd = open(path, O_RDONLY | O_CLOEXEC),
				 .text = STRBUF_INIT,
				 .raw = STRBUF_INIT,
				 .longest = longest };
	return lines->fd >= 0;
}

static bool read_chunk(struct lines *lines, struct strbuf *out)
{
	ssize_t got;

	strbuf_reserve(out, CHUNK_SIZE);
	do
		got = read(lines->fd, out->data + out->size, CHUNK_SIZE);
	while (got < 0 && errno == EINTR);
	if (got < 0)
		return false;
	strbuf_set_size(out, out->size + (size_t)got);
	lines->ended = !got;
	return true;
}

/* Moves to `text` those of the raw bytes that are whole characters. */
static void decode(struct lines *lines)
{
	struct strbuf *raw = &lines->raw;
	size_t used =
		text_add_utf16(&lines->text, strbuf_span(raw), lines->big_endian, lines->ended);

	memmove(raw->data, raw->data + used, raw->size - used);
	strbuf_set_size(raw, raw->size - used);
}

static bool begin(struct lines *lines)
{
	struct strbuf *text = &lines->text;

	while (text->size < LONGEST_MARK && !lines->ended)
		if (!read_chunk(lines, text))
			return false;
	lines->begun = true;
	lines->is_utf16 = text_is_utf16(strbuf_span(text));
	if (!lines->is_utf16) {
		lines->dropped = text->size;
		text_decode(text);
		lines->dropped -= text->size;
		return true;
	}
	lines->big_endian = text->data[0] == '\xfe';
	strbuf_add(&lines->raw, text->data + 2, text->size - 2);
	strbuf_set_size(text, 0);
	decode(lines);
	return true;
}

/* From that place on. A CR at the very end waits for what follows it. */
static void replace_lone_returns(struct strbuf *text, size_t from)
{
	char *end = text->data + text->size;

	for (char *at = text->data + from; (at = memchr(at, '\r', (size_t)(end - at))); at++)
		if (at + 1 < end && at[1] != '\n')
			*at = '\n';
}

static bool refill(struct lines *lines)
{
	struct strbuf *text = &lines->text;
	size_t kept = text->size - lines->start;

	if (lines->start)
		memmove(text->data, text->data + lines->start, kept);
	strbuf_set_size(text, kept);
	lines->dropped += lines->start;
	lines->start = 0;
	lines->searched = kept ? kept - 1 : 0;
	if (!lines->begun) {
		if (!begin(lines))
			return false;
	} else if (!read_chunk(lines, lines->is_utf16 ? &lines->raw : text)) {
		return false;
	} else if (lines->is_utf16) {
		decode(lines);
	}
	replace_lone_returns(text, lines->searched);
	return true;
}

enum line_status lines_next(struct lines *lines, struct span *line)
{
	struct strbuf *text = &lines->text;

	for (;;) {
		char *found =
			memchr(text->data + lines->searched, '\n', text->size - lines->searched);
		size_t end = found ? (size_t)(found - text->data) : text->size;

		*line = (struct span){ text->data + lines->start, end - lines->start };
		if (line->size > lines->longest)
			return LINE_TOO_LONG;
		if (found || lines->ended) {
			text->data[end] = '\0';
			lines->searched = lines->start = found ? end + 1 : end;
			return found || line->size ? LINE_READ : LINE_NONE_LEFT;
		}
		if (!refill(lines))
			return LINE_UNREADABLE;
	}
}

uint64_t lines_offset(const struct lines *lines, struct span line)
{
	return lines->dropped + (uint64_t)(line.data - lines->text.data);
}

void lines_close(struct lines *lines)
{
	close(lines->fd);
	strbuf_release(&lines->text);
	strbuf_release(&lines->raw);
}
