/* span.h - borrowed bytes with a length. */
#ifndef KREPLAY_BASE_SPAN_H
#define KREPLAY_BASE_SPAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
	const char *data; /* NULL: absent, which is not the same as empty */
	size_t size;
};

static inline struct span span_of(const char *text)
{
	return (struct span){ text, text ? strlen(text) : 0 };
}

/* `offset` is at most the size. */
static inline struct span span_from(struct span text, size_t offset)
{
	return offset ? (struct span){ text.data + offset, text.size - offset } : text;
}

/* Absent unless all of it lies inside `whole`. */
static inline struct span span_slice(struct span whole, uint64_t offset, uint64_t size)
{
	if (!whole.data || offset > whole.size || size > whole.size - offset)
		return (struct span){ 0 };
	return (struct span){ whole.data + offset, size };
}

/* A number of up to 8 bytes, in the machine's order; 0 unless all of it lies inside `whole`. */
static inline uint64_t span_number_at(struct span whole, uint64_t offset, size_t size)
{
	struct span bytes = span_slice(whole, offset, size);
	uint64_t number = 0;

	if (bytes.data)
		memcpy(&number, bytes.data, size);
	return number;
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
	return span_equal(span, span_of(text));
}

static inline bool span_starts(struct span span, const char *prefix)
{
	size_t size = strlen(prefix);

	return span.size >= size && (!size || memcmp(span.data, prefix, size) == 0);
}

static inline bool span_contains(struct span span, const char *text)
{
	return span.size && memmem(span.data, span.size, text, strlen(text));
}

/* Takes the first line, without its LF, off *rest. Returns false when none is left. */
static inline bool span_take_line(struct span *rest, struct span *line)
{
	if (!rest->size)
		return false;
	const char *end = memchr(rest->data, '\n', rest->size);
	size_t size = end ? (size_t)(end - rest->data) : rest->size;
	size_t taken = end ? size + 1 : size;

	*line = (struct span){ rest->data, size };
	*rest = (struct span){ rest->data + taken, rest->size - taken };
	return true;
}

#endif
