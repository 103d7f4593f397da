/* tensor_maps.h - the tensor maps that a program has encoded, and where it has put them.
 *
 * Programs copy maps about freely, so one is known by its bytes. Calls need the journal's lock.
 */
#ifndef KREPLAY_RECORDER_HOOK_TENSOR_MAPS_H
#define KREPLAY_RECORDER_HOOK_TENSOR_MAPS_H

#include "base/span.h"
#include "capture/tensor_map.h"

struct encoded_map {
	uint64_t words[TENSOR_MAP_BYTES / sizeof(uint64_t)];
	uint64_t address; /* of its tensor */
	struct tensor_map arguments;
};

/* A map that lies in the device's memory. */
struct stored_map {
	uint64_t at;
	const struct encoded_map *map;
	struct stored_map *next;
};

/* The map that starts at bytes.data[at], or NULL. It lasts for ever. */
const struct encoded_map *tensor_maps_find(struct span bytes, size_t at);

/* The host has written `bytes` at a device address; they may be absent. Returns a copy to free(),
 * with zeros in place of the maps, or NULL if they hold none. */
char *tensor_maps_write(uint64_t to, struct span bytes);
void tensor_maps_copy(uint64_t to, uint64_t from, uint64_t size);
/* For memory that is overwritten or freed. */
void tensor_maps_forget(uint64_t start, uint64_t size);
/* The first of them all, in the order in which they were stored. */
const struct stored_map *tensor_maps_stored(void);

#endif
