/* packed_file.h - a file that was left in its zip, since reading it in memory costs less than
 * writing it out. Until it is unpacked, the file at its path holds only its first bytes. */
#ifndef KREPLAY_BASE_PACKED_FILE_H
#define KREPLAY_BASE_PACKED_FILE_H

#include <pthread.h>

#include "base/error.h"

struct packed_file {
	const char *zip, *path;
	size_t offset, size; /* as zip_entry_inflate() takes them */
	pthread_mutex_t lock;
	bool is_unpacked;
};

/* Both may run on any thread. `output` has room for the file's size. */
bool packed_file_inflate(const struct packed_file *file, char *output, struct error *error);
/* Writes all of it to its path, unless that was done before. */
bool packed_file_unpack(struct packed_file *file, struct error *error);

#endif
