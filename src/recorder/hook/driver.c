#include "recorder/hook/driver.h"

#include <dlfcn.h>
#include <stdio.h>

struct driver driver;

static bool any_stream_captured;

static void note_device(void)
{
	char name[256] = "";
	int version = 0, major = 0, minor = 0, concurrent = 0;
	CUdevice device = 0;

	DRIVER(cuCtxGetDevice, &device);
	DRIVER(cuDeviceGetName, name, sizeof name - 1, device);
	DRIVER(cuDriverGetVersion, &version);
	DRIVER(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
	DRIVER(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
	DRIVER(cuDeviceGetAttribute, &concurrent, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
	       device);
	driver.arch = (unsigned)(major * 10 + minor);
	driver.host_may_touch_managed = concurrent;
	event_begin(EVENT_DEVICE);
	event_text(name);
	event_number((uint64_t)version);
	event_number(driver.arch);
	event_end();
}

void driver_enter(void *real)
{
	static bool found;
	static unsigned announced;
	struct driver queries = { 0 };

	if (!__atomic_load_n(&found, __ATOMIC_ACQUIRE)) {
		driver_import(interpose_beside, real);
		queries.cpu_report = interpose_beside(real, CPU_REPORT_SYMBOL);
		queries.cpu_recover = interpose_beside(real, CPU_RECOVER_SYMBOL);
		queries.cpu_host = interpose_beside(real, CPU_HOST_SYMBOL);
		void *zstd = interpose_beside(real, "cuFuncGetParamInfo") && !queries.cpu_report
				     ? NULL
				     : dlopen("libzstd.so.1", RTLD_LAZY);

		queries.zstd = zstd ? dlsym(zstd, "ZSTD_decompress") : NULL;
		dlerror();
	}
	journal_lock();
	if (!found) {
		driver = queries;
		__atomic_store_n(&found, true, __ATOMIC_RELEASE);
	}
	if (journal_is_news(&announced) || !driver.arch)
		note_device();
}

/* Whether work given to the stream goes into a graph instead of running. Needs the lock. */
static bool is_capturing(CUstream stream)
{
	int status = 0;

	/* Of the two streams that NULL may mean, only the per-thread one can be captured. */
	return any_stream_captured && stream != CU_STREAM_LEGACY &&
	       DRIVER_ANSWERS(cuStreamIsCapturing, stream ? stream : CU_STREAM_PER_THREAD,
			      &status) &&
	       status;
}

bool driver_enter_work(void *real, int result, CUstream stream)
{
	if (result != CUDA_SUCCESS)
		return false;
	driver_enter(real);
	if (!is_capturing(stream))
		return true;
	journal_unlock();
	return false;
}

bool driver_explain_failure(const char *kernel)
{
	struct cpu_report report;
	char words[sizeof report.message + 768];

	if (!driver.cpu_report || !driver.cpu_recover)
		return false;
	const char *stopped = driver.cpu_recover();

	driver.cpu_report(&report);
	if (!report.problem && !stopped)
		return false;
	const char *schedule = journal_schedule_name();

	kernel = stopped ? stopped : kernel;
	snprintf(words, sizeof words, "the CPU device %s %s%.256s%s%.400s: %s",
		 report.problem == CPU_PROBLEM_UNSUPPORTED ? "cannot run" : "stopped",
		 kernel ? "the kernel " : "a kernel", kernel ? kernel : "", *schedule ? " in " : "",
		 schedule, report.problem ? report.message : "it faulted");
	journal_advise(words);
	return stopped;
}

HOOK_BEFORE(cuStreamBeginCapture, any_stream_captured = true)
HOOK_BEFORE(cuStreamBeginCapture_v2, any_stream_captured = true)
HOOK_BEFORE(cuStreamBeginCaptureToGraph, any_stream_captured = true)

static int looked_up(int result, const char *name, int version, void **found)
{
	if (result == CUDA_SUCCESS && *found)
		*found = interpose_by_version(name, version, *found);
	return result;
}

HOOK_RETURN(cuGetProcAddress, looked_up(result, name, version, found))
HOOK_RETURN(cuGetProcAddress_v2, looked_up(result, name, version, found))
