/* unpack.h - zip and tar archives, unpacked without trusting them. */
#ifndef KREPLAY_BASE_UNPACK_H
#define KREPLAY_BASE_UNPACK_H

#include "base/error.h"

/* Whether the file starts as a zip, a tar or a compressed tar does, whatever its name. */
bool unpack_recognises(const char *path);

/* Unpacks into `folder`, which exists and is empty. Absolute paths, "..", links, and archives that
 * are corrupt, cut off or past the limits are errors, which call the archive `shown_as`. */
bool unpack_archive(const char *path, const char *shown_as, const char *folder,
		    struct error *error);

#endif
