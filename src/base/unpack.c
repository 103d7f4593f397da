/* unpack.c - libarchive reads; this file writes, and only ever plain files and folders.
 *
 * libarchive forgives damage that would lose part of a capture unnoticed, so:
 *   - a zip is read from its central directory, which a cut-off file lacks;
 *   - a tar must close with its end marker;
 *   - a tar's compressed stream is read to its end, where the checksum is, and gzip goes through
 *     zlib, since libarchive does not verify gzip's.
 *
 * An archive is read twice. The first pass writes nothing, so one that is past a limit never fills
 * the disk.
 */
#include "base/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <stdatomic.h>
#include <unistd.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/mapping.h"
#include "base/parallel.h"
#include "base/zip_entry.h"

enum { MAX_GIB = 16, CHUNK_SIZE = 1 << 16, TAR_BLOCK = 512 };
/* Each thread may hold an entry of this size in memory. */
enum { MAX_IN_ONE_PIECE = 64 << 20 };
#define MAX_BYTES ((int64_t)MAX_GIB << 30)

enum form { FORM_NONE, FORM_ZIP, FORM_TAR_OR_GZIP, FORM_OTHER_COMPRESSION };

static const struct {
	size_t offset, size;
	const char *bytes;
	enum form form;
} signatures[] = {
	{ 0, 4, "PK\3\4", FORM_ZIP },
	{ 0, 4, "PK\5\6", FORM_ZIP },
	{ 257, 6, "ustar\0", FORM_TAR_OR_GZIP },
	{ 257, 8, "ustar  \0", FORM_TAR_OR_GZIP },
	{ 0, 2, "\x1f\x8b", FORM_TAR_OR_GZIP },
	{ 0, 6, "\3757zXZ\0", FORM_OTHER_COMPRESSION },
	{ 0, 4, "\x28\xb5\x2f\xfd", FORM_OTHER_COMPRESSION },
	{ 0, 3, "BZh", FORM_OTHER_COMPRESSION },
};

struct shared_zip {
	const char *path, *folder;
	unpack_limit_fn *limit_of;
	struct packed_files *packed; /* or NULL */
	struct span bytes;
	atomic_size_t unclaimed; /* the first entry that no thread has taken */
};

struct unpacking {
	struct archive *archive;
	/* A tar's bytes come from one of these; zlib passes an uncompressed file through. */
	gzFile gzip;
	struct archive *stream;
	struct shared_zip *zip; /* NULL unless a zip is written out */
	char *piece;            /* MAX_IN_ONE_PIECE bytes, with `zip` */
	const char *folder;     /* NULL to check the entries' headers and write nothing */
	unpack_limit_fn *limit_of;
	int64_t written;
	size_t files;
	bool past_limit; /* that is why it failed */
	bool is_inner;
	struct error inner_error; /* empty unless the first file is an archive past a limit */
	struct error *error;
	char input[CHUNK_SIZE], output[CHUNK_SIZE];
};

/* libarchive converts names to the locale's character set, and would refuse all but ASCII: a
 * static binary cannot count on finding any locale. mk/build.mk sends its question here. */
char *__real_nl_langinfo(nl_item item);
char *__wrap_nl_langinfo(nl_item item);

char *__wrap_nl_langinfo(nl_item item)
{
	return item == CODESET ? "UTF-8" : __real_nl_langinfo(item);
}

static enum form form_of(const char *path)
{
	char start[TAR_BLOCK];
	int fd = file_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return FORM_NONE;
	ssize_t size = read(fd, start, sizeof start);

	close(fd);
	for (size_t i = 0; i < COUNT_OF(signatures); i++) {
		size_t offset = signatures[i].offset, length = signatures[i].size;

		if (size >= (ssize_t)(offset + length) &&
		    memcmp(start + offset, signatures[i].bytes, length) == 0)
			return signatures[i].form;
	}
	return FORM_NONE;
}

bool unpack_recognises(const char *path)
{
	return form_of(path) != FORM_NONE;
}

static const char *cause_of(struct archive *archive)
{
	const char *cause = archive_error_string(archive);

	return cause ? cause : "unreadable data";
}

static bool damaged(struct unpacking *job, const char *cause)
{
	return error_set(job->error, "the archive is corrupt or cut off (%.*s)",
			 (int)strcspn(cause, "\n"), cause);
}

