#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum { FIRST_BLOCK = 2048, LARGEST_BLOCK = 1 << 20, ALIGNMENT = 8 };

struct arena_block {
	struct arena_block *older;
	uint64_t data[];
};

static char *add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = xcalloc(1, sizeof *block + size);

	block->older = arena->blocks;
	arena->blocks = block;
	return (char *)block->data;
}

static void start_block(struct arena *arena, size_t least)
{
	size_t doubled = MIN_OF(arena->block_size * 2 + FIRST_BLOCK, LARGEST_BLOCK);

	arena->left = arena->block_size = MAX_OF(doubled, least);
	arena->next = add_block(arena, arena->left);
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
		out_of_memory();
#ifdef SANITIZED
	return add_block(arena, bytes); /* so that the sanitizer sees each object's end */
#endif
	bytes = (MAX_OF(bytes, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (bytes > arena->left) {
		if (bytes > LARGEST_BLOCK / 8)
			return add_block(arena, bytes);
		start_block(arena, bytes);
	}
	arena->next += bytes;
	arena->left -= bytes;
	return arena->next - bytes;
}

char *arena_copy(struct arena *arena, const void *data, size_t size)
{
	char *copy = arena_alloc(arena, size + 1, 1);

	if (size)
		memcpy(copy, data, size);
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

struct span arena_span(struct arena *arena, struct span bytes)
{
	return (struct span){ bytes.data ? arena_copy(arena, bytes.data, bytes.size) : NULL,
			      bytes.size };
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int size = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (size < 0)
		out_of_memory();
	char *text = arena_alloc(arena, (size_t)size + 1, 1);

	va_start(args, format);
	vsnprintf(text, (size_t)size + 1, format, args);
	va_end(args);
	return text;
}

void *arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
		      size_t item_size)
{
	if (items && count < *capacity)
		return items;
	*capacity = count ? count * 2 : 4;
	void *larger = arena_alloc(arena, *capacity, item_size);

	return items ? memcpy(larger, items, count * item_size) : larger;
}

struct strings arena_strings(struct arena *arena, const struct strings *strings)
{
	struct strings copy = { .count = strings->count };

	if (copy.count)
		copy.items = ARENA_COPY(arena, strings->items, copy.count);
	return copy;
}

/* The block in use is kept even if it is newer than the mark, or a mark near the end of a block
 * would cost a new one each time. */
void arena_rewind(struct arena *arena, const struct arena *mark)
{
	char *start = arena->next ? arena->next - (arena->block_size - arena->left) : NULL;
	char *first_unused = mark->next;

	for (struct arena_block **link = &arena->blocks; *link != mark->blocks;) {
		struct arena_block *block = *link;

		if (start && (char *)block->data == start) {
			first_unused = start;
			link = &block->older;
		} else {
			*link = block->older;
			free(block);
		}
	}
	if (!first_unused)
		return;
	size_t used = (size_t)(arena->next - first_unused);

	arena->next = memset(first_unused, 0, used);
	arena->left += used;
}

void arena_adopt(struct arena *arena, struct arena *other)
{
	struct arena_block **oldest = &other->blocks;

	while (*oldest)
		oldest = &(*oldest)->older;
	*oldest = arena->blocks;
	arena->blocks = other->blocks;
	*other = (struct arena){ 0 };
}

void arena_release(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->older;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
