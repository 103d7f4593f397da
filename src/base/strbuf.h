/* strbuf.h - a growing string. `data` is never NULL and always ends in a NUL. */
#ifndef KREPLAY_BASE_STRBUF_H
#define KREPLAY_BASE_STRBUF_H

#include <stdarg.h>
#include <stddef.h>

#include "base/error.h"
#include "base/span.h"

struct arena;

struct strbuf {
	char *data;
	size_t size, capacity;
};

extern char strbuf_empty[];
#define STRBUF_INIT ((struct strbuf){ strbuf_empty, 0, 0 })

/* Makes room for `extra` more bytes and the NUL. */
void strbuf_reserve(struct strbuf *buf, size_t extra);
/* Cuts the text, or takes in bytes written to reserved room. */
void strbuf_set_size(struct strbuf *buf, size_t size);

void strbuf_add(struct strbuf *buf, const void *data, size_t size);
void strbuf_puts(struct strbuf *buf, const char *text);
void strbuf_putc(struct strbuf *buf, char c);
void strbuf_printf(struct strbuf *buf, const char *format, ...) PRINTF_LIKE(2);
void strbuf_vprintf(struct strbuf *buf, const char *format, va_list args)
	__attribute__((format(printf, 2, 0)));
/* Adds `separator` unless the text is empty. */
void strbuf_separate(struct strbuf *buf, const char *separator);

static inline struct span strbuf_span(const struct strbuf *buf)
{
	return (struct span){ buf->data, buf->size };
}

/* Both leave the buffer empty and usable. */
char *strbuf_move_to(struct strbuf *buf, struct arena *arena) __attribute__((returns_nonnull));
void strbuf_release(struct strbuf *buf);

#endif
