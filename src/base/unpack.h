/* unpack.h - zip and tar archives, unpacked without trusting them. */
#ifndef KREPLAY_BASE_UNPACK_H
#define KREPLAY_BASE_UNPACK_H

#include "base/error.h"

/* Whether the file starts as a zip, a tar or a compressed tar does, whatever its name. */
bool unpack_recognises(const char *path);

/* The most MiB that a file of that name may have, or 0 for no limit of its own. */
typedef unsigned unpack_limit_fn(const char *name);

/* Unpacks into `folder`, which exists and is empty. Absolute paths, "..", links, and archives that
 * are corrupt, cut off or past the limits are errors, which call the archive `shown_as`. Limits are
 * checked before anything is written. `limit_of` may be NULL. */
bool unpack_archive(const char *path, const char *shown_as, const char *folder,
		    unpack_limit_fn *limit_of, struct error *error);

#endif
