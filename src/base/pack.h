/* pack.h - write files into one archive, which unpack.h reads. */
#ifndef KREPLAY_BASE_PACK_H
#define KREPLAY_BASE_PACK_H

#include "base/error.h"
#include "base/span.h"

struct packed_file {
	const char *name;    /* in the archive; any bytes */
	const char *on_disk; /* a regular file, or a link to one; NULL takes `contents` */
	struct span contents;
};

/* Writes a tar, compressed with zstd, that records no owner, mode or time. After a failure, part of
 * it may be left. */
bool pack_archive(const char *path, const struct packed_file *files, size_t count,
		  struct error *error);

#endif
