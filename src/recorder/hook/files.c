/* files.c - the files that a process opens: NVRTC's are noted, and two tools are given others.
 *
 * What these wrappers call opens its own files with openat, and so does not come back here.
 */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "recorder/hook/compiler.h"
#include "recorder/hook/driver.h"
#include "recorder/hook/test_name.h"

static bool is_linker(void)
{
	const char *program = program_invocation_short_name, *dash = strrchr(program, '-');
	struct span name = span_of(dash ? dash + 1 : program); /* x86_64-linux-gnu-ld */

	return span_is(name, "ld") || span_starts(name, "ld.") || span_is(name, "mold") ||
	       span_starts(span_of(program), "ld.");
}

/* No preloaded library can stand in for a static libcudart. So a linker that opens one, however it
 * was told to, reads the shared one beside it, and the program then runs on a GPU too. */
static const char *shared_runtime_for(const char *path, char *shared)
{
	if (!path || !is_linker() || strcmp(basename(path), "libcudart_static.a") != 0 ||
	    !journal_is_on_cpu())
		return path;
	for (int major = 13; major >= 12; major--) {
		snprintf(shared, PATH_MAX, "%.*slibcudart.so.%d", (int)(basename(path) - path),
			 path, major);
		if (access(path, F_OK) == 0 && access(shared, R_OK) == 0)
			return shared;
	}
	return path;
}

/* NVRTC opens every header that it includes with fopen. The driver that it calls reads files too.
 */
static FILE *open_stream(__typeof__(fopen) *real, const void *caller, const char *path,
			 const char *mode)
{
	char shared[PATH_MAX];
	FILE *file = real(shared_runtime_for(path, shared), mode);

	if (file && compiler_is_running() && !strstr(interpose_file_of(caller), "libcuda.so"))
		compiler_note_opened(path, mode);
	return file && *mode == 'r' ? test_name_tell_ctest(file, path) : file;
}

#define WRAPPERS(fopen_name, open_name)                                                            \
	static void *next_##fopen_name, *next_##open_name;                                         \
	EXPORTED FILE *fopen_name(const char *filename, const char *modes)                         \
	{                                                                                          \
		return open_stream(interpose_libc(#fopen_name, &next_##fopen_name),                \
				   __builtin_return_address(0), filename, modes);                  \
	}                                                                                          \
	EXPORTED int open_name(const char *file, int oflag, ...)                                   \
	{                                                                                          \
		__typeof__(open) *real = interpose_libc(#open_name, &next_##open_name);            \
		char shared[is_linker() ? PATH_MAX : 1];                                           \
		va_list rest;                                                                      \
                                                                                                   \
		va_start(rest, oflag);                                                             \
		int mode = __OPEN_NEEDS_MODE(oflag) ? va_arg(rest, int) : 0;                       \
                                                                                                   \
		va_end(rest);                                                                      \
		return real(shared_runtime_for(file, shared), oflag, mode);                        \
	}
WRAPPERS(fopen, open)
WRAPPERS(fopen64, open64)

/* Programs call open where it is not safe to call the dynamic loader, as after a fork. */
__attribute__((constructor)) static void find_open(void)
{
	interpose_libc("open", &next_open);
	interpose_libc("open64", &next_open64);
}
