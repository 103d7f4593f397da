/* types.h - the Runtime API's own errors and structures, checked by tests/cpu/test_cudart.py. */
#ifndef KREPLAY_CPU_LIBCUDART_TYPES_H
#define KREPLAY_CPU_LIBCUDART_TYPES_H

#include "cuda/cuda_types.h"

#ifndef RUNTIME_VERSION
#define RUNTIME_VERSION 13000
#endif
#define IS_CUDA_12 (RUNTIME_VERSION < 13000)

/* Each row: name, value, and the words of cudaGetErrorString, which programs search. */
#define RUNTIME_ERRORS(ROW)                                                                        \
	ROW(cudaSuccess, 0, "no error")                                                            \
	ROW(cudaErrorInvalidValue, 1, "invalid argument")                                          \
	ROW(cudaErrorMemoryAllocation, 2, "out of memory")                                         \
	ROW(cudaErrorInitializationError, 3, "initialization error")                               \
	ROW(cudaErrorCudartUnloading, 4, "driver shutting down")                                   \
	ROW(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                    \
	ROW(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                              \
	ROW(cudaErrorInvalidSymbol, 13, "invalid device symbol")                                   \
	ROW(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")              \
	ROW(cudaErrorInsufficientDriver, 35,                                                       \
	    "CUDA driver version is insufficient for CUDA runtime version")                        \
	ROW(cudaErrorMissingConfiguration, 52, "__global__ function call is not configured")       \
	ROW(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                         \
	ROW(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                          \
	ROW(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                 \
	ROW(cudaErrorInvalidKernelImage, 200, "device kernel image is invalid")                    \
	ROW(cudaErrorDeviceUninitialized, 201, "invalid device context")                           \
	ROW(cudaErrorNoKernelImageForDevice, 209,                                                  \
	    "no kernel image is available for execution on the device")                            \
	ROW(cudaErrorInvalidPtx, 218, "a PTX JIT compilation failed")                              \
	ROW(cudaErrorUnsupportedPtxVersion, 222,                                                   \
	    "the provided PTX was compiled with an unsupported toolchain.")                        \
	ROW(cudaErrorFileNotFound, 301, "file not found")                                          \
	ROW(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                        \
	ROW(cudaErrorIllegalState, 401, "the operation cannot be performed in the present state")  \
	ROW(cudaErrorSymbolNotFound, 500, "named symbol not found")                                \
	ROW(cudaErrorNotReady, 600, "device not ready")                                            \
	ROW(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")              \
	ROW(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")         \
	ROW(cudaErrorLaunchTimeout, 702, "the launch timed out and was terminated")                \
	ROW(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled")              \
	ROW(cudaErrorPeerAccessNotEnabled, 705, "peer access has not been enabled")                \
	ROW(cudaErrorAssert, 710, "device-side assert triggered")                                  \
	ROW(cudaErrorHardwareStackError, 714, "hardware stack error")                              \
	ROW(cudaErrorIllegalInstruction, 715, "an illegal instruction was encountered")            \
	ROW(cudaErrorMisalignedAddress, 716, "misaligned address")                                 \
	ROW(cudaErrorInvalidAddressSpace, 717,                                                     \
	    "operation not supported on global/shared address space")                              \
	ROW(cudaErrorInvalidPc, 718, "invalid program counter")                                    \
	ROW(cudaErrorLaunchFailure, 719, "unspecified launch failure")                             \
	ROW(cudaErrorNotSupported, 801, "operation not supported")                                 \
	ROW(cudaErrorStreamCaptureUnsupported, 900,                                                \
	    "operation not permitted when stream is capturing")                                    \
	ROW(cudaErrorGraphExecUpdateFailure, 910,                                                  \
	    "the graph update was not performed because it included changes which violated "       \
	    "constraints specific to instantiated graph update")                                   \
	ROW(cudaErrorInvalidClusterSize, 912,                                                      \
	    "a kernel launch error has occurred due to cluster misconfiguration")                  \
	ROW(cudaErrorUnknown, 999, "unknown error")

typedef int cudaError_t;
#define RUNTIME_ERROR_ENUM(name, value, words) name = (value),
enum { RUNTIME_ERRORS(RUNTIME_ERROR_ENUM) };

enum {
	cudaMemcpyHostToHost = 0,
	cudaMemcpyHostToDevice = 1,
	cudaMemcpyDeviceToHost = 2,
	cudaMemcpyDeviceToDevice = 3,
	cudaMemcpyDefault = 4,

	cudaMemoryTypeManaged = 3,
	cudaInvalidDeviceId = -2,
	cudaDeviceMapHost = 8,
	cudaDeviceMask = 255,
};

typedef struct {
	unsigned x, y, z;
} dim3;

struct cudaExtent {
	size_t width, height, depth;
};

struct cudaPos {
	size_t x, y, z;
};

struct cudaPitchedPtr {
	void *ptr;
	size_t pitch, xsize, ysize;
};

struct runtime_copy_end {
	void *array;
	struct cudaPos position;
	struct cudaPitchedPtr pointer;
};

struct cudaMemcpy3DParms {
	struct runtime_copy_end from, to;
	struct cudaExtent extent;
	int kind;
};

struct cudaMemcpy3DPeerParms {
	struct runtime_copy_end from;
	int from_device;
	struct runtime_copy_end to;
	int to_device;
	struct cudaExtent extent;
};

struct cudaChannelFormatDesc {
	int x, y, z, w, f;
};

struct cudaPointerAttributes {
	int type, device;
	void *devicePointer, *hostPointer;
#if !IS_CUDA_12
	long reserved[8];
#endif
};

struct cudaFuncAttributes {
	size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
	int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA;
	int maxDynamicSharedSizeBytes, preferredShmemCarveout, reserved[22];
};

typedef struct {
	dim3 gridDim, blockDim;
	size_t dynamicSmemBytes;
	CUstream stream;
	CUlaunchAttribute *attrs;
	unsigned numAttrs;
} cudaLaunchConfig_t;

#if IS_CUDA_12
#define ONLY_IN_12(member) int member;
#else
#define ONLY_IN_12(member)
#endif

/* The members in snake case stand for runs of those that are 0 on the CPU device. */
struct cudaDeviceProp {
	char name[256], uuid[16], local_id[12];
	size_t totalGlobalMem, sharedMemPerBlock;
	int regsPerBlock, warpSize;
	size_t memPitch;
	int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
	ONLY_IN_12(clockRate)
	size_t totalConstMem;
	int major, minor;
	size_t textureAlignment, texturePitchAlignment;
	ONLY_IN_12(deviceOverlap)
	int multiProcessorCount;
	ONLY_IN_12(kernelExecTimeoutEnabled)
	int integrated, canMapHostMemory, texture_limits[IS_CUDA_12 ? 41 : 39];
	size_t surfaceAlignment;
	int concurrentKernels, bus_and_engines[6], unifiedAddressing;
	ONLY_IN_12(memoryClockRate)
	int memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize, maxThreadsPerMultiProcessor;
	int priorities_and_l1[3];
	size_t sharedMemPerMultiprocessor;
	int regsPerMultiprocessor, managedMemory, board_and_host[IS_CUDA_12 ? 5 : 4];
	int concurrentManagedAccess, computePreemptionSupported, canUseHostPointerForRegisteredMem;
	int cooperativeLaunch;
	ONLY_IN_12(cooperativeMultiDeviceLaunch)
	size_t sharedMemPerBlockOptin;
	int page_tables[2], maxBlocksPerMultiProcessor, accessPolicyMaxWindowSize;
	size_t reservedSharedMemPerBlock;
	int hostRegisterSupported, array_and_interop[3], memoryPoolsSupported, rdma_and_ipc[6];
	int clusterLaunch, the_rest[64];
};

#endif
