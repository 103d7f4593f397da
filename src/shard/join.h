/* join.h - from the outcomes of all shards to the one that an unsharded run would have had. */
#ifndef KREPLAY_SHARD_JOIN_H
#define KREPLAY_SHARD_JOIN_H

#include "finding/outcome.h"

struct shards {
	struct outcome *items;
	size_t count, capacity;
};

/* Sorts the shards, and fills and concludes an empty outcome, which borrows their strings. A shard
 * that is missing, repeated, unfinished or of another comparison makes it an error. */
void shards_join(struct shards *shards, struct outcome *whole);

#endif
