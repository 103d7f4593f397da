#include "worker/fence.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Without links or dots; NULL for one that does not exist. The first is the scratch folder. */
static char **roots;
static size_t root_count;

void fence_raise(const char *scratch, const char **readable, size_t readable_count)
{
	roots = calloc(readable_count + 1, sizeof *roots);
	if (!roots)
		abort();
	for (size_t i = 0; i <= readable_count; i++)
		roots[i] = realpath(i ? readable[i - 1] : scratch, NULL);
	root_count = readable_count + 1;
}

static bool is_beneath(const char *path, const char *root)
{
	size_t size = root ? strlen(root) : 0;

	return root && strncmp(path, root, size) == 0 &&
	       (path[size] == '/' || !path[size] || size == strlen("/"));
}

/* For a file that is yet to be made, gives its folder. */
static bool resolve(const char *path, bool writes, char real[PATH_MAX])
{
	const char *slash = strrchr(path, '/');
	char folder[PATH_MAX];
	struct stat status;

	if (realpath(path, real))
		return true;
	if (!writes || lstat(path, &status) == 0 || errno != ENOENT)
		return false;
	snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
	return realpath(folder, real);
}

static bool may_open(const char *path, bool writes)
{
	char real[PATH_MAX];

	if (!root_count)
		return true;
	if (resolve(path, writes, real))
		for (size_t i = 0; i < (writes ? 1 : root_count); i++)
			if (is_beneath(real, roots[i]))
				return true;
	errno = ENOENT;
	return false;
}

static int open_descriptor(const char *path, int flags, va_list rest)
{
	bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
	mode_t mode = creates ? va_arg(rest, mode_t) : 0;

	return may_open(path, creates || flags & (O_ACCMODE | O_TRUNC))
		       ? openat(AT_FDCWD, path, flags, mode)
		       : -1;
}

int open(const char *file, int oflag, ...)
{
	va_list rest;

	va_start(rest, oflag);
	int fd = open_descriptor(file, oflag, rest);

	va_end(rest);
	return fd;
}

FILE *fopen(const char *filename, const char *modes)
{
	FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");

	return may_open(filename, strpbrk(modes, "wa+")) ? next(filename, modes) : NULL;
}

/* --create-pch removes its file first. */
int unlink(const char *name)
{
	return may_open(name, true) ? unlinkat(AT_FDCWD, name, 0) : -1;
}

int remove(const char *filename)
{
	if (unlink(filename) == 0)
		return 0;
	return errno == EISDIR ? rmdir(filename) : -1;
}

/* NVIDIA's libraries are 64-bit, where these are the same. */
int open64(const char *file, int oflag, ...) __attribute__((alias("open")));
FILE *fopen64(const char *filename, const char *modes) __attribute__((alias("fopen")));
