#include "base/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_map(const char *path, struct span *file, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status = { 0 };
	const void *data = MAP_FAILED;

	if (fd >= 0 && fstat(fd, &status) == 0)
		data = status.st_size
			       ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
			       : "";
	bool ok = data != MAP_FAILED || error_set(error, "cannot read: %s", strerror(errno));

	if (fd >= 0)
		close(fd);
	*file = (struct span){ data, (size_t)status.st_size };
	return ok;
}

void file_map_forget(struct span part)
{
	size_t into_page = (uintptr_t)part.data % (size_t)sysconf(_SC_PAGESIZE);

	if (part.size)
		madvise((void *)(part.data - into_page), into_page + part.size, MADV_DONTNEED);
}

void file_unmap(struct span file)
{
	if (file.size)
		munmap((void *)file.data, file.size);
}
