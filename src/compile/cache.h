/* cache.h - a bounded folder of messages by key, which any number of runs may share.
 *
 * Nothing here fails: an entry that is absent, damaged or unreadable is a miss.
 */
#ifndef KREPLAY_COMPILE_CACHE_H
#define KREPLAY_COMPILE_CACHE_H

#include "base/hash.h"
#include "base/wire.h"

struct cache {
	const char *folder;
	uint64_t limit; /* bytes */
	bool grown, full;
};

/* On a hit, *value is ready to be read. */
bool cache_get(const struct cache *cache, const struct digest *key, struct wire *value);
void cache_put(struct cache *cache, const struct digest *key, const struct wire *value);

/* If anything was put, removes the entries that were used longest ago until the rest fit. */
void cache_trim(const struct cache *cache);

#endif
