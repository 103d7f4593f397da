/* seed_pattern.h - gigabytes of seeded values from a few kilobytes, at the speed of copying.
 *
 * Each row of the result is a stretch of the pool from a random place, with random bits flipped, so
 * it has no period that could hide a wrong index. Nothing here allocates, since the worker uses it.
 */
#ifndef KREPLAY_BASE_SEED_PATTERN_H
#define KREPLAY_BASE_SEED_PATTERN_H

#include "base/span.h"

enum { PATTERN_WORDS = 2048 };

struct seed_pattern {
	uint64_t key;
	uint64_t free_bits; /* of each word: those that may be flipped */
	uint64_t pool[PATTERN_WORDS];
};

/* Writes `size` bytes, from `offset` on. */
void seed_pattern_expand(const struct seed_pattern *pattern, uint64_t offset, char *bytes,
			 size_t size);

#endif
