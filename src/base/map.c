#include "base/map.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/hash.h"

enum { CACHE_LINE = 64 };

/* With the hash at hand, neither a probe nor growing has to fetch other keys from memory. */
struct map_entry {
	const char *key;
	uint32_t key_size, hash;
	void *value;
};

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

void map_reserve(struct map *map, size_t count)
{
	struct map old = *map;

	if (has_room(old.capacity, count))
		return;
	while (!has_room(map->capacity, count))
		map->capacity = map->capacity ? map->capacity * 2 : 16;
	map->entries = xcalloc(map->capacity, sizeof *map->entries);
	for (size_t i = 0; i < old.capacity; i++) {
		size_t at = old.entries[i].hash;

		if (!old.entries[i].key)
			continue;
		while (map->entries[at & (map->capacity - 1)].key)
			at++;
		map->entries[at & (map->capacity - 1)] = old.entries[i];
	}
	free(old.entries);
}

void map_prefetch(const struct map *map, struct span key)
{
	if (!map->capacity)
		return;
	const char *entry = (const char *)&map->entries[hash_span(key) & (map->capacity - 1)];

	__builtin_prefetch(entry);
	__builtin_prefetch(entry + CACHE_LINE);
}

void *map_get(const struct map *map, struct span key)
{
	return map->count ? find_entry(map, key, (uint32_t)hash_span(key))->value : NULL;
}

void **map_slot(struct map *map, struct span key)
{
	uint32_t hash = (uint32_t)hash_span(key);

	if (key.size > UINT32_MAX)
		die("out of memory");
	if (!has_room(map->capacity, map->count + 1))
		map_reserve(map, map->count + 1);
	struct map_entry *entry = find_entry(map, key, hash);

	if (!entry->key) {
		*entry = (struct map_entry){ key.data ? key.data : "", (uint32_t)key.size, hash,
					     NULL };
		map->count++;
	}
	return &entry->value;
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
