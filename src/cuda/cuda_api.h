/* cuda_api.h - the Driver API's handles, errors and attributes. Its calls are in calls.h.
 *
 * Building needs no CUDA toolkit. tests/cpu/test_cuda_api.py checks every value
 * here against NVIDIA's cuda.h. Do not include both in one file.
 */
#ifndef KREPLAY_CUDA_CUDA_API_H
#define KREPLAY_CUDA_CUDA_API_H

#include <stddef.h>

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;

/* Each row: name, value, what cuGetErrorString says on the CPU device. */
#define CUDA_RESULTS(ROW)                                                                          \
	ROW(CUDA_SUCCESS, 0, "no error")                                                           \
	ROW(CUDA_ERROR_INVALID_VALUE, 1, "invalid argument")                                       \
	ROW(CUDA_ERROR_OUT_OF_MEMORY, 2, "out of memory")                                          \
	ROW(CUDA_ERROR_NOT_INITIALIZED, 3, "cuInit has not been called")                           \
	ROW(CUDA_ERROR_DEINITIALIZED, 4, "the driver is shutting down")                            \
	ROW(CUDA_ERROR_STUB_LIBRARY, 34, "the driver is a stub library")                           \
	ROW(CUDA_ERROR_NO_DEVICE, 100, "there is no CUDA device")                                  \
	ROW(CUDA_ERROR_INVALID_DEVICE, 101, "there is no such device")                             \
	ROW(CUDA_ERROR_INVALID_IMAGE, 200, "the module image is not valid")                        \
	ROW(CUDA_ERROR_INVALID_CONTEXT, 201, "there is no valid context")                          \
	ROW(CUDA_ERROR_NO_BINARY_FOR_GPU, 209, "the image holds no code for this device")          \
	ROW(CUDA_ERROR_INVALID_PTX, 218, "the PTX could not be read")                              \
	ROW(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222, "the PTX is newer than the driver")           \
	ROW(CUDA_ERROR_FILE_NOT_FOUND, 301, "the file was not found")                              \
	ROW(CUDA_ERROR_INVALID_HANDLE, 400, "the handle is not valid")                             \
	ROW(CUDA_ERROR_ILLEGAL_STATE, 401, "the object is in no state for that")                   \
	ROW(CUDA_ERROR_NOT_FOUND, 500, "there is no symbol of that name")                          \
	ROW(CUDA_ERROR_NOT_READY, 600, "the work has not finished")                                \
	ROW(CUDA_ERROR_ILLEGAL_ADDRESS, 700, "a kernel made an illegal memory access")             \
	ROW(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701, "the launch needs too many resources")        \
	ROW(CUDA_ERROR_LAUNCH_TIMEOUT, 702, "a kernel ran too long and was stopped")               \
	ROW(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, 704, "peer access is enabled already")         \
	ROW(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, 705, "peer access was not enabled")                \
	ROW(CUDA_ERROR_ASSERT, 710, "an assertion in a kernel failed")                             \
	ROW(CUDA_ERROR_HARDWARE_STACK_ERROR, 714, "a kernel overflowed its stack")                 \
	ROW(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715, "a kernel ran an illegal instruction")            \
	ROW(CUDA_ERROR_MISALIGNED_ADDRESS, 716, "a kernel used a misaligned address")              \
	ROW(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717, "a kernel used the wrong address space")        \
	ROW(CUDA_ERROR_INVALID_PC, 718, "a kernel jumped to an invalid address")                   \
	ROW(CUDA_ERROR_LAUNCH_FAILED, 719, "a kernel failed")                                      \
	ROW(CUDA_ERROR_NOT_SUPPORTED, 801, "the operation is not supported")                       \
	ROW(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803, "the driver and the kernel module differ")     \
	ROW(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900, "not allowed while a stream is captured")  \
	ROW(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, 910, "the graph differs too much for an update") \
	ROW(CUDA_ERROR_INVALID_CLUSTER_SIZE, 912, "the cluster is not valid for this launch")      \
	ROW(CUDA_ERROR_UNKNOWN, 999, "unknown error")

#define CUDA_RESULT_ENUM(name, value, words) name = (value),
enum { CUDA_RESULTS(CUDA_RESULT_ENUM) };
typedef int CUresult;

typedef enum {
	CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
	CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
	CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
	CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
	CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
	CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
	CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
	CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
	CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY = 9,
	CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
	CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK = 12,
	CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
	CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36,
	CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37,
	CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
	CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
	CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING = 41,
	CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
	CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
	CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81,
	CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
	CU_DEVICE_ATTRIBUTE_MAX_PITCH = 11,
	CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
	CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY = 19,
	CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR = 82,
	CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY = 83,
	CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89,
	CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH = 95,
	CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED = 99,
	CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR = 106,
	CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK = 111,
	CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115,
	CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH = 120,
	CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED = 127,
} CUdevice_attribute;

typedef enum {
	CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
	CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
	CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2,
	CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
	CU_FUNC_ATTRIBUTE_NUM_REGS = 4,
	CU_FUNC_ATTRIBUTE_PTX_VERSION = 5,
	CU_FUNC_ATTRIBUTE_BINARY_VERSION = 6,
	CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
	CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9,
} CUfunction_attribute;

/* Keys of cuLaunchKernel's `extra` list. */
#define CU_LAUNCH_PARAM_END ((void *)0)
#define CU_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define CU_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)

#endif
