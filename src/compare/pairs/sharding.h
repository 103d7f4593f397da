/* sharding.h - divides a comparison among shards. Without --shard, it does nothing. */
#ifndef KREPLAY_COMPARE_PAIRS_SHARDING_H
#define KREPLAY_COMPARE_PAIRS_SHARDING_H

#include "compare/pairs/pairs.h"

/* Once all is paired: drops the other shards' schedules, and marks their kernels. */
void sharding_divide(struct comparison *comparison, struct pairs *pairs);
/* After a pair was reported, with findings from that one on. */
void sharding_note_pair(struct comparison *comparison, const struct kernel_pair *pair,
			size_t first_finding);

#endif