static la_ssize_t read_tar_bytes(struct archive *archive, void *context, const void **bytes)
{
	struct unpacking *job = context;
	int status = Z_OK;

	*bytes = job->input;
	if (job->stream) {
		la_ssize_t size = archive_read_data(job->stream, job->input, sizeof job->input);

		if (size < 0)
			archive_set_error(archive, EIO, "%s", cause_of(job->stream));
		return size < 0 ? ARCHIVE_FATAL : size;
	}
	int size = gzread(job->gzip, job->input, sizeof job->input);

	if (size <= 0)
		gzerror(job->gzip, &status);
	if (status == Z_OK)
		return size;
	archive_set_error(archive, EIO, "%s",
			  status == Z_BUF_ERROR ? "gzip data ends early" : "bad gzip data");
	return ARCHIVE_FATAL;
}

static void support_other_compressions(struct archive *archive)
{
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_bzip2(archive);
}

static struct unpacking *unpacking_new(const char *folder, unpack_limit_fn *limit_of,
				       struct error *error)
{
	struct unpacking *job = xcalloc(1, sizeof *job);

	job->folder = folder;
	job->limit_of = limit_of;
	job->error = error;
	job->archive = archive_read_new();
	if (!job->archive)
		die("out of memory");
	return job;
}

static bool open_stream(struct unpacking *job, const char *path)
{
	struct archive_entry *entry;

	job->stream = archive_read_new();
	if (!job->stream)
		die("out of memory");
	support_other_compressions(job->stream);
	archive_read_support_format_raw(job->stream);
	return (archive_read_open_filename(job->stream, path, CHUNK_SIZE) == ARCHIVE_OK &&
		archive_read_next_header(job->stream, &entry) == ARCHIVE_OK) ||
	       damaged(job, cause_of(job->stream));
}

static bool open_archive(struct unpacking *job, const char *path, enum form form)
{
	if (form == FORM_ZIP) {
		archive_read_support_format_zip_seekable(job->archive);
		if (archive_read_open_filename(job->archive, path, CHUNK_SIZE) == ARCHIVE_OK)
			return true;
		int cause = archive_errno(job->archive);

		return cause == EMFILE || cause == ENFILE
			       ? error_set(job->error, "cannot read: %s", strerror(cause))
			       : damaged(job, "no directory at the end of the zip");
	}
	if (form == FORM_OTHER_COMPRESSION && !open_stream(job, path))
		return false;
	if (form == FORM_TAR_OR_GZIP && !(job->gzip = gzopen(path, "rbe")))
		return error_set(job->error, "cannot read: %s", strerror(errno));
	archive_read_support_format_tar(job->archive);
	return archive_read_open(job->archive, job, NULL, read_tar_bytes, NULL) == ARCHIVE_OK ||
	       error_set(job->error, "it is corrupt or cut off, or holds no tar (%s)",
			 cause_of(job->archive));
}

static bool too_large(struct unpacking *job)
{
	job->past_limit = true;
	return error_set(job->error, "the archive unpacks to more than %d GiB", MAX_GIB);
}

/* Whether `size` bytes of the file may follow what is written. */
static bool check_size(struct unpacking *job, const char *name, int64_t size)
{
	unsigned mib = job->limit_of ? job->limit_of(name) : 0;

	if (size > MAX_BYTES - job->written)
		return too_large(job);
	job->past_limit = mib && size > (int64_t)mib << 20;
	return !job->past_limit ||
	       error_set(job->error, "the file is past the limit of %u MiB", mib);
}

/* Only counts if `fd` is negative. libarchive would notice a false size at the entry's end. */
static bool copy_data(struct unpacking *job, struct archive_entry *entry, int fd)
{
	la_ssize_t size;
	int64_t total = 0;

	while ((size = archive_read_data(job->archive, job->output, sizeof job->output)) > 0) {
		total += size;
		if (archive_entry_size_is_set(entry) && total > archive_entry_size(entry))
			return damaged(job, "an entry is larger than its header says");
		if (!check_size(job, archive_entry_pathname(entry), total))
			return false;
		if (fd >= 0 && !file_write_all(fd, job->output, (size_t)size))
			return error_set(job->error, "cannot unpack: %s", strerror(errno));
	}
	job->written += total;
	return size == 0 || damaged(job, cause_of(job->archive));
}

