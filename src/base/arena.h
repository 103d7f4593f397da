/* arena.h - memory that shares one lifetime. All zeros is an empty arena. */
#ifndef KREPLAY_BASE_ARENA_H
#define KREPLAY_BASE_ARENA_H

#include <stddef.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/span.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left, block_size;
};

/* Zeroed, and aligned for any scalar. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* Copies `size` bytes and adds a NUL. */
char *arena_copy(struct arena *arena, const void *data, size_t size)
	__attribute__((returns_nonnull));
#define ARENA_COPY(arena, items, count)                                                            \
	((void *)arena_copy(arena, items, (count) * sizeof(__typeof__(*(items)))))
/* NULL stays NULL, and an absent span absent. */
char *arena_strdup(struct arena *arena, const char *text);
struct span arena_span(struct arena *arena, struct span bytes);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2)
	__attribute__((returns_nonnull));
/* Copies the list, but not its strings. The copy must not be pushed to or released. */
struct strings arena_strings(struct arena *arena, const struct strings *strings);

/* These grow a VEC inside the arena, and it needs no release. ARENA_ADD yields the new item. */
void *arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
		      size_t item_size) __attribute__((returns_nonnull));
#define ARENA_ADD(arena, vec)                                                                      \
	((vec).items = arena_make_room(arena, (vec).items, (vec).count, &(vec).capacity,           \
				       sizeof(__typeof__(*(vec).items))),                          \
	 &(vec).items[(vec).count++])
#define ARENA_PUSH(arena, vec, ...)                                                                \
	do {                                                                                       \
		__typeof__(*(vec).items) pushed = (__VA_ARGS__);                                   \
		*ARENA_ADD(arena, vec) = pushed;                                                   \
	} while (0)

/* Takes back all that was allocated since `mark` was copied from the arena. A mark serves once. */
void arena_rewind(struct arena *arena, const struct arena *mark);
/* Takes over all the memory of `other`, which is left empty. Marks of `arena` no longer serve. */
void arena_adopt(struct arena *arena, struct arena *other);
void arena_release(struct arena *arena);

#endif
