#include "base/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/arena.h"

enum { CACHE_LINE = 64 };

/* With the hash at hand, neither a probe nor growing has to fetch other keys from memory. */
struct map_entry {
	const char *key;
	uint32_t key_size, hash;
	void *value;
};

/* The factor is odd, so one key has another hash under each tag, and entries need not keep tags. */
static uint32_t hash_of(uint32_t tag, struct span key)
{
	return (uint32_t)XXH3_64bits(key.data, key.size) + tag * 0x9e3779b9U;
}

static struct map_entry *find_entry(const struct map *map, struct span key, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct map_entry *entry = &map->entries[at & (map->capacity - 1)];

		if (!entry->key || (entry->hash == hash &&
				    span_equal((struct span){ entry->key, entry->key_size }, key)))
			return entry;
	}
}

static bool has_room(size_t capacity, size_t count)
{
	return count * 5 <= capacity * 4;
}

/* The entries are on the heap if `arena` is NULL. */
static void reserve(struct map *map, size_t count, struct arena *arena)
{
	struct map old = *map;

	if (has_room(old.capacity, count))
		return;
	while (!has_room(map->capacity, count))
		map->capacity = map->capacity ? map->capacity * 2 : 16;
	map->entries = arena ? ARENA_NEW(arena, struct map_entry, map->capacity)
			     : xcalloc(map->capacity, sizeof *map->entries);
	for (size_t i = 0; i < old.capacity; i++) {
		size_t at = old.entries[i].hash;

		if (!old.entries[i].key)
			continue;
		while (map->entries[at & (map->capacity - 1)].key)
			at++;
		map->entries[at & (map->capacity - 1)] = old.entries[i];
	}
	if (!arena)
		free(old.entries);
}

void map_reserve(struct map *map, size_t count)
{
	reserve(map, count, NULL);
}

void map_prefetch(const struct map *map, struct span key)
{
	if (!map->capacity)
		return;
	const char *entry = (const char *)&map->entries[hash_of(0, key) & (map->capacity - 1)];

	__builtin_prefetch(entry);
	__builtin_prefetch(entry + CACHE_LINE);
}

void *map_get_tagged(const struct map *map, uint32_t tag, struct span key)
{
	return map->count ? find_entry(map, key, hash_of(tag, key))->value : NULL;
}

void *map_get(const struct map *map, struct span key)
{
	return map_get_tagged(map, 0, key);
}

static void **find_slot(struct map *map, uint32_t tag, struct span key, struct arena *arena)
{
	uint32_t hash = hash_of(tag, key);

	if (key.size > UINT32_MAX)
		out_of_memory();
	if (!has_room(map->capacity, map->count + 1))
		reserve(map, map->count + 1, arena);
	struct map_entry *entry = find_entry(map, key, hash);

	if (!entry->key) {
		*entry = (struct map_entry){ key.data ? key.data : "", (uint32_t)key.size, hash,
					     NULL };
		map->count++;
	}
	return &entry->value;
}

void **map_slot(struct map *map, struct span key)
{
	return find_slot(map, 0, key, NULL);
}

void map_put_tagged(struct arena *arena, struct map *map, uint32_t tag, struct span key,
		    void *value)
{
	key.data = arena_copy(arena, key.data, key.size);
	*find_slot(map, tag, key, arena) = value;
}

void *map_keep_first(struct map *map, struct span key, const void *value)
{
	void **slot = map_slot(map, key);

	if (!*slot)
		*slot = (void *)value;
	return *slot;
}

void map_release(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}
