/* seed.h - what a buffer holds before a schedule runs. */
#ifndef KREPLAY_LAUNCH_SEED_H
#define KREPLAY_LAUNCH_SEED_H

#include "base/seed_pattern.h"
#include "launch/families.h"

/* From this byte on, seeded values come from a pattern, which a device can expand by itself. */
enum { PATTERN_START = 256 << 10 };

struct seed {
	struct span contents; /* if present, these bytes, and zeros after them */
	uint64_t key;         /* else values that depend on this, the dtype and their index alone */
	struct span sample;   /* if not empty, they are drawn from this sample */
	uint64_t sampled_size; /* of the input that it was taken from */
	enum dtype floats;     /* unless BYTES, the type to seed in place of the buffer's */
	const struct variation *variation; /* or NULL: how those values are then made harder */
};

/* The key of a buffer's name. It is no library's hash, so that seeded values never change. */
uint64_t seed_key(struct span name);

/* Floats lie between -2 and 2, and integers from 0 to 9 so that indexes hit. With `outliers`, one
 * integer in 16 is instead negative or up to 100, which shows faults of sign and rounding. */
void seed_fill(const struct seed *seed, enum dtype dtype, bool outliers, uint64_t offset,
	       void *bytes, size_t size);
/* False if the values from PATTERN_START on are not those of a pattern. */
bool seed_as_pattern(const struct seed *seed, enum dtype dtype, bool outliers,
		     struct seed_pattern *pattern);

#endif
