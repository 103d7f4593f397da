/* driver.h - the questions that the hook itself asks the driver. */
#ifndef KREPLAY_RECORDER_HOOK_DRIVER_H
#define KREPLAY_RECORDER_HOOK_DRIVER_H

#include "binary/image.h"
#include "cuda/cpu_device.h"
#include "cuda/cuda_types.h"
#include "recorder/hook/interpose.h"
#include "recorder/hook/journal.h"

#define DRIVER_QUERIES(ROW)                                                                        \
	ROW(cuDriverGetVersion, (int *version))                                                    \
	ROW(cuCtxGetDevice, (CUdevice * device))                                                   \
	ROW(cuDeviceGetName, (char *name, int size, CUdevice device))                              \
	ROW(cuDeviceGetAttribute, (int *value, int attribute, CUdevice device))                    \
	ROW(cuPointerGetAttribute, (void *value, int attribute, CUdeviceptr address))              \
	ROW(cuMemGetAddressRange_v2, (CUdeviceptr * start, size_t * size, CUdeviceptr address))    \
	ROW(cuModuleLoadData, (void **module, const void *image))                                  \
	ROW(cuStreamIsCapturing, (CUstream stream, int *status))                                   \
	ROW(cuFuncGetName, (const char **name, CUfunction function))                               \
	ROW(cuKernelGetName, (const char **name, CUfunction kernel))                               \
	ROW(cuFuncGetModule, (void **module, CUfunction function))                                 \
	ROW(cuKernelGetLibrary, (void **library, CUfunction kernel))                               \
	ROW(cuFuncGetParamInfo, (CUfunction function, size_t index, size_t * at, size_t * size))   \
	ROW(cuKernelGetParamInfo, (CUfunction kernel, size_t index, size_t * at, size_t * size))   \
	ROW(cuGraphGetNodes, (CUgraph graph, CUgraphNode * nodes, size_t * count))                 \
	ROW(cuGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode * nodes, size_t * count))   \
	ROW(cuGraphNodeGetDependencies_v2,                                                         \
	    (CUgraphNode node, CUgraphNode * nodes, void *edges, size_t *count))                   \
	ROW(cuGraphNodeGetType, (CUgraphNode node, int *type))                                     \
	ROW(cuGraphKernelNodeGetParams, (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1 * params))   \
	ROW(cuGraphKernelNodeGetParams_v2,                                                         \
	    (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v2 * params))                               \
	ROW(cuGraphKernelNodeGetAttribute,                                                         \
	    (CUgraphNode node, int id, CUlaunchAttributeValue *value))                             \
	ROW(cuGraphMemcpyNodeGetParams, (CUgraphNode node, CUDA_MEMCPY3D * params))                \
	ROW(cuGraphMemsetNodeGetParams, (CUgraphNode node, CUDA_MEMSET_NODE_PARAMS * params))      \
	ROW(cuGraphChildGraphNodeGetGraph, (CUgraphNode node, CUgraph * graph))

struct driver {
#define DRIVER_MEMBER(name, params) int(*name) params;
	DRIVER_QUERIES(DRIVER_MEMBER)
	cpu_report_fn *cpu_report;   /* NULL unless this is the CPU device */
	cpu_recover_fn *cpu_recover; /* likewise */
	image_zstd_fn *zstd;         /* the system's, if it has one; for fat binaries */
	unsigned arch;               /* 80 for sm_80 */
	bool host_may_touch_managed;
};

/* Valid once driver_enter() has been called. */
extern struct driver driver;

/* An old driver lacks some calls, which then count as having failed. */
#define DRIVER_ANSWERS(name, ...) (driver.name && driver.name(__VA_ARGS__) == CUDA_SUCCESS)

/* Finds the queries in the library that holds `real`, then takes the journal's lock. */
void driver_enter(void *real);
/* Enters only if a call succeeded and its work is to run, and says whether it did. */
bool driver_enter_work(void *real, int result, CUstream stream);
/* Passes on what the CPU device says of a failure, which the result alone does not tell. `kernel`
 * may be NULL. Returns true if a kernel ran and was stopped: a GPU would have accepted that launch,
 * so it is to be recorded. The device then goes on working, so that later tests can pass. */
bool driver_explain_failure(const char *kernel);

#endif
