/* partition.h - "I/N": one of the parts of a capture, or of the shards of a comparison. */
#ifndef KREPLAY_BASE_PARTITION_H
#define KREPLAY_BASE_PARTITION_H

#include "base/error.h"

enum { MOST_PARTITIONS = 4096 };

struct partition {
	unsigned index, count; /* from 1; both 0 for the whole */
};

bool partition_parse(struct partition *partition, const char *text, struct error *error);

#endif
