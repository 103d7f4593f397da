/* driver.h - the questions that the hook itself asks the driver. */
#ifndef KREPLAY_RECORDER_HOOK_DRIVER_H
#define KREPLAY_RECORDER_HOOK_DRIVER_H

#include "binary/image.h"
#include "cuda/cpu_device.h"
#include "cuda/operations.h"
#include "recorder/hook/interpose.h"
#include "recorder/hook/journal.h"

struct driver {
	cpu_report_fn *cpu_report;   /* NULL unless this is the CPU device */
	cpu_recover_fn *cpu_recover; /* likewise */
	cpu_host_fn *cpu_host;       /* likewise */
	image_zstd_fn *zstd;         /* the system's, if it has one; for fat binaries */
	unsigned arch;               /* 80 for sm_80 */
	bool host_may_touch_managed;
};

/* Valid once driver_enter() has been called. */
extern struct driver driver;

/* An old driver lacks some calls, which then count as having failed. */
#define DRIVER_ANSWERS(name, ...) (DRIVER(name, __VA_ARGS__) == CUDA_SUCCESS)

/* Finds the queries in the library that holds `real`, then takes the journal's lock. */
void driver_enter(void *real);
/* Enters only if a call succeeded and its work is to run, and says whether it did. */
bool driver_enter_work(void *real, int result, CUstream stream);
/* Passes on what the CPU device says of a failure, which the result alone does not tell. `kernel`
 * may be NULL. Returns true if a kernel ran and was stopped: a GPU would have accepted that launch,
 * so it is to be recorded. The device then goes on working, so that later tests can pass. */
bool driver_explain_failure(const char *kernel);

/* A hook that runs a statement, with the lock, once the real call has succeeded; but not if what
 * it gave to `stream` went into a graph. */
#define HOOK_WORK(name, stream, ...)                                                               \
	HOOK(name)                                                                                 \
	{                                                                                          \
		int result = real(CALL_ARGS(name));                                                \
                                                                                                   \
		if (driver_enter_work(real, result, stream)) {                                     \
			__VA_ARGS__;                                                               \
			journal_unlock();                                                          \
		}                                                                                  \
		return result;                                                                     \
	}
#define HOOK_AFTER(name, ...) HOOK_WORK(name, CU_STREAM_LEGACY, __VA_ARGS__)

#endif
