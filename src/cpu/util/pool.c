#include "cpu/util/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 32768, POOL_ALIGNMENT = 16 };

struct pool_chunk {
	struct pool_chunk *next;
	_Alignas(POOL_ALIGNMENT) char bytes[];
};

struct map_entry {
	const char *key;
	size_t length;
	uint32_t tag, hash;
	void *value;
};

static _Noreturn void out_of_memory(void)
{
	fputs("kreplay CPU device: out of memory\n", stderr);
	abort();
}

static char *add_chunk(struct pool *pool, size_t bytes)
{
	struct pool_chunk *chunk = calloc(1, sizeof(*chunk) + bytes);
	if (!chunk)
		out_of_memory();
	chunk->next = pool->chunks;
	pool->chunks = chunk;
	return chunk->bytes;
}

void *pool_alloc(struct pool *pool, size_t count, size_t size)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
		out_of_memory();
#ifdef SANITIZED
	return add_chunk(pool, bytes); /* so that the sanitizer sees each object's end */
#endif
	bytes = align_up(bytes ? bytes : 1, POOL_ALIGNMENT);
	if (bytes > CHUNK_BYTES / 4)
		return add_chunk(pool, bytes);
	if (bytes > pool->left) {
		pool->free = add_chunk(pool, CHUNK_BYTES);
		pool->left = CHUNK_BYTES;
	}
	pool->free += bytes;
	pool->left -= bytes;
	return pool->free - bytes;
}

char *pool_string(struct pool *pool, const char *text, size_t length)
{
	return memcpy(pool_alloc(pool, length + 1, 1), text, length);
}

void pool_release(struct pool *pool)
{
	while (pool->chunks) {
		struct pool_chunk *chunk = pool->chunks;
		pool->chunks = chunk->next;
		free(chunk);
	}
	*pool = (struct pool){ 0 };
}

void *pool_grow(struct pool *pool, void *items, uint32_t count, uint32_t *capacity, size_t size)
{
	if (count < *capacity)
		return items;
	if (count > UINT32_MAX / 2)
		out_of_memory();
	*capacity = count ? count * 2 : 4;
	void *larger = pool_alloc(pool, *capacity, size);
	return count ? memcpy(larger, items, count * size) : larger;
}

static struct map_entry entry_for(uint32_t tag, const char *key, size_t length)
{
	uint32_t hash = 2166136261u ^ (tag * 0x9e3779b9u);
	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)key[i]) * 16777619u;
	return (struct map_entry){ key, length, tag, hash ^ (hash >> 15), NULL };
}

/* The entry with that key, or the empty one where it belongs. */
static struct map_entry *probe(const struct map *map, const struct map_entry *wanted)
{
	for (uint32_t i = wanted->hash;; i++) {
		struct map_entry *entry = &map->entries[i & (map->capacity - 1)];
		if (!entry->key || (entry->hash == wanted->hash && entry->tag == wanted->tag &&
				    entry->length == wanted->length &&
				    memcmp(entry->key, wanted->key, wanted->length) == 0))
			return entry;
	}
}

void *map_get(const struct map *map, uint32_t tag, const void *key, size_t length)
{
	struct map_entry wanted = entry_for(tag, key, length);
	return map->count ? probe(map, &wanted)->value : NULL;
}

void map_put(struct pool *pool, struct map *map, uint32_t tag, const void *key, size_t length,
	     void *value)
{
	if (map->count >= map->capacity / 2) {
		struct map old = *map;
		map->capacity = old.capacity ? old.capacity * 2 : 32;
		map->entries = POOL_NEW(pool, struct map_entry, map->capacity);
		for (uint32_t i = 0; i < old.capacity; i++)
			if (old.entries[i].key)
				*probe(map, &old.entries[i]) = old.entries[i];
	}
	struct map_entry wanted = entry_for(tag, pool_string(pool, key, length), length);
	struct map_entry *entry = probe(map, &wanted);
	map->count += !entry->key;
	*entry = wanted;
	entry->value = value;
}
