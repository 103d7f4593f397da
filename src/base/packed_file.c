#include "base/packed_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/mapping.h"
#include "base/zip_entry.h"

bool packed_file_inflate(const struct packed_file *file, char *output, struct error *error)
{
	struct span zip;

	if (!file_map(file->zip, &zip, error))
		return false;
	bool whole = zip_entry_inflate(zip, file->offset, output, file->size);

	file_unmap(zip);
	return whole || error_set(error, "the archive is corrupt or cut off (bad data or CRC)");
}

/* It creates nothing, so a signal's handler can remove the folder meanwhile. */
static bool overwrite(const char *path, const char *data, size_t size, struct error *error)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool ok = fd >= 0 && file_write_all(fd, data, size);

	if (fd >= 0 && close(fd) != 0)
		ok = false;
	return ok || error_set(error, "cannot unpack: %s", strerror(errno));
}

bool packed_file_unpack(struct packed_file *file, struct error *error)
{
	pthread_mutex_lock(&file->lock);
	if (!file->is_unpacked) {
		char *data = xreallocarray(NULL, file->size, 1);

		file->is_unpacked = packed_file_inflate(file, data, error) &&
				    overwrite(file->path, data, file->size, error);
		free(data);
	}
	bool ok = file->is_unpacked;

	pthread_mutex_unlock(&file->lock);
	return ok;
}
