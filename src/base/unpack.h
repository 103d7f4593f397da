/* unpack.h - zip and tar archives, unpacked without trusting them. */
#ifndef KREPLAY_BASE_UNPACK_H
#define KREPLAY_BASE_UNPACK_H

#include "base/map.h"
#include "base/packed_file.h"

/* Whether the file starts as a zip, a tar or a compressed tar does, whatever its name. */
bool unpack_recognises(const char *path);

/* The most MiB that a file of that name may have, or 0 for no limit of its own. */
typedef unsigned unpack_limit_fn(const char *name);

/* Unpacks into `folder`, which exists and is empty. Absolute paths, "..", links, and archives that
 * are corrupt, cut off or past the limits are errors, which call the archive `shown_as`. Limits are
 * checked before anything is written. `limit_of` may be NULL. */
bool unpack_archive(const char *path, const char *shown_as, const char *folder,
		    unpack_limit_fn *limit_of, struct error *error);

/* The files to leave in a zip: those that start with `start`, and can be inflated in one piece. */
struct packed_files {
	const char *start;
	struct arena *arena;
	struct map by_path; /* "FOLDER/NAME" -> struct packed_file. The caller releases it. */
	pthread_mutex_t lock;
};

/* The same, but for what it leaves in `packed`. Damage to those files shows when they are read. */
bool unpack_archive_except(const char *path, const char *shown_as, const char *folder,
			   struct packed_files *packed, struct error *error);

#endif
