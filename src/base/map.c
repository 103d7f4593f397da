#include "base/map.h"

#include "base/alloc.h"
#include "base/hash.h"

struct map_entry {
	struct span key;
	void *value;
};

static struct map_entry *find_entry(const struct map *map, struct span key)
{
	size_t at = hash_span(key) & (map->capacity - 1);

	while (map->entries[at].key.data && !span_equal(map->entries[at].key, key))
		at = (at + 1) & (map->capacity - 1);
	return &map->entries[at];
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->entries = xcalloc(map->capacity, sizeof *map->entries);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].key.data)
			*find_entry(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

void *map_get(const struct map *map, struct span key)
{
	return map->count ? find_entry(map, key)->value : NULL;
}

void **map_slot(struct map *map, struct span key)
{
	if (map->count * 2 >= map->capacity)
		grow(map);
	struct map_entry *entry = find_entry(map, key);

	if (!entry->key.data) {
		entry->key = key.data ? key : span_of("");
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
