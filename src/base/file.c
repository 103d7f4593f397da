#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool file_read(const char *path, struct strbuf *out, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	ssize_t got;

	if (fd < 0)
		return fail(error, path, "read");
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		strbuf_reserve(out, (size_t)status.st_size + 1);
	do {
		if (out->capacity <= out->size + 1)
			strbuf_reserve(out, 4096);
		got = read(fd, out->data + out->size, out->capacity - out->size - 1);
		if (got > 0)
			strbuf_set_size(out, out->size + (size_t)got);
	} while (got > 0 || (got < 0 && errno == EINTR));
	bool ok = got == 0 || fail(error, path, "read");

	close(fd);
	return ok;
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

/* Sets errno on failure. */
static bool open_and_write(const char *path, int flags, struct span data)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);

	if (fd < 0)
		return false;
	bool wrote = file_write_all(fd, data.data, data.size);

	return close(fd) == 0 && wrote;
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
	const char *draft = arena_printf(&arena, "%s/.kreplay-%d.tmp", folder, (int)getpid());
	bool ok = folder_create(folder, error);

	if (ok &&
	    (!open_and_write(draft, O_TRUNC | O_NOFOLLOW, data) || rename(draft, path) != 0)) {
		ok = fail(error, path, "write");
		unlink(draft);
	}
	arena_release(&arena);
	return ok;
}

bool file_append(const char *path, struct span data, struct error *error)
{
	return open_and_write(path, O_APPEND, data) || fail(error, path, "write");
}

bool folder_create(const char *path, struct error *error)
{
	if (file_is_folder(path))
		return true;
	char *walk = xstrdup(path);

	for (char *slash = strchr(walk, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(walk, 0777);
		*slash = '/';
	}
	free(walk);
	if (mkdir(path, 0777) == 0 || (errno == EEXIST && file_is_folder(path)))
		return true;
	return fail(error, path, "create the folder");
}

struct walk {
	size_t root_size;
	struct arena *arena;
	struct strings *paths;
	struct error *error;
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

static bool list_path(const struct walk *walk, const char *path, const struct ancestor *parent)
{
	struct ancestor self = { .parent = parent };

	if (stat(path, &self.status) != 0)
		return fail(walk->error, path, "read");
	if (parent && S_ISREG(self.status.st_mode))
		VEC_PUSH(*walk->paths, path + walk->root_size + 1);
	if (parent && (!S_ISDIR(self.status.st_mode) || closes_a_loop(&self)))
		return true;
	DIR *folder = opendir(path);
	bool ok = true;

	if (!folder)
		return fail(walk->error, path, "read the folder");
	for (const struct dirent *entry; ok && (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			ok = list_path(walk,
				       arena_printf(walk->arena, "%s/%s", path, entry->d_name),
				       &self);
	closedir(folder);
	return ok;
}

bool folder_list(const char *root, struct arena *arena, struct strings *paths, struct error *error)
{
	struct walk walk = { strlen(root), arena, paths, error };
	bool ok = list_path(&walk, root, NULL);

	VEC_SORT(*paths, strings_order);
	return ok;
}

static void remove_at(int parent, const char *name)
{
	if (unlinkat(parent, name, 0) == 0)
		return;
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[1024];
	ssize_t size;

	if (fd < 0)
		return;
	while ((size = getdents64(fd, entries, sizeof entries)) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);

			if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
				remove_at(fd, entry->d_name);
			at += entry->d_reclen;
		}
	}
	close(fd);
	unlinkat(parent, name, AT_REMOVEDIR);
}

void folder_remove(const char *path)
{
	remove_at(AT_FDCWD, path);
}

char *path_confine(struct arena *arena, const char *path)
{
	char *clean = arena_alloc(arena, strlen(path) + 1, 1);
	size_t size = 0;

	if (*path == '/')
		return NULL;
	for (; *path; path += strspn(path, "/")) {
		struct span step = { path, strcspn(path, "/") };

		path += step.size;
		if (span_is(step, "..")) {
			if (!size)
				return NULL;
			while (size && clean[--size] != '/')
				;
		} else if (!span_is(step, ".")) {
			if (size)
				clean[size++] = '/';
			memcpy(clean + size, step.data, step.size);
			size += step.size;
		}
	}
	clean[size] = '\0';
	return clean;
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
