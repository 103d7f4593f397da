/* Tells the toolkit's headers, which are not recorded, from a project's own. */
#include "recorder/hook/compiler.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A toolkit may share its folder with anything (/usr/include, a conda prefix), so go by name too.
 */
static const char *const cuda_names[] = {
	"builtin_types.h",
	"cccl/",
	"channel_descriptor.h",
	"common_functions.h",
	"cooperative_groups",
	"crt/",
	"cub/",
	"cuComplex.h",
	"cuda.h",
	"cuda/",
	"cuda_",
	"curand",
	"device_",
	"driver_",
	"host_config.h",
	"host_defines.h",
	"library_types.h",
	"math_constants.h",
	"math_functions.h",
	"mma.h",
	"nv/",
	"nvfunctional",
	"sm_",
	"surface_",
	"texture_",
	"thrust/",
	"vector_functions.h",
	"vector_types.h",
};

/* NVIDIA's wheels for CUDA 12 split the headers, so not every folder has the marker below. */
static const char *const wheel_folders[] = { "/nvidia/cuda_cccl/include/",
					     "/nvidia/cuda_nvcc/include/",
					     "/nvidia/curand/include/" };

static bool is_toolkit_folder(const char *path, int size)
{
	char marker[PATH_MAX + 32];

	for (size_t i = 0; i < sizeof wheel_folders / sizeof *wheel_folders; i++)
		if (span_contains((struct span){ path, (size_t)size }, wheel_folders[i]))
			return true;
	snprintf(marker, sizeof marker, "%.*scuda_runtime_api.h", size, path);
	return access(marker, F_OK) == 0;
}

bool header_is_cudas(const char *path)
{
	for (const char *at = path; (at = strstr(at, "/include/")); at++) {
		const char *name = at + strlen("/include/");

		for (size_t i = 0; i < sizeof cuda_names / sizeof *cuda_names; i++)
			if (span_starts(span_of(name), cuda_names[i]) &&
			    is_toolkit_folder(path, (int)(name - path)))
				return true;
	}
	return false;
}

struct span read_whole_file(const char *path)
{
	int fd = openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END), done = 0;
	char *data = size >= 0 && size < INT_MAX ? calloc((size_t)size + 1, 1) : NULL;

	for (ssize_t got; data && (got = pread(fd, data + done, (size_t)(size - done), done)) > 0;)
		done += got;
	if (fd >= 0)
		close(fd);
	if (data && done == size)
		return (struct span){ data, (size_t)size };
	free(data);
	return (struct span){ 0 };
}
