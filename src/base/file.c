#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/text.h"

static bool fail(struct error *error, const char *path, const char *action)
{
	return error_set(error, "%s: cannot %s: %s", path, action, strerror(errno));
}

bool file_is_regular(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Sets errno on failure, to EFBIG if there is more than `most`. */
static bool read_to_end(int fd, size_t most, struct strbuf *out)
{
	struct stat status;
	size_t known = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;

	for (size_t total = 0; MAX_OF(known, total) <= most;) {
		if (!total || out->capacity <= out->size + 1)
			strbuf_reserve(out, known > total ? known + 1 : 4096);
		size_t room = MIN_OF(out->capacity - out->size - 1, most - total + 1);
		ssize_t got = read(fd, out->data + out->size, room);

		if (got <= 0 && !(got < 0 && errno == EINTR))
			return got == 0;
		total += MAX_OF(got, 0);
		strbuf_set_size(out, out->size + MAX_OF(got, 0));
	}
	errno = EFBIG;
	return false;
}

bool file_read_at_most(const char *path, unsigned mib, struct strbuf *out, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail(error, path, "read");
	bool ok = read_to_end(fd, (size_t)mib << 20, out);

	if (!ok && errno == EFBIG)
		error_format(error, "%s: the file is past the limit of %u MiB", path, mib);
	else if (!ok)
		fail(error, path, "read");
	close(fd);
	return ok;
}

bool file_read(const char *path, struct strbuf *out, struct error *error)
{
	return file_read_at_most(path, FILE_ANY_MIB, out, error);
}

static struct span load(struct arena *arena, const char *path, unsigned mib, bool as_text,
			struct error *error)
{
	struct strbuf bytes = STRBUF_INIT;
	bool ok = file_read_at_most(path, mib, &bytes, error);

	if (ok && as_text)
		text_decode(&bytes);
	struct span kept = arena_span(arena, ok ? strbuf_span(&bytes) : span_of(NULL));

	strbuf_release(&bytes);
	return kept;
}

struct span file_load(struct arena *arena, const char *path, unsigned mib, struct error *error)
{
	return load(arena, path, mib, false, error);
}

struct span file_load_text(struct arena *arena, const char *path, unsigned mib, struct error *error)
{
	return load(arena, path, mib, true, error);
}

bool file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote = write(fd, (const char *)data + done, size - done);

		if (wrote < 0 && errno != EINTR)
			return false;
		done += wrote > 0 ? (size_t)wrote : 0;
	}
	return true;
}

/* Takes back a part, and lets no signal come between. Sets errno on failure. */
static bool write_all_or_nothing(int fd, off_t size_before, struct span data)
{
	sigset_t signals;

	cleanup_hold_signals(&signals);
	bool ok = file_write_all(fd, data.data, data.size);
	int cause = errno;

	if (!ok && ftruncate(fd, size_before) != 0)
		errno = cause;
	cleanup_resume_signals(&signals);
	return ok;
}

/* Sets errno on failure. */
static bool open_and_write(const char *path, int flags, struct span data)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
	struct stat status;

	if (fd < 0)
		return false;
	bool wrote = fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
			     ? write_all_or_nothing(fd, status.st_size, data)
			     : file_write_all(fd, data.data, data.size);

	return close(fd) == 0 && wrote;
}

/* Containers that share a folder may have equal pids. */
static char *draft_name(struct arena *arena, const char *folder)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return arena_printf(arena, "%s/.kreplay-%d-%ld.tmp", folder, (int)getpid(), now.tv_nsec);
}

bool file_is_draft(const char *name)
{
	return fnmatch(".kreplay-*-*.tmp", name, 0) == 0;
}

static bool replace_by_draft(const char *path, const char *draft, struct span data,
			     struct error *error)
{
	sigset_t signals;

	cleanup_hold_signals(&signals);
	bool ok = (open_and_write(draft, O_EXCL, data) && rename(draft, path) == 0) ||
		  fail(error, path, "write");

	if (!ok)
		unlink(draft);
	cleanup_resume_signals(&signals);
	return ok;
}

bool file_write(const char *path, struct span data, struct error *error)
{
	struct arena arena = { 0 };
	struct stat status;

	/* Renaming would replace a link or device, such as /dev/stdout, instead of writing to it.
	 */
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return open_and_write(path, O_TRUNC, data) || fail(error, path, "write");
	const char *folder = path_parent(&arena, path);
	bool ok = folder_create(folder, error) &&
		  replace_by_draft(path, draft_name(&arena, folder), data, error);

	arena_release(&arena);
	return ok;
}

