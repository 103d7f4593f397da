/* cuda_types.h - the Driver API's structures that the hook reads and the CPU device fills.
 *
 * tests/capture/test_cuda_types.py checks their layout against NVIDIA's cuda.h.
 */
#ifndef KREPLAY_CUDA_CUDA_TYPES_H
#define KREPLAY_CUDA_CUDA_TYPES_H

#include <stdint.h>

#include "cuda/cuda_api.h"

/* kreplay treats a library as a module, and a kernel as a function. */
typedef CUmodule CUlibrary;
typedef CUfunction CUkernel;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct CUmemPoolHandle_st *CUmemoryPool;
typedef struct user_object *CUuserObject;
typedef void (*CUhostFn)(void *data);
typedef void (*CUstreamCallback)(CUstream stream, CUresult result, void *data);
typedef size_t (*CUoccupancyB2DSize)(int threads);

#define CU_STREAM_LEGACY ((CUstream)1)
#define CU_STREAM_PER_THREAD ((CUstream)2)

enum {
	CU_MEMORYTYPE_HOST = 1,
	CU_MEMORYTYPE_DEVICE = 2,
	CU_MEMORYTYPE_ARRAY = 3,
	CU_MEMORYTYPE_UNIFIED = 4,

	CU_POINTER_ATTRIBUTE_CONTEXT = 1,
	CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
	CU_POINTER_ATTRIBUTE_DEVICE_POINTER = 3,
	CU_POINTER_ATTRIBUTE_HOST_POINTER = 4,
	CU_POINTER_ATTRIBUTE_BUFFER_ID = 7,
	CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
	CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
	CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
	CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12,

	CU_GRAPH_NODE_TYPE_KERNEL = 0,
	CU_GRAPH_NODE_TYPE_MEMCPY = 1,
	CU_GRAPH_NODE_TYPE_MEMSET = 2,
	CU_GRAPH_NODE_TYPE_HOST = 3,
	CU_GRAPH_NODE_TYPE_GRAPH = 4,
	CU_GRAPH_NODE_TYPE_EMPTY = 5,
	CU_GRAPH_NODE_TYPE_WAIT_EVENT = 6,
	CU_GRAPH_NODE_TYPE_EVENT_RECORD = 7,
	CU_GRAPH_NODE_TYPE_MEM_ALLOC = 10,
	CU_GRAPH_NODE_TYPE_MEM_FREE = 11,

	CU_LAUNCH_ATTRIBUTE_COOPERATIVE = 2,
	CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = 4,
	CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE = 5,
	CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
	CU_LAUNCH_ATTRIBUTE_PRIORITY = 8,
	CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN = 10,
	CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 14,

	CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH = 11,
	CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH = 13,
	CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14,
	CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE = 15,

	CU_JIT_MAX_REGISTERS = 0,
	CU_JIT_OPTIMIZATION_LEVEL = 7,
	CU_JIT_GENERATE_DEBUG_INFO = 11,
	CU_JIT_CACHE_MODE = 14,
};

/* One end of a CUDA_MEMCPY3D. `context` is used by CUDA_MEMCPY3D_PEER alone. */
struct copy_end {
	size_t x, y, z, level;
	int memory_type;
	const void *host;
	CUdeviceptr device;
	void *array, *context;
	size_t pitch, height;
};

typedef struct {
	struct copy_end from, to;
	size_t width, height, depth;
} CUDA_MEMCPY3D, CUDA_MEMCPY3D_PEER;

struct flat_copy_end {
	size_t x, y;
	int memory_type;
	const void *host;
	CUdeviceptr device;
	void *array;
	size_t pitch;
};

typedef struct {
	struct flat_copy_end from, to;
	size_t width, height;
} CUDA_MEMCPY2D;

typedef struct {
	CUdeviceptr to;
	size_t pitch;
	unsigned value, element_size;
	size_t width, height;
} CUDA_MEMSET_NODE_PARAMS;

typedef struct {
	CUfunction function;
	unsigned grid[3], block[3], shared;
	void **params, **extra;
} CUDA_KERNEL_NODE_PARAMS_v1;

typedef struct {
	CUDA_KERNEL_NODE_PARAMS_v1 v1;
	CUfunction kernel; /* a CUkernel, used where `function` is NULL */
	CUcontext context;
} CUDA_KERNEL_NODE_PARAMS_v2;

typedef struct {
	CUhostFn function;
	void *data;
} CUDA_HOST_NODE_PARAMS;

typedef struct {
	int type, reserved[3];
	union {
		long long room[29];
		CUDA_KERNEL_NODE_PARAMS_v2 kernel;
		struct {
			int flags, reserved;
			CUcontext context;
			CUDA_MEMCPY3D params;
		} copy;
		CUDA_MEMSET_NODE_PARAMS fill;
		CUDA_HOST_NODE_PARAMS host;
		CUgraph graph;
	};
	long long reserved_end;
} CUgraphNodeParams;

typedef union {
	char room[64];
	unsigned numbers[3];
	void *pointer;
} CUlaunchAttributeValue;

typedef struct {
	int id;
	CUlaunchAttributeValue value;
} CUlaunchAttribute;

typedef struct {
	unsigned grid[3], block[3], shared;
	CUstream stream;
	CUlaunchAttribute *attributes;
	unsigned attribute_count;
} CUlaunchConfig;

typedef struct {
	uint64_t flags;
	CUstream upload_stream;
	CUgraphNode error_node;
	int result;
} CUDA_GRAPH_INSTANTIATE_PARAMS;

typedef struct {
	int result;
	CUgraphNode error_node, error_from_node;
} CUgraphExecUpdateResultInfo;

typedef struct {
	int type, id;
} CUmemLocation;

typedef struct {
	int type, shareable_handles;
	CUmemLocation location;
	char the_rest[72];
} CUmemPoolProps;

/* Where a row of a copy starts. */
static inline uint64_t copy_end_row(const struct copy_end *end, size_t y, size_t z)
{
	uint64_t start =
		end->memory_type == CU_MEMORYTYPE_HOST ? (uintptr_t)end->host : end->device;

	return start + ((end->z + z) * end->height + end->y + y) * end->pitch + end->x;
}

static inline struct copy_end copy_end_from_flat(const struct flat_copy_end *end)
{
	return (struct copy_end){ .x = end->x,
				  .y = end->y,
				  .memory_type = end->memory_type,
				  .host = end->host,
				  .device = end->device,
				  .pitch = end->pitch };
}

static inline CUDA_MEMCPY3D copy_from_flat(const CUDA_MEMCPY2D *copy)
{
	return (CUDA_MEMCPY3D){ copy_end_from_flat(&copy->from), copy_end_from_flat(&copy->to),
				copy->width, copy->height, 1 };
}

static inline CUDA_MEMCPY3D copy_linear(int to_type, uint64_t to, int from_type, uint64_t from,
					size_t size)
{
	return (CUDA_MEMCPY3D){
		{ .memory_type = from_type, .host = (void *)(uintptr_t)from, .device = from },
		{ .memory_type = to_type, .host = (void *)(uintptr_t)to, .device = to },
		size,
		1,
		1
	};
}

/* The packed arguments in a launch's `extra` list, or NULL. */
static inline const char *launch_extra_buffer(void **extra, size_t *size)
{
	const char *buffer = NULL;

	*size = 0;
	for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
		if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
			buffer = extra[1];
		else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1])
			*size = *(size_t *)extra[1];
	}
	return buffer;
}

#endif
