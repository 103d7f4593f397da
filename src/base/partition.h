/* partition.h - "I/N": one of the parts of a capture, or of the shards of a comparison. */
#ifndef KREPLAY_BASE_PARTITION_H
#define KREPLAY_BASE_PARTITION_H

#include "base/error.h"

enum { MOST_PORTIONS = 4096 };

struct portion {
	unsigned index, count; /* from 1; both 0 for the whole */
};

bool portion_parse(struct portion *portion, const char *text, struct error *error);

#endif