/* A path that a listing of the folder would spell otherwise could not be looked up. */
static bool leave_packed(struct shared_zip *zip, const char *path, size_t offset, size_t size)
{
	struct packed_files *packed = zip->packed;

	if (!packed || strstr(path, "//") || strstr(path, "/./") ||
	    !zip_entry_starts(zip->bytes, offset, packed->start))
		return false;
	pthread_mutex_lock(&packed->lock);
	struct packed_file *file = ARENA_NEW(packed->arena, struct packed_file, 1);

	*file = (struct packed_file){ arena_strdup(packed->arena, zip->path),
				      arena_strdup(packed->arena, path), offset, .size = size };
	*map_slot(&packed->by_path, span_of(file->path)) = file;
	pthread_mutex_unlock(&packed->lock);
	return true;
}

/* What to write for the entry. Where this cannot vouch for it, it is absent and left to
 * copy_data(), which also says what is wrong with it. */
static struct span take_in_one_piece(struct unpacking *job, struct archive_entry *entry,
				     const char *path)
{
	size_t offset = (size_t)archive_filter_bytes(job->archive, 0);
	size_t size = (size_t)archive_entry_size(entry);

	if (!job->zip || size > MAX_IN_ONE_PIECE ||
	    !strstr(archive_format_name(job->archive), "(deflation)"))
		return (struct span){ 0 };
	if (leave_packed(job->zip, path, offset, size))
		return span_of(job->zip->packed->start);
	return zip_entry_inflate(job->zip->bytes, offset, job->piece, size)
		       ? (struct span){ job->piece, size }
		       : (struct span){ 0 };
}

static bool write_piece(struct unpacking *job, struct span piece, int fd)
{
	job->written += (int64_t)piece.size;
	return file_write_all(fd, piece.data, piece.size) ||
	       error_set(job->error, "cannot unpack: %s", strerror(errno));
}

static bool write_file(struct unpacking *job, struct archive_entry *entry, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0)
		return error_set(job->error, "cannot unpack: %s",
				 errno == EEXIST ? "the name appears twice" : strerror(errno));
	struct span piece = take_in_one_piece(job, entry, path);
	bool ok = piece.data ? write_piece(job, piece, fd) : copy_data(job, entry, fd);

	if (close(fd) != 0 && ok)
		return error_set(job->error, "cannot unpack: %s", strerror(errno));
	return ok;
}

static bool leaves_the_folder(const char *name)
{
	if (*name == '/')
		return true;
	for (; *name; name += strspn(name, "/")) {
		struct span step = { name, strcspn(name, "/") };

		if (span_is(step, ".."))
			return true;
		name += step.size;
	}
	return false;
}

static bool unpack_entries(struct unpacking *job);

/* An archive that another holds is checked as it streams by, before it is itself written. Anything
 * but a limit is left for when it is unpacked. */
static void check_inner_archive(struct unpacking *outer)
{
	struct error error;
	struct unpacking *job = unpacking_new(NULL, outer->limit_of, &error);

	job->is_inner = true;
	job->stream = outer->archive;
	archive_read_support_filter_gzip(job->archive);
	support_other_compressions(job->archive);
	archive_read_support_format_tar(job->archive);
	archive_read_support_format_zip_streamable(job->archive);
	if (archive_read_open(job->archive, job, NULL, read_tar_bytes, NULL) == ARCHIVE_OK &&
	    !unpack_entries(job) && job->past_limit)
		outer->inner_error = error;
	archive_read_free(job->archive);
	free(job);
}

static bool unpack_entry(struct unpacking *job, struct archive_entry *entry, const char *name)
{
	mode_t type = archive_entry_filetype(entry);

	if (leaves_the_folder(name))
		return error_set(job->error, "an absolute path or '..' is not allowed");
	if (type == AE_IFLNK || archive_entry_hardlink(entry))
		return error_set(job->error, "links are not allowed; pack the file itself "
					     "(tar --dereference --hard-dereference)");
	if (type == AE_IFDIR)
		return true;
	if (type != AE_IFREG)
		return error_set(job->error, "only files and folders are allowed");
	if (archive_entry_is_encrypted(entry))
		return error_set(job->error, "it is encrypted");
	if (!check_size(job, name, archive_entry_size(entry)))
		return false;
	if (!job->folder) {
		if (!job->files++ && !job->is_inner)
			check_inner_archive(job);
		if (!archive_entry_size_is_set(entry))
			return copy_data(job, entry, -1);
		job->written += MAX_OF(archive_entry_size(entry), 0);
		return true;
	}
	struct arena arena = { 0 };
	const char *path = arena_printf(&arena, "%s/%s", job->folder, name);
	bool ok = folder_create(path_parent(&arena, path), job->error) &&
		  write_file(job, entry, path);

	arena_release(&arena);
	return ok;
}

