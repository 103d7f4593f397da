/* fatbin.h - the members of a fat binary. Private to this folder; see image.h. */
#ifndef KREPLAY_BINARY_FATBIN_H
#define KREPLAY_BINARY_FATBIN_H

#include "binary/image.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"

/* As its header states it. */
size_t fatbin_size(struct span fatbin);
/* As image_extract(). */
struct span fatbin_extract(struct span fatbin, enum image_kind wanted, unsigned arch,
			   image_zstd_fn *zstd);

#endif
