/* device.c - what the runtime says of the devices, and their settings. */
#include "cpu/libcudart/runtime.h"

/* The devices are all alike. */
static int attribute(CUdevice_attribute which)
{
	int value = 0;

	DRIVER(cuDeviceGetAttribute, &value, which, 0);
	return value;
}

#define ATTRIBUTE(name) attribute(CU_DEVICE_ATTRIBUTE_##name)

static cudaError_t describe(struct cudaDeviceProp *out, int device)
{
	if (!out)
		return cudaErrorInvalidValue;
	*out = (struct cudaDeviceProp)
	{
		.sharedMemPerBlock = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK),
		.regsPerBlock = ATTRIBUTE(MAX_REGISTERS_PER_BLOCK),
		.warpSize = ATTRIBUTE(WARP_SIZE), .memPitch = ATTRIBUTE(MAX_PITCH),
		.maxThreadsPerBlock = ATTRIBUTE(MAX_THREADS_PER_BLOCK),
		.maxThreadsDim = { ATTRIBUTE(MAX_BLOCK_DIM_X), ATTRIBUTE(MAX_BLOCK_DIM_Y),
				   ATTRIBUTE(MAX_BLOCK_DIM_Z) },
		.maxGridSize = { ATTRIBUTE(MAX_GRID_DIM_X), ATTRIBUTE(MAX_GRID_DIM_Y),
				 ATTRIBUTE(MAX_GRID_DIM_Z) },
#if IS_CUDA_12
		.clockRate = ATTRIBUTE(CLOCK_RATE), .memoryClockRate = ATTRIBUTE(MEMORY_CLOCK_RATE),
#endif
		.totalConstMem = ATTRIBUTE(TOTAL_CONSTANT_MEMORY),
		.major = ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR),
		.minor = ATTRIBUTE(COMPUTE_CAPABILITY_MINOR),
		.multiProcessorCount = ATTRIBUTE(MULTIPROCESSOR_COUNT),
		.canMapHostMemory = ATTRIBUTE(CAN_MAP_HOST_MEMORY),
		.unifiedAddressing = ATTRIBUTE(UNIFIED_ADDRESSING),
		.memoryBusWidth = ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH),
		.l2CacheSize = ATTRIBUTE(L2_CACHE_SIZE),
		.maxThreadsPerMultiProcessor = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR),
		.sharedMemPerMultiprocessor = ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
		.regsPerMultiprocessor = ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR),
		.managedMemory = ATTRIBUTE(MANAGED_MEMORY),
		.concurrentManagedAccess = ATTRIBUTE(CONCURRENT_MANAGED_ACCESS),
		.cooperativeLaunch = ATTRIBUTE(COOPERATIVE_LAUNCH),
		.sharedMemPerBlockOptin = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
		.maxBlocksPerMultiProcessor = ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR),
		.hostRegisterSupported = ATTRIBUTE(HOST_REGISTER_SUPPORTED),
		.memoryPoolsSupported = ATTRIBUTE(MEMORY_POOLS_SUPPORTED),
		.reservedSharedMemPerBlock = ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK),
		.clusterLaunch = ATTRIBUTE(CLUSTER_LAUNCH),
	};
	return DRIVER(cuDeviceGetName, out->name, sizeof out->name, device)
		       ?: DRIVER(cuDeviceGetUuid_v2, out->uuid, device)
		       ?: DRIVER(cuDeviceTotalMem_v2, &out->totalGlobalMem, device);
}

#define QUERY(name, call)                                                                          \
	API_WITHOUT_CONTEXT(name, PLAIN, (CALL_PARAMS(call)), DRIVER(call, CALL_ARGS(call)))

QUERY(cudaDriverGetVersion, cuDriverGetVersion)
QUERY(cudaGetDeviceCount, cuDeviceGetCount)
QUERY(cudaDeviceGetAttribute, cuDeviceGetAttribute)
QUERY(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId)
QUERY(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer)
QUERY(cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute)
API_AFTER(0, cudaRuntimeGetVersion, PLAIN, (int *version), ANSWER(version, RUNTIME_VERSION))
API_WITHOUT_CONTEXT(cudaGetDevice, PLAIN, (int *device), ANSWER(device, runtime_device()))
API_WITHOUT_CONTEXT(cudaChooseDevice, PLAIN, (int *device, const struct cudaDeviceProp *wanted),
		    wanted ? ANSWER(device, 0) : cudaErrorInvalidValue)
API_WITHOUT_CONTEXT(cudaGetDeviceProperties, PLAIN, (struct cudaDeviceProp * out, int device),
		    ON_DEVICE(device, describe(out, device)))
#if IS_CUDA_12
EXPORT_ALIAS(cudaGetDeviceProperties, cudaGetDeviceProperties_v2)
#endif

static cudaError_t set_flags(int device, unsigned flags)
{
	return flags & ~(unsigned)cudaDeviceMask
		       ? cudaErrorInvalidValue
		       : DRIVER(cuDevicePrimaryCtxSetFlags_v2, device, flags);
}

/* The runtime always lets the device map host memory. */
static cudaError_t get_flags(unsigned *out)
{
	unsigned flags = 0;

	DRIVER(cuDevicePrimaryCtxGetState, runtime_device(), &flags, &(int){ 0 });
	return ANSWER(out, flags | cudaDeviceMapHost);
}

API_WITHOUT_CONTEXT(cudaSetDeviceFlags, PLAIN, (unsigned flags), set_flags(runtime_device(), flags))
API_WITHOUT_CONTEXT(cudaGetDeviceFlags, PLAIN, (unsigned *flags), get_flags(flags))
API(cudaInitDevice, PLAIN, (int device, unsigned flags, unsigned flags_are_valid),
    ON_DEVICE(device, flags_are_valid ? set_flags(device, flags) : cudaSuccess))
API(cudaDeviceGetCacheConfig, PLAIN, (int *config), ANSWER(config, 0))

static cudaError_t reset(void)
{
	registry_forget_modules(runtime_device());
	(void)runtime_waited(cudaSuccess); /* which forgets a kernel's failure */
	return DRIVER(cuDevicePrimaryCtxReset_v2, runtime_device());
}

API_WITHOUT_CONTEXT(cudaDeviceReset, PLAIN, (void), reset())
#if IS_CUDA_12
EXPORT_ALIAS(cudaDeviceReset, cudaThreadExit)
#endif

static cudaError_t set_peer_access(int device, bool allowed, unsigned flags)
{
	CUcontext peer = NULL;

	return runtime_primary(device, &peer)
		       ?: allowed ? DRIVER(cuCtxEnablePeerAccess, peer, flags)
				  : DRIVER(cuCtxDisablePeerAccess, peer);
}

API(cudaDeviceEnablePeerAccess, PLAIN, (int peer, unsigned flags),
    set_peer_access(peer, true, flags))
API(cudaDeviceDisablePeerAccess, PLAIN, (int peer), set_peer_access(peer, false, 0))

#define FIND_CALL(version) DRIVER(cuGetProcAddress_v2, name, found, version, flags, status)
API_WITHOUT_CONTEXT(cudaGetDriverEntryPoint, PTSZ,
		    (const char *name, void **found, uint64_t flags, int *status),
		    FIND_CALL(RUNTIME_VERSION))
API_WITHOUT_CONTEXT(cudaGetDriverEntryPointByVersion, PTSZ,
		    (const char *name, void **found, int version, uint64_t flags, int *status),
		    FIND_CALL(version))
