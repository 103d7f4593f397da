/* map.h - a hash table from bytes to pointers. All zeros is an empty one. */
#ifndef KREPLAY_BASE_MAP_H
#define KREPLAY_BASE_MAP_H

#include "base/span.h"

struct arena;

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

/* NULL if the key is absent. */
void *map_get(const struct map *map, struct span key);
/* The key's value, added as NULL if absent; valid until the next addition. The key's bytes are
 * borrowed for the life of the map. */
void **map_slot(struct map *map, struct span key);
/* Keeps `value` unless the key has one already, and returns the one that is kept. */
void *map_keep_first(struct map *map, struct span key, const void *value);
/* Starts fetching the key's entry, which in a large map is most of a lookup's time. */
void map_prefetch(const struct map *map, struct span key);
/* A loop does well to prefetch so many turns ahead. */
enum { MAP_AHEAD = 8 };
/* Makes room for so many keys in all. */
void map_reserve(struct map *map, size_t count);
void map_release(struct map *map);

/* A map that only these two touch lives in the arena, with copies of its keys, and is not released.
 * The same bytes under another tag are another key; map_get() looks under 0. */
void map_put_tagged(struct arena *arena, struct map *map, uint32_t tag, struct span key,
		    void *value);
void *map_get_tagged(const struct map *map, uint32_t tag, struct span key);

#endif
