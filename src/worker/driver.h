/* driver.h - the CUDA driver as the executor has loaded it, whether NVIDIA's or the CPU device. */
#ifndef KREPLAY_WORKER_DRIVER_H
#define KREPLAY_WORKER_DRIVER_H

#include "base/wire.h"
#include "cuda/cpu_device.h"
#include "cuda/cuda_api.h"
#include "cuda/cuda_types.h"

/* Beyond CUDA_CALLS, in rows of the same form; tests/gpu checks them against cuda.h. A driver may
 * lack them: only what needs them then fails. */
#define FURTHER_CALLS(ROW)                                                                         \
	ROW(cuLaunchKernelEx,                                                                      \
	    (const CUlaunchConfig *config, CUfunction function, void **params, void **extra))      \
	ROW(cuOccupancyMaxActiveBlocksPerMultiprocessor,                                           \
	    (int *blocks, CUfunction function, int block_size, size_t shared))                     \
	ROW(cuEventCreate, (CUevent * event, unsigned flags))                                      \
	ROW(cuEventRecord, (CUevent event, CUstream stream))                                       \
	ROW(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end))                 \
	ROW(cuMemHostAlloc, (void **start, size_t size, unsigned flags))                           \
	ROW(cuMemHostGetDevicePointer_v2, (CUdeviceptr * address, void *start, unsigned flags))    \
	ROW(cuMemcpyDtoDAsync_v2,                                                                  \
	    (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream))                      \
	ROW(cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t count, CUstream stream)) \
	ROW(cuMemsetD16Async,                                                                      \
	    (CUdeviceptr to, unsigned short value, size_t count, CUstream stream))                 \
	ROW(cuMemsetD32Async, (CUdeviceptr to, unsigned value, size_t count, CUstream stream))     \
	ROW(cuMemsetD2D32Async, (CUdeviceptr to, size_t pitch, unsigned value, size_t width,       \
				 size_t height, CUstream stream))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define DRIVER_FIELD(name, parameters) CUresult(*name) parameters;
extern struct driver {
	CUDA_CALLS(DRIVER_FIELD)
	FURTHER_CALLS(DRIVER_FIELD)
	cpu_report_fn *cpu_report; /* NULL for a GPU's driver */
	CUdevice device;
} driver;

/* Sets every call that the library has; the others give CUDA_ERROR_NOT_SUPPORTED. */
void driver_bind(void *library);
/* Of the open device; 0 if it does not say. */
int driver_attribute(CUdevice_attribute attribute);

/* Handles cross the wire as numbers; kreplay only hands back what it was given. */
void *wire_get_handle(struct wire *request);

/* steps.c: takes one step off the request, and queues it without waiting. */
CUresult step_queue(struct wire *request);

/* timer.c */
CUresult timer_call(struct wire *request, struct wire *reply);

#endif