bool file_append(const char *path, struct span data, struct error *error)
{
	return open_and_write(path, O_APPEND, data) || fail(error, path, "write");
}

bool file_copy(const char *from, const char *to, struct error *error)
{
	struct strbuf bytes = STRBUF_INIT;
	bool ok = file_read(from, &bytes, error) && file_write(to, strbuf_span(&bytes), error);

	strbuf_release(&bytes);
	return ok;
}

bool folder_create(const char *path, struct error *error)
{
	if (file_is_folder(path))
		return true;
	char *walk = xstrdup(path);
	int cause = ENOENT; /* why a folder above could not be made */

	for (char *slash = strchr(walk, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(walk, 0777) != 0 && errno != EEXIST && errno != ENOENT)
			cause = errno;
		*slash = '/';
	}
	free(walk);
	if (mkdir(path, 0777) == 0 || (errno == EEXIST && file_is_folder(path)))
		return true;
	errno = errno == ENOENT ? cause : errno;
	return fail(error, path, "create the folder");
}

bool folder_names(struct arena *arena, const char *path, struct strings *names)
{
	DIR *folder = opendir(path);

	*names = (struct strings){ 0 };
	if (!folder)
		return false;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			ARENA_PUSH(arena, *names, arena_strdup(arena, entry->d_name));
	closedir(folder);
	return true;
}

struct walk {
	const char *root;
	const char *real_root; /* ends in a slash */
	size_t entries;        /* so far; links can make very many of a few */
	struct arena *arena;
	struct strings *paths, *unfollowed;
	struct error *error;
	bool enters_libs, skips_links;
};

struct ancestor {
	const struct ancestor *parent;
	struct stat status;
};

static bool closes_a_loop(const struct ancestor *folder)
{
	for (const struct ancestor *above = folder->parent; above; above = above->parent)
		if (above->status.st_dev == folder->status.st_dev &&
		    above->status.st_ino == folder->status.st_ino)
			return true;
	return false;
}

static bool is_listed(const struct walk *walk, const char *real)
{
	size_t size = strlen(walk->real_root);
	const char *slashed = arena_printf(walk->arena, "%s/", real);

	return strncmp(slashed, walk->real_root, size) == 0 && !strstr(slashed + size - 1, "/.");
}

/* libtool's links lead into .libs, which is listed although it is hidden. */
static bool is_in_libs(const struct walk *walk, const char *real)
{
	const char *folder = path_parent(walk->arena, real);

	return text_equal(path_name(folder), ".libs") &&
	       is_listed(walk, path_parent(walk->arena, folder));
}

static void pass_over_link(const struct walk *walk, const char *path)
{
	char real[PATH_MAX];

	if (walk->unfollowed && realpath(path, real) && !is_listed(walk, real) &&
	    !is_in_libs(walk, real))
		ARENA_PUSH(walk->arena, *walk->unfollowed, path + strlen(walk->root) + 1);
}

static bool stays_inside(const struct walk *walk, const char *path)
{
	char real[PATH_MAX];

	if (!realpath(path, real))
		return fail(walk->error, path, "read");
	return is_listed(walk, real) ||
	       error_set(
		       walk->error,
		       "%s: this link leads out of the folder, or to something hidden; put a copy there",
		       path);
}

static bool list_path(struct walk *walk, const char *path, const struct ancestor *parent)
{
	struct ancestor self = { .parent = parent };

	if (stat(path, &self.status) != 0)
		return fail(walk->error, path, "read");
	if (parent && ++walk->entries > MOST_ENTRIES)
		return error_set(walk->error, "%s: the folder has more than %d entries", walk->root,
				 MOST_ENTRIES);
	if (parent && S_ISREG(self.status.st_mode))
		VEC_PUSH(*walk->paths, path + strlen(walk->root) + 1);
	if (parent && (!S_ISDIR(self.status.st_mode) || closes_a_loop(&self)))
		return true;
	DIR *folder = opendir(path);
	bool ok = true;

	if (!folder)
		return fail(walk->error, path, "read the folder");
	while (ok) {
		errno = 0;
		const struct dirent *entry = readdir(folder);

		if (!entry) {
			ok = !errno || fail(walk->error, path, "read the folder");
			break;
		}
		if (entry->d_name[0] == '.' &&
		    !(walk->enters_libs && strcmp(entry->d_name, ".libs") == 0))
			continue;
		const char *below = arena_printf(walk->arena, "%s/%s", path, entry->d_name);
		bool is_link = (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) &&
			       readlink(below, &(char){ 0 }, 1) > 0;

		if (is_link && (walk->skips_links || strstr(below + strlen(walk->root), "/.libs")))
			pass_over_link(walk, below);
		else
			ok = (!is_link || stays_inside(walk, below)) &&
			     list_path(walk, below, &self);
	}
	closedir(folder);
	return ok;
}

