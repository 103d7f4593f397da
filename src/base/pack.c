#include "base/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { CHUNK_SIZE = 1 << 16 };

struct packing {
	struct archive *archive;
	const char *path;
	struct error *error;
};

/* libarchive's own stands beside its table of all formats, which would link libxml2. It is called
 * only for an entry that is no file. */
void __archive_write_entry_filetype_unsupported(void);

__attribute__((weak, used)) void __archive_write_entry_filetype_unsupported(void)
{
	BUG("an entry that is no file");
}

static bool cannot_write(const struct packing *job)
{
	int cause = archive_errno(job->archive);

	return error_set(job->error, "%s: cannot write: %s", job->path,
			 cause > 0 ? strerror(cause) : archive_error_string(job->archive));
}

static bool start_entry(const struct packing *job, const char *name, int64_t size)
{
	struct archive_entry *entry = archive_entry_new();

	if (!entry)
		die("out of memory");
	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, size);
	int status = archive_write_header(job->archive, entry);

	archive_entry_free(entry);
	return status == ARCHIVE_OK || cannot_write(job);
}

static bool add_bytes(const struct packing *job, const char *data, size_t size)
{
	return !size || archive_write_data(job->archive, data, size) >= 0 || cannot_write(job);
}

/* libarchive would pad or cut a file whose size is not the one in its header. */
static bool add_open_file(const struct packing *job, const struct packed_file *file, int fd)
{
	char chunk[CHUNK_SIZE];
	struct stat status;
	ssize_t size;

	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
		return error_set(job->error, "%s: only a regular file can be stored",
				 file->on_disk);
	if (!start_entry(job, file->name, status.st_size))
		return false;
	for (; (size = read(fd, chunk, sizeof chunk)) > 0; status.st_size -= size)
		if (!add_bytes(job, chunk, (size_t)size))
			return false;
	if (size < 0)
		return error_set(job->error, "%s: cannot read: %s", file->on_disk, strerror(errno));
	return !status.st_size ||
	       error_set(job->error, "%s: it changed while it was being stored", file->on_disk);
}

static bool add_file(const struct packing *job, const struct packed_file *file)
{
	if (!file->on_disk)
		return start_entry(job, file->name, (int64_t)file->contents.size) &&
		       add_bytes(job, file->contents.data, file->contents.size);
	int fd = open(file->on_disk, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return error_set(job->error, "%s: cannot read: %s", file->on_disk, strerror(errno));
	bool ok = add_open_file(job, file, fd);

	close(fd);
	return ok;
}

bool pack_archive(const char *path, const struct packed_file *files, size_t count,
		  struct error *error)
{
	struct packing job = { archive_write_new(), path, error };

	if (!job.archive)
		die("out of memory");
	/* GNU's format keeps a name's bytes, where pax would convert them. */
	bool ok = (archive_write_set_format_gnutar(job.archive) == ARCHIVE_OK &&
		   archive_write_add_filter_zstd(job.archive) == ARCHIVE_OK &&
		   archive_write_open_filename(job.archive, path) == ARCHIVE_OK) ||
		  cannot_write(&job);

	for (size_t i = 0; ok && i < count; i++)
		ok = add_file(&job, &files[i]);
	ok = ok && (archive_write_close(job.archive) == ARCHIVE_OK || cannot_write(&job));
	archive_write_free(job.archive);
	return ok;
}
