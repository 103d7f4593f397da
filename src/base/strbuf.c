#include "base/strbuf.h"

#include <stdint.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/arena.h"

char strbuf_empty[1];

void strbuf_reserve(struct strbuf *buf, size_t extra)
{
	if (extra > SIZE_MAX / 4 - buf->size)
		out_of_memory();
	if (buf->size + extra < buf->capacity)
		return;
	size_t capacity = MAX_OF(buf->size + extra + 1, buf->capacity * 2 + 64);

	buf->data = xreallocarray(buf->capacity ? buf->data : NULL, capacity, 1);
	buf->capacity = capacity;
	buf->data[buf->size] = '\0';
}

void strbuf_set_size(struct strbuf *buf, size_t size)
{
	if (size && size >= buf->capacity)
		BUG("string longer than its room");
	buf->size = size;
	if (buf->capacity)
		buf->data[size] = '\0';
}

void strbuf_add(struct strbuf *buf, const void *data, size_t size)
{
	if (!size)
		return;
	strbuf_reserve(buf, size);
	memcpy(buf->data + buf->size, data, size);
	strbuf_set_size(buf, buf->size + size);
}

void strbuf_puts(struct strbuf *buf, const char *text)
{
	strbuf_add(buf, text, strlen(text));
}

void strbuf_putc(struct strbuf *buf, char c)
{
	strbuf_add(buf, &c, 1);
}

void strbuf_vprintf(struct strbuf *buf, const char *format, va_list args)
{
	va_list measured;

	va_copy(measured, args);
	int size = vsnprintf(NULL, 0, format, measured);
	va_end(measured);
	if (size < 0)
		out_of_memory();
	strbuf_reserve(buf, (size_t)size);
	vsnprintf(buf->data + buf->size, (size_t)size + 1, format, args);
	buf->size += (size_t)size;
}

void strbuf_printf(struct strbuf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strbuf_vprintf(buf, format, args);
	va_end(args);
}

void strbuf_separate(struct strbuf *buf, const char *separator)
{
	if (buf->size)
		strbuf_puts(buf, separator);
}

char *strbuf_move_to(struct strbuf *buf, struct arena *arena)
{
	char *text = arena_copy(arena, buf->data, buf->size);

	strbuf_release(buf);
	return text;
}

void strbuf_release(struct strbuf *buf)
{
	if (buf->capacity)
		free(buf->data);
	*buf = STRBUF_INIT;
}
