/* worker.c - what a worker needs under the sanitizers. */
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <sys/resource.h>
#include <unistd.h>

enum { OUT_OF_THE_WAY = 20 };

int __real_setrlimit(int resource, const struct rlimit *limit);
int __wrap_setrlimit(int resource, const struct rlimit *limit);

/* It may not start a symbolizer. addr2line finds a report's offsets in parts/kreplay-worker. */
const char *__asan_default_options(void)
{
	return RUNTIME_OPTIONS ":symbolize=0";
}

/* A confined worker could open no file to report in, nor read its own memory map. */
__attribute__((constructor)) static void prepare_for_confinement(void)
{
	int opened = open(REPORTS "/workers", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	long moved = fcntl(opened, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);

	close(opened);
	if (moved >= 0)
		__sanitizer_set_report_fd((void *)moved);
	__sanitizer_sandbox_on_notify(NULL);
}

/* Shadow memory counts as data, and is terabytes. */
int __wrap_setrlimit(int resource, const struct rlimit *limit)
{
	return resource == RLIMIT_DATA ? 0 : __real_setrlimit(resource, limit);
}
