/* entry.h - what the driver's entry points share. */
#ifndef KREPLAY_CPU_DRIVER_ENTRY_H
#define KREPLAY_CPU_DRIVER_ENTRY_H

#include "cpu/engine.h"

#define EXPORTED __attribute__((visibility("default")))
#define EXPORT_CALL(name, parameters) EXPORTED name##_fn name;
CUDA_CALLS(EXPORT_CALL)
EXPORTED cpu_report_fn kreplayCpuReport;

enum need { NEED_NOTHING, NEED_INIT, NEED_CONTEXT };

/* Takes the driver's one lock, and returns why the call cannot go on, if so. */
CUresult driver_enter(enum need need);
void driver_leave(const CUresult *entered);

/* Holds the lock until the enclosing function returns. */
#define ENTER(need)                                                                                \
	const CUresult entered __attribute__((cleanup(driver_leave))) = driver_enter(need);        \
	if (entered)                                                                               \
	return entered

#endif
