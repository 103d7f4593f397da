/* pool.h - memory that is freed all at once, with growing arrays and a hash map inside it.
 *
 * A zeroed pool, array or map is empty and ready. Running out of memory here aborts; sizes that
 * a kernel or its caller chooses are allocated elsewhere, where failure is an error code.
 */
#ifndef KREPLAY_CPU_UTIL_POOL_H
#define KREPLAY_CPU_UTIL_POOL_H

#include <stddef.h>
#include <stdint.h>

struct pool {
	struct pool_chunk *chunks;
	char *free;
	size_t left;
};

/* Zeroed, and aligned to 16 bytes. */
void *pool_alloc(struct pool *pool, size_t count, size_t size);
char *pool_string(struct pool *pool, const char *text, size_t length);
void pool_release(struct pool *pool);

#define POOL_NEW(pool, type, count) ((type *)pool_alloc(pool, count, sizeof(type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define ARRAY(type)                                                                                \
	struct {                                                                                   \
		type *at;                                                                          \
		uint32_t count, capacity;                                                          \
	}

/* Appends an element and returns its address. Earlier elements may move. */
#define ARRAY_ADD(pool, array)                                                                     \
	((array).at = pool_grow(pool, (array).at, (array).count, &(array).capacity,                \
				sizeof(*(array).at)),                                              \
	 &(array).at[(array).count++])
#define ARRAY_PUSH(pool, array, value)                                                             \
	do {                                                                                       \
		__typeof__(*(array).at) pushed = (value);                                          \
		*ARRAY_ADD(pool, array) = pushed;                                                  \
	} while (0)
void *pool_grow(struct pool *pool, void *items, uint32_t count, uint32_t *capacity, size_t size);

/* Maps a tag and some bytes to a pointer. */
struct map {
	struct map_entry *entries;
	uint32_t count, capacity;
};

/* Returns NULL if the key is absent. */
void *map_get(const struct map *map, uint32_t tag, const void *key, size_t length);
/* Copies the key, and replaces an earlier value. */
void map_put(struct pool *pool, struct map *map, uint32_t tag, const void *key, size_t length,
	     void *value);

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t size, uint64_t alignment)
{
	return (size + alignment - 1) & -alignment;
}

#endif
