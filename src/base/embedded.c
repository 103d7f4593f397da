#include "base/embedded.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"

#define EMBEDDED_EMBED(id, file)                                                                   \
	__asm__(".pushsection .rodata\n"                                                           \
		"part_" #id "_start:\n"                                                            \
		".incbin \"" file "\"\n"                                                           \
		"part_" #id "_end:\n"                                                              \
		".popsection");                                                                    \
	extern const char part_##id##_start[], part_##id##_end[];
EMBEDDED_PARTS(EMBEDDED_EMBED)

#define EMBEDDED_ROW(id, file) { file, part_##id##_start, part_##id##_end },
static const struct {
	const char *file, *start, *end;
} parts[EMBEDDED_COUNT] = { EMBEDDED_PARTS(EMBEDDED_ROW) };

static struct span part_bytes(enum embedded part)
{
	return (struct span){ parts[part].start,
			      (uintptr_t)parts[part].end - (uintptr_t)parts[part].start };
}

const char *embedded_name(enum embedded part)
{
	return parts[part].file;
}

char *embedded_install(enum embedded part, const char *folder, struct arena *arena,
		       struct error *error)
{
	char *path = arena_printf(arena, "%s/%s", folder, parts[part].file);

	if (!file_write(path, part_bytes(part), error))
		return NULL;
	if (chmod(path, 0755) == 0)
		return path;
	error_format(error, "%s: cannot make it executable: %s", path, strerror(errno));
	return NULL;
}

static int open_in_memory(enum embedded part)
{
	struct span bytes = part_bytes(part);
	int fd = memfd_create(parts[part].file, MFD_CLOEXEC);
	struct stat status;

	/* Under vm.memfd_noexec the file is made, but without the right to execute it. */
	if (fd < 0 || (fstat(fd, &status) == 0 && status.st_mode & S_IXUSR &&
		       file_write_all(fd, bytes.data, bytes.size)))
		return fd;
	close(fd);
	return -1;
}

static int open_on_disk(enum embedded part, struct error *error)
{
	struct arena arena = { 0 };
	const char *folder = tempdir_make(&arena, "part", error);
	const char *path = folder ? embedded_install(part, folder, &arena, error) : NULL;
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (path && fd < 0)
		error_format(error, "%s: cannot read: %s", path, strerror(errno));
	arena_release(&arena);
	return fd;
}

int embedded_descriptor(enum embedded part, struct error *error)
{
	static struct {
		bool open;
		int fd;
	} kept[EMBEDDED_COUNT];

	if (!kept[part].open) {
		int fd = open_in_memory(part);

		kept[part].fd = fd >= 0 ? fd : open_on_disk(part, error);
		kept[part].open = kept[part].fd >= 0;
	}
	return kept[part].fd;
}