static bool unpack_entries(struct unpacking *job)
{
	for (size_t count = 0;; count++) {
		struct archive_entry *entry;
		int status = archive_read_next_header(job->archive, &entry);

		if (status == ARCHIVE_EOF)
			return true;
		/* A name in another encoding only draws a warning, and its bytes are kept. */
		if (status != ARCHIVE_OK &&
		    !(status == ARCHIVE_WARN && strstr(cause_of(job->archive), "be converted")))
			return damaged(job, cause_of(job->archive));
		job->past_limit = count == MOST_ENTRIES;
		if (job->past_limit)
			return error_set(job->error, "the archive has more than %d entries",
					 MOST_ENTRIES);
		const char *name = archive_entry_pathname(entry);

		if (!name || !*name)
			return damaged(job, "an entry has no readable name");
		if (job->zip && !atomic_compare_exchange_strong(&job->zip->unclaimed,
								&(size_t){ count }, count + 1))
			continue;
		if (!unpack_entry(job, entry, name))
			return error_prefix(job->error, "%.500s: ", name);
	}
}

static bool check_end_of_tar(struct unpacking *job)
{
	const void *bytes;
	la_ssize_t size;

	if (archive_filter_bytes(job->archive, 0) == archive_read_header_position(job->archive))
		return damaged(job, "no end marker in the tar");
	while ((size = read_tar_bytes(job->archive, job, &bytes)) > 0)
		if ((job->written += size) > MAX_BYTES)
			return too_large(job);
	return size == 0 || damaged(job, cause_of(job->archive));
}

static bool go_through(const char *path, enum form form, const char *folder,
		       unpack_limit_fn *limit_of, struct error *error)
{
	struct unpacking *job = unpacking_new(folder, limit_of, error);
	bool ok = open_archive(job, path, form) && unpack_entries(job) &&
		  (form == FORM_ZIP || check_end_of_tar(job));

	if (ok && job->files == 1 && *job->inner_error.message)
		ok = error_set(error, "%s", job->inner_error.message);
	archive_read_free(job->archive);
	archive_read_free(job->stream);
	if (job->gzip)
		gzclose(job->gzip);
	free(job);
	return ok;
}

/* A zip's entries inflate independently, and the first pass has checked the sum of their sizes. */
static bool unpack_share(void *context, size_t index, unsigned thread, struct error *error)
{
	struct shared_zip *zip = context;

	(void)thread;
	if (index && zip->unclaimed == SIZE_MAX)
		return true;
	struct unpacking *job = unpacking_new(zip->folder, zip->limit_of, error);

	job->zip = zip;
	job->piece = xreallocarray(NULL, MAX_IN_ONE_PIECE, 1);
	bool ok = open_archive(job, zip->path, FORM_ZIP) && unpack_entries(job);

	zip->unclaimed = SIZE_MAX;
	archive_read_free(job->archive);
	free(job->piece);
	free(job);
	return ok;
}

static bool write_out(const char *path, enum form form, const char *folder,
		      unpack_limit_fn *limit_of, struct packed_files *packed, struct error *error)
{
	if (form != FORM_ZIP)
		return go_through(path, form, folder, limit_of, error);
	struct shared_zip zip = { path, folder, limit_of, .packed = packed };

	if (!file_map(path, &zip.bytes, error))
		return false;
	sigset_t signals;

	/* A handler could not remove a folder that other threads are still filling. */
	cleanup_hold_signals(&signals);
	bool ok = parallel_for(MOST_THREADS, unpack_share, &zip, error);

	cleanup_resume_signals(&signals);
	file_unmap(zip.bytes);
	return ok;
}

static bool unpack(const char *path, const char *shown_as, const char *folder,
		   unpack_limit_fn *limit_of, struct packed_files *packed, struct error *error)
{
	enum form form = form_of(path);

	if (form == FORM_NONE)
		return error_set(error, "%s: %s", shown_as,
				 access(path, R_OK) == 0 ? "not a zip or a tar" : strerror(errno));
	return (go_through(path, form, NULL, limit_of, error) &&
		write_out(path, form, folder, limit_of, packed, error)) ||
	       error_prefix(error, "%s: ", shown_as);
}

bool unpack_archive(const char *path, const char *shown_as, const char *folder,
		    unpack_limit_fn *limit_of, struct error *error)
{
	return unpack(path, shown_as, folder, limit_of, NULL, error);
}

bool unpack_archive_except(const char *path, const char *shown_as, const char *folder,
			   struct packed_files *packed, struct error *error)
{
	return unpack(path, shown_as, folder, NULL, packed, error);
}
