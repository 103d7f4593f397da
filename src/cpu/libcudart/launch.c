/* launch.c - launching kernels, and asking about them. */
#include "cpu/libcudart/runtime.h"

enum { MOST_NESTED_LAUNCHES = 16 };

/* The driver gives one error for any launch that it refuses. */
static bool is_bad_shape(const cudaLaunchConfig_t *config, CUfunction function)
{
	const unsigned sizes[] = { config->blockDim.x, config->blockDim.y, config->blockDim.z,
				   config->gridDim.x,  config->gridDim.y,  config->gridDim.z };
	int most = 0;

	for (int i = 0; i < 6; i++) {
		DRIVER(cuDeviceGetAttribute, &most, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + i, 0);
		if (!sizes[i] || sizes[i] > (unsigned)most)
			return true;
	}
	DRIVER(cuFuncGetAttribute, &most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
	return sizes[0] * sizes[1] * sizes[2] > (unsigned)most;
}

static cudaError_t launch(const cudaLaunchConfig_t *config, const void *kernel, void **params)
{
	CUfunction function;
	cudaError_t result = config ? registry_function(kernel, &function) : cudaErrorInvalidValue;

	if (result)
		return runtime_launched(result);
	dim3 grid = config->gridDim, block = config->blockDim;
	CUlaunchConfig same = { { grid.x, grid.y, grid.z },
				{ block.x, block.y, block.z },
				config->dynamicSmemBytes > UINT32_MAX ? UINT32_MAX
								      : config->dynamicSmemBytes,
				config->stream,
				config->attrs,
				config->numAttrs };

	result = DRIVER(cuLaunchKernelEx, &same, function, params, NULL);
	return result == cudaErrorInvalidValue && is_bad_shape(config, function)
		       ? cudaErrorInvalidConfiguration
		       : runtime_launched(result);
}

#define LAUNCH(name, attributes, count)                                                            \
	API(name, PTSZ,                                                                            \
	    (const void *kernel, dim3 grid, dim3 block, void **params, size_t shared,              \
	     CUstream stream),                                                                     \
	    launch(&(cudaLaunchConfig_t){ grid, block, shared, stream, attributes, count },        \
		   kernel, params))

static CUlaunchAttribute cooperative = { CU_LAUNCH_ATTRIBUTE_COOPERATIVE, { .numbers = { 1 } } };

LAUNCH(cudaLaunchKernel, NULL, 0)
LAUNCH(__cudaLaunchKernel, NULL, 0)
LAUNCH(cudaLaunchCooperativeKernel, &cooperative, 1)
API(cudaLaunchKernelExC, PTSZ,
    (const cudaLaunchConfig_t *config, const void *kernel, void **params),
    launch(config, kernel, params))

/* What stands between <<< and >>> waits here while the arguments, which may launch kernels
 * themselves, are evaluated. */
static _Thread_local cudaLaunchConfig_t pushed[MOST_NESTED_LAUNCHES];
static _Thread_local size_t pushed_count;

static cudaError_t push(cudaLaunchConfig_t config)
{
	if (pushed_count == MOST_NESTED_LAUNCHES)
		return cudaErrorMemoryAllocation;
	pushed[pushed_count++] = config;
	return cudaSuccess;
}

static cudaError_t pop(dim3 *grid, dim3 *block, size_t *shared, CUstream *stream)
{
	if (!pushed_count)
		return cudaErrorMissingConfiguration;
	const cudaLaunchConfig_t *config = &pushed[--pushed_count];

	*grid = config->gridDim;
	*block = config->blockDim;
	*shared = config->dynamicSmemBytes;
	*stream = config->stream;
	return cudaSuccess;
}

API_AFTER(0, __cudaPushCallConfiguration, PLAIN,
	  (dim3 grid, dim3 block, size_t shared, CUstream stream),
	  push((cudaLaunchConfig_t){ grid, block, shared, stream, NULL, 0 }))
API_AFTER(0, __cudaPopCallConfiguration, PLAIN,
	  (dim3 * grid, dim3 *block, size_t *shared, CUstream *stream),
	  pop(grid, block, shared, stream))
/* Generated code keeps this handle for good, so it is the stub, which outlives a reset. */
API_AFTER(0, __cudaGetKernel, PLAIN, (const void **handle, const void *stub), ANSWER(handle, stub))

static int attribute(CUfunction function, CUfunction_attribute which)
{
	int value = 0;

	DRIVER(cuFuncGetAttribute, &value, which, function);
	return value;
}

#define ATTRIBUTE(name) attribute(function, CU_FUNC_ATTRIBUTE_##name)

static struct cudaFuncAttributes describe(CUfunction function)
{
	return (struct cudaFuncAttributes){
		.sharedSizeBytes = ATTRIBUTE(SHARED_SIZE_BYTES),
		.constSizeBytes = ATTRIBUTE(CONST_SIZE_BYTES),
		.localSizeBytes = ATTRIBUTE(LOCAL_SIZE_BYTES),
		.maxThreadsPerBlock = ATTRIBUTE(MAX_THREADS_PER_BLOCK),
		.numRegs = ATTRIBUTE(NUM_REGS),
		.ptxVersion = ATTRIBUTE(PTX_VERSION),
		.binaryVersion = ATTRIBUTE(BINARY_VERSION),
		.maxDynamicSharedSizeBytes = ATTRIBUTE(MAX_DYNAMIC_SHARED_SIZE_BYTES),
		.preferredShmemCarveout = ATTRIBUTE(PREFERRED_SHARED_MEMORY_CARVEOUT),
	};
}

/* The parameter `function` may be a host stub. */
#define WITH_FUNCTION(result) (registry_function(function, &function) ?: (result))
#define FORWARD_KERNEL(name, call)                                                                 \
	API_LIKE(name, call, WITH_FUNCTION(DRIVER(call, CALL_ARGS(call))))

FORWARD_KERNEL(cudaFuncGetName, cuFuncGetName)
FORWARD_KERNEL(cudaFuncGetParamInfo, cuFuncGetParamInfo)
FORWARD_KERNEL(cudaFuncSetAttribute, cuFuncSetAttribute)
FORWARD_KERNEL(cudaFuncSetCacheConfig, cuFuncSetCacheConfig)
FORWARD_KERNEL(cudaFuncSetSharedMemConfig, cuFuncSetSharedMemConfig)
FORWARD_KERNEL(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
	       cuOccupancyMaxActiveBlocksPerMultiprocessor)
FORWARD_KERNEL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
	       cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
/* The CPU device's answers do not depend on the configuration. */
#define FORWARD_CLUSTERS(name, call)                                                               \
	API(name, PLAIN, (int *out, CUfunction function, const cudaLaunchConfig_t *config),        \
	    config ? WITH_FUNCTION(DRIVER(call, out, function, &(CUlaunchConfig){ 0 }))            \
		   : cudaErrorInvalidValue)

FORWARD_CLUSTERS(cudaOccupancyMaxPotentialClusterSize, cuOccupancyMaxPotentialClusterSize)
FORWARD_CLUSTERS(cudaOccupancyMaxActiveClusters, cuOccupancyMaxActiveClusters)
API(cudaFuncGetAttributes, PLAIN, (struct cudaFuncAttributes * out, CUfunction function),
    WITH_FUNCTION(ANSWER(out, describe(function))))
API(cudaGetKernel, PLAIN, (CUfunction * out, CUfunction function),
    WITH_FUNCTION(ANSWER(out, function)))
EXPORT_ALIAS(cudaGetKernel, cudaGetFuncBySymbol)
API(cudaKernelSetAttributeForDevice, PLAIN,
    (CUfunction function, CUfunction_attribute which, int value, int device),
    WITH_FUNCTION(DRIVER(cuKernelSetAttribute, which, value, function, device)))