static bool find_real_root(struct walk *walk)
{
	char real[PATH_MAX];

	if (!realpath(walk->root, real))
		return fail(walk->error, walk->root, "read");
	walk->real_root = arena_printf(walk->arena, "%s/", real[1] ? real : "");
	return true;
}

static bool list_all(struct walk *walk)
{
	bool ok = find_real_root(walk) && list_path(walk, walk->root, NULL);

	VEC_SORT(*walk->paths, strings_order);
	return ok;
}

bool folder_list(const char *root, struct arena *arena, struct strings *paths, struct error *error)
{
	return list_all(&(struct walk){ root, .arena = arena, .paths = paths, .error = error });
}

bool folder_list_build(const char *root, bool skips_links, struct arena *arena,
		       struct strings *paths, struct strings *unfollowed, struct error *error)
{
	return list_all(&(struct walk){ root, .arena = arena, .paths = paths, .error = error,
					.unfollowed = unfollowed, .enters_libs = true,
					.skips_links = skips_links });
}

bool folder_check_holds(const char *root, const char *path, struct error *error)
{
	struct arena arena = { 0 };
	struct walk walk = { .root = root, .arena = &arena, .error = error };
	bool ok = find_real_root(&walk) && stays_inside(&walk, path);

	arena_release(&arena);
	return ok;
}

/* Removes a folder's files, until it meets a folder: then it extends `path` and returns true. */
static bool empty_or_descend(char path[PATH_MAX])
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[1024];
	size_t end = strlen(path);
	bool descends = false;
	ssize_t size;

	if (fd < 0)
		return false;
	while (!descends && (size = getdents64(fd, entries, sizeof entries)) > 0) {
		for (ssize_t at = 0; !descends && at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			const char *name = entry->d_name;

			descends = strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
				   unlinkat(fd, name, 0) != 0 && errno == EISDIR &&
				   end + 1 + strlen(name) < PATH_MAX;
			if (descends) {
				path[end] = '/';
				memcpy(path + end + 1, name, strlen(name) + 1);
			}
			at += entry->d_reclen;
		}
	}
	close(fd);
	return descends;
}

void folder_remove(const char *root)
{
	size_t top = strlen(root);
	char path[PATH_MAX];

	if (unlink(root) == 0 || top >= sizeof path)
		return;
	memcpy(path, root, top + 1);
	for (;;) {
		if (empty_or_descend(path))
			continue;
		if (rmdir(path) != 0 || !path[top])
			return;
		*strrchr(path, '/') = '\0';
	}
}

char *path_join(struct arena *arena, const char *folder, const char *name)
{
	return arena_printf(arena, "%s/%s", folder, name);
}

char *path_normalise(struct arena *arena, const char *path)
{
	char *clean = arena_strdup(arena, path);
	size_t root = *path == '/', size = root, fixed = root; /* no ".." takes these back */

	while (*(path += strspn(path, "/"))) {
		struct span step = { path, strcspn(path, "/") };

		path += step.size;
		if (span_is(step, "..") && (root || size > fixed)) {
			while (size > fixed && clean[--size] != '/')
				;
		} else if (!span_is(step, ".")) {
			if (size > root)
				clean[size++] = '/';
			memcpy(clean + size, step.data, step.size);
			size += step.size;
			fixed = span_is(step, "..") ? size : fixed;
		}
	}
	clean[size] = '\0';
	return clean;
}

char *path_confine(struct arena *arena, const char *path)
{
	char *clean = path_normalise(arena, path);

	return *clean == '/' || text_equal(clean, "..") || text_starts(clean, "../") ? NULL : clean;
}

char *path_parent(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return arena_strdup(arena, ".");
	return arena_copy(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
