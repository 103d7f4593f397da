/* sharding.h - what an outcome holds beyond its report when it is one of several shards.
 *
 * Every shard pairs both captures whole, and so divides the work in the same way. It then compiles,
 * launches and reports its own share. The first also reports what needs no work, and benchmarks.
 */
#ifndef KREPLAY_FINDING_SHARDING_H
#define KREPLAY_FINDING_SHARDING_H

#include "base/alloc.h"
#include "base/partition.h"

static inline bool shard_leads(struct partition shard)
{
	return shard.index <= 1;
}

/* Whether the shard has item `at` of `total`. Each gets a run of them, so their order survives. */
static inline bool shard_has(struct partition shard, size_t at, size_t total)
{
	return !shard.count || at * shard.count / total == shard.index - 1;
}

/* Two shards may judge one kernel, so the totals are counted again from these. */
struct kernel_tally {
	const char *identity;
	unsigned change; /* enum kernel_change */
};

struct finding;

struct sharding {
	struct partition shard;
	bool is_merged;
	const char
		*fingerprint; /* of both captures and the settings; NULL if they were not paired */
	VEC(struct kernel_tally) kernels;
	/* About another shard's kernels, in case that one could not count their cost. */
	struct {
		struct finding *items;
		size_t count, capacity;
	} spare;
	/* NULL unless the share was judged to the end: */
	const struct policy *policy;
	const struct commit_tags *flags;
	size_t note_count; /* before the policy added its own */
};

#endif
