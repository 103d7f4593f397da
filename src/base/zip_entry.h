/* zip_entry.h - a zip's entry, inflated in one piece, which is much quicker than as a stream. */
#ifndef KREPLAY_BASE_ZIP_ENTRY_H
#define KREPLAY_BASE_ZIP_ENTRY_H

#include "base/span.h"

/* Inflates the deflated entry whose data starts at `offset` into the `size` bytes of `output`. True
 * only if the entry's own header gives its sizes and its CRC, and all of them are right. */
bool zip_entry_inflate(struct span zip, size_t offset, char *output, size_t size);
/* Whether the entry's own header gives those, and its contents start with `start`, a few bytes. */
bool zip_entry_starts(struct span zip, size_t offset, const char *start);

#endif
