/* The hook's journal, which the captured program can write over, joined into a capture. */
#include <sys/mman.h>
#include <unistd.h>

#include "../target.h"
#include "base/file.h"
#include "capture/write.h"
#include "recorder/hook/journal_format.h"
#include "recorder/join.h"

static struct arena mappings;

void *__real_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);

/* Journals stay mapped for good, and the sanitizer cannot see where a mapping ends. */
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (protection != PROT_READ) /* the counters of a coverage build */
		return __real_mmap(address, size, protection, flags, fd, offset);
	void *copy = arena_alloc(&mappings, size, 1);

	return pread(fd, copy, size, offset) == (ssize_t)size ? copy : MAP_FAILED;
}

bool fuzz_one(struct span input)
{
	const char *folder = path_parent(&mappings, fuzz_file(JOURNAL_PREFIX "1", input));
	struct join_settings settings = { .root = folder, .max_contents = 1 << 20 };
	struct join_report report = { 0 };
	struct error error = { "" };
	struct capture *capture = join_journals(folder, &settings, &report, &error);
	bool ok = fuzz_judge(capture, &error) && report.launches;

	EXPECT(!capture || capture_write(capture, folder, "capture.jsonl", NULL, &error));
	capture_free(capture);
	arena_release(&mappings);
	return ok;
}
