/* alloc.h - allocation that cannot fail (it dies), and growing arrays. */
#ifndef KREPLAY_BASE_ALLOC_H
#define KREPLAY_BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));

/* A growing array. All zeros is an empty one; pushing may move the items. */
#define VEC(type)                                                                                  \
	struct {                                                                                   \
		__typeof__(type) *items;                                                           \
		size_t count, capacity;                                                            \
	}

void *vec_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
	__attribute__((returns_nonnull));

#define VEC_PUSH(vec, ...)                                                                         \
	((vec).items = vec_make_room((vec).items, (vec).count, &(vec).capacity,                    \
				     sizeof(__typeof__(*(vec).items))),                            \
	 (vec).items[(vec).count] = (__VA_ARGS__), (void)(vec).count++)

/* Declares `item` as a pointer to each element in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator */
#define VEC_EACH(item, vec)                                                                        \
	for (__typeof__(*(vec).items) *item = (vec).items;                                         \
	     item && item < (vec).items + (vec).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define VEC_SORT(vec, compare)                                                                     \
	((vec).count ? qsort((vec).items, (vec).count, sizeof(__typeof__(*(vec).items)), compare)  \
		     : (void)0)

#define VEC_RELEASE(vec) (free((vec).items), (vec).items = NULL, (vec).count = (vec).capacity = 0)

struct strings {
	const char **items;
	size_t count, capacity;
};

/* For qsort on an array of strings. */
int strings_order(const void *a, const void *b);

#endif
