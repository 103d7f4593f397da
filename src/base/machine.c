#include "base/machine.h"

#include <sched.h>
#include <unistd.h>

#include "base/file.h"

/* The number at `index` among the words of a cgroup file; 0 if it is absent or no limit. */
static uint64_t read_limit(const char *path, int index)
{
	struct strbuf text = STRBUF_INIT;
	struct error ignored;
	long long value = 0;

	if (file_read(path, &text, &ignored)) {
		char *at = text.data;

		for (int i = 0; i <= index; i++)
			value = strtoll(at, &at, 10);
	}
	strbuf_release(&text);
	return value > 0 ? (uint64_t)value : 0;
}

unsigned machine_usable_cores(void)
{
	uint64_t quota = read_limit("/sys/fs/cgroup/cpu.max", 0);
	uint64_t period = read_limit("/sys/fs/cgroup/cpu.max", 1);
	cpu_set_t allowed;
	long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
			     ? CPU_COUNT(&allowed)
			     : sysconf(_SC_NPROCESSORS_ONLN);

	if (!quota) {
		quota = read_limit("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", 0);
		period = read_limit("/sys/fs/cgroup/cpu/cpu.cfs_period_us", 0);
	}
	if (quota && period)
		cores = MIN_OF(cores, (long)((quota + period - 1) / period));
	return (unsigned)MAX_OF(cores, 1);
}

uint64_t machine_usable_memory(void)
{
	uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t limit = read_limit("/sys/fs/cgroup/memory.max", 0);

	if (!limit)
		limit = read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes", 0);
	return limit ? MIN_OF(limit, physical) : physical;
}
