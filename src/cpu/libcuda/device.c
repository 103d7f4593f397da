/* device.c - what each device says of itself. */
#include "cpu/libcuda/entry.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ATTRIBUTE_COUNT = 148 };

static int arch(void)
{
	return (int)engine_arch();
}

static _Atomic bool has_runtime;

void kreplayCpuNoteRuntime(void)
{
	has_runtime = true;
}

/* Persistent kernels divide this by the size of their clusters. Programs without the runtime have
 * baselines whose grids were sized for one, and a new count would change them all. */
int device_multiprocessors(void)
{
	return has_runtime && architecture_nearest(engine_arch())->cluster ? LIMIT_PORTABLE_CLUSTER
									   : 1;
}

static size_t total_memory(void)
{
	return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

ENTRY_AFTER(ENTER(NEED_INIT), cuDeviceGetCount, ANSWER(count, (int)engine_device_count()))
ENTRY_AFTER(ENTER_DEVICE(ordinal), cuDeviceGet, ANSWER(device, ordinal))

static CUresult answer_text(char *out, int size, const char *text)
{
	if (!out || size <= 0)
		return CUDA_ERROR_INVALID_VALUE;
	snprintf(out, (size_t)size, "%s", text);
	return CUDA_SUCCESS;
}

ENTRY_AFTER(ENTER_DEVICE(device), cuDeviceGetName, answer_text(name, size, CPU_DEVICE_NAME))

ENTRY(cuDeviceGetPCIBusId)
{
	ENTER_DEVICE(device);
	char text[] = "0000:00:00.0";

	text[strlen("0000:0")] += (char)device;
	return answer_text(id, size, text);
}

ENTRY(cuDeviceGetUuid_v2)
{
	ENTER_DEVICE(device);
	CUresult result = answer_text(uuid, 16, "kreplay CPU dev");

	if (!result)
		((char *)uuid)[15] = (char)device;
	return result;
}

ENTRY_LIKE(cuDeviceGetUuid, cuDeviceGetUuid_v2)
ENTRY_AFTER(ENTER_DEVICE(device), cuDeviceTotalMem_v2, ANSWER(bytes, total_memory()))

ENTRY(cuMemGetInfo_v2)
{
	ENTER(NEED_CONTEXT);
	size_t all = total_memory(), used = memory_in_use(ALLOCATION_BUFFER);

	(void)ANSWER(available, used < all ? all - used : 0);
	(void)ANSWER(total, all);
	return CUDA_SUCCESS;
}

ENTRY_AFTER(ENTER_DEVICE(device), cuDeviceComputeCapability,
	    ANSWER(major, arch() / 10) ?: ANSWER(minor, arch() % 10))

/* What is left out is 0: no textures, no IPC, no virtual memory. */
ENTRY(cuDeviceGetAttribute)
{
	const struct architecture *limits = architecture_nearest(engine_arch());
	const int values[ATTRIBUTE_COUNT] = {
		[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = LIMIT_BLOCK_THREADS,
		[CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = LIMIT_BLOCK_THREADS,
		[CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = LIMIT_BLOCK_THREADS,
		[CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = LIMIT_BLOCK_Z,
		[CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = LIMIT_GRID_X,
		[CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = LIMIT_GRID_YZ,
		[CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = LIMIT_GRID_YZ,
		[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = LIMIT_SHARED,
		[CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY] = 65536,
		[CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
		[CU_DEVICE_ATTRIBUTE_MAX_PITCH] = INT32_MAX,
		[CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = 65536,
		[CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1000000,
		[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = device_multiprocessors(),
		[CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY] = 1,
		/* One multiprocessor's share of a card's. Schedulers divide by them. */
		[CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 1000000,
		[CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 64,
		[CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = 512 << 10,
		[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = (int)limits->warps * 32,
		[CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
		[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = arch() / 10,
		[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = arch() % 10,
		[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = (int)limits->shared_kib
									     << 10,
		[CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 65536,
		[CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY] = 1,
		[CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS] = 1,
		[CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH] = 1,
		[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = (int)limits->opt_in_kib
									  << 10,
		[CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED] = 1,
		[CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR] = (int)limits->blocks,
		[CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK] = (int)limits->reserved,
		[CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = 1,
		[CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH] = limits->cluster > 0,
		[CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED] = limits->cluster > 0,
	};

	ENTER_DEVICE(device);
	return attribute > 0 && (size_t)attribute < COUNT(values) ? ANSWER(value, values[attribute])
								  : CUDA_ERROR_INVALID_VALUE;
}
