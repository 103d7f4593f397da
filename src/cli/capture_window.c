#include "cli/capture_window.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"

#define OPENED "kreplay-first-capture"
#define CLOSED "kreplay-last-capture"

static const char *marker(const char *name, struct arena *arena)
{
	const char *temp = environment_get("RUNNER_TEMP", NULL);

	return temp ? path_join(arena, temp, name) : NULL;
}

static void mark(const char *path, int flags)
{
	int fd = path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0644) : -1;

	if (fd >= 0)
		close(fd);
}

void capture_window_open(struct arena *arena)
{
	mark(marker(OPENED, arena), O_EXCL);
}

void capture_window_close(struct arena *arena)
{
	mark(marker(CLOSED, arena), O_TRUNC);
}

/* In nanoseconds; 0 if there is no such file. */
static int64_t written_at(const char *path)
{
	struct stat status;

	if (!path || stat(path, &status) != 0)
		return 0;
	return status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
}

bool capture_window_excludes(const char *path, struct arena *arena)
{
	int64_t opened = written_at(marker(OPENED, arena));
	int64_t closed = written_at(marker(CLOSED, arena)), written = written_at(path);

	return opened && closed && written && (written < opened || written > closed);
}
