/* memory.c - allocating device, pinned and managed memory, and saying what a pointer is. */
#include "cpu/libcuda/work.h"

#include <stdlib.h>
#include <string.h>

enum { PITCH_ALIGNMENT = 512, POOL_ATTRIBUTES = 9, POOL_MANAGED = 2, LOCATION_DEVICE = 1 };

enum host_use { HOST_PINNED, HOST_MANAGED, HOST_REGISTERED };

/* Memory of the host's that kernels may use. */
struct host_range {
	struct host_range *next;
	char *start;
	size_t size;
	enum host_use use;
};

struct CUmemPoolHandle_st {
	bool on_host;
	enum host_use use;
	uint64_t attributes[POOL_ATTRIBUTES];
};

static struct host_range *host_ranges;

static struct host_range **find_range(uint64_t address)
{
	struct host_range **link = &host_ranges;

	while (*link && address - (uintptr_t)(*link)->start >= (*link)->size)
		link = &(*link)->next;
	return link;
}

static CUresult add_range(char *start, size_t size, enum host_use use)
{
	struct host_range *range = malloc(sizeof *range);

	if (!range || !memory_add_host(start, size)) {
		free(range);
		return CUDA_ERROR_INVALID_VALUE;
	}
	*range = (struct host_range){ host_ranges, start, size, use };
	host_ranges = range;
	return CUDA_SUCCESS;
}

static CUresult allocate_on_host(void *out, size_t size, enum host_use use)
{
	if (!out || (!size && use == HOST_MANAGED))
		return CUDA_ERROR_INVALID_VALUE;
	void *start = NULL;

	if (size && (size > LARGEST_ALLOCATION ||
		     posix_memalign(&start, PITCH_ALIGNMENT, size + ALLOCATION_SLACK)))
		return CUDA_ERROR_OUT_OF_MEMORY;
	CUresult result = size ? add_range(memset(start, 0, size), size, use) : CUDA_SUCCESS;

	if (result)
		free(start);
	else
		memcpy(out, (void *)&start, sizeof start);
	return result;
}

static CUresult release(uint64_t address, bool registered)
{
	if (!registered && (!address || memory_free(address, ALLOCATION_BUFFER)))
		return CUDA_SUCCESS;
	struct host_range **link = find_range(address), *range = *link;

	if (!range || (uintptr_t)range->start != address ||
	    registered != (range->use == HOST_REGISTERED))
		return CUDA_ERROR_INVALID_VALUE;
	memory_free(address, ALLOCATION_HOST);
	*link = range->next;
	if (!registered)
		free(range->start);
	free(range);
	return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t size, bool is_pooled)
{
	ENTER(NEED_CONTEXT);
	if (!address || !size)
		return CUDA_ERROR_INVALID_VALUE;
	if (!(*address = memory_allocate(size, ALLOCATION_BUFFER, NULL)))
		return CUDA_ERROR_OUT_OF_MEMORY;
	/* A pool has rules of access of its own, which are not kept. */
	memory_give_to(*address, (unsigned)context_current_device(), !is_pooled);
	return CUDA_SUCCESS;
}

ENTRY_IS(cuMemAlloc_v2, allocate(address, size, false))

ENTRY(cuMemAllocPitch_v2)
{
	size_t padded = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT, size;

	if (__builtin_mul_overflow(padded, height, &size))
		return CUDA_ERROR_OUT_OF_MEMORY;
	return ANSWER(pitch, padded) ?: cuMemAlloc_v2(address, size);
}

ENTRY_AFTER(ENTER(NEED_CONTEXT), cuMemAllocManaged, allocate_on_host(address, size, HOST_MANAGED))
ENTRY_AFTER(ENTER(NEED_CONTEXT), cuMemAllocHost_v2,
	    allocate_on_host((void *)start, size, HOST_PINNED))
ENTRY_LIKE(cuMemHostAlloc, cuMemAllocHost_v2)
ENTRY_AFTER(ENTER(NEED_CONTEXT), cuMemHostRegister_v2,
	    start &&size ? add_range(start, size, HOST_REGISTERED) : CUDA_ERROR_INVALID_VALUE)
ENTRY_AFTER(ENTER(NEED_INIT), cuMemHostUnregister, release((uintptr_t)start, true))
ENTRY_AFTER(ENTER(NEED_INIT), cuMemFree_v2, release(address, false))
ENTRY_IS(cuMemFreeHost, cuMemFree_v2((uintptr_t)start))

/* Memory that a graph allocates is allocated once, while it is captured, and so outlives it. */
ENTRY_AFTER(ENTER(NEED_INIT), cuMemFreeAsync,
	    stream_is_capturing(stream) ? CUDA_SUCCESS : release(address, false))
ENTRY_IS(cuMemAllocAsync, size ? allocate(address, size, true) : ANSWER(address, 0))

static struct CUmemPoolHandle_st default_pools[3] = { { 0 },
						      { true, HOST_PINNED, { 0 } },
						      { true, HOST_MANAGED, { 0 } } };

static bool is_pool(CUmemoryPool pool)
{
	return (pool >= default_pools && pool < default_pools + COUNT(default_pools)) ||
	       handle_is(HANDLE_POOL, pool);
}

static CUmemoryPool default_pool(int type, int location)
{
	return &default_pools[type == POOL_MANAGED ? 2 : location != LOCATION_DEVICE];
}

ENTRY(cuMemAllocFromPoolAsync)
{
	{
		ENTER(NEED_INIT);
		if (!is_pool(pool))
			return CUDA_ERROR_INVALID_VALUE;
		if (pool->on_host && size)
			return allocate_on_host(address, size, pool->use);
	}
	return cuMemAllocAsync(address, size, stream);
}

ENTRY_IS(cuDeviceGetDefaultMemPool,
	 device_exists(device) ? ANSWER(pool, default_pools) : CUDA_ERROR_INVALID_DEVICE)
ENTRY_LIKE(cuDeviceGetMemPool, cuDeviceGetDefaultMemPool)
ENTRY_IS(cuMemGetDefaultMemPool,
	 location ? ANSWER(pool, default_pool(type, location->type)) : CUDA_ERROR_INVALID_VALUE)
ENTRY_LIKE(cuMemGetMemPool, cuMemGetDefaultMemPool)

ENTRY(cuMemPoolCreate)
{
	ENTER(NEED_INIT);
	if (!pool || !props || props->shareable_handles)
		return pool && props ? CUDA_ERROR_NOT_SUPPORTED : CUDA_ERROR_INVALID_VALUE;
	if (!(*pool = handle_new(HANDLE_POOL, sizeof **pool)))
		return CUDA_ERROR_OUT_OF_MEMORY;
	**pool = *default_pool(props->type, props->location.type);
	return CUDA_SUCCESS;
}

ENTRY(cuMemPoolDestroy)
{
	ENTER(NEED_INIT);
	if (!handle_is(HANDLE_POOL, pool))
		return CUDA_ERROR_INVALID_VALUE;
	handle_free(HANDLE_POOL, pool);
	return CUDA_SUCCESS;
}

/* The first three are ints. They are remembered, but a pool keeps no memory back. */
static CUresult pool_attribute(CUmemoryPool pool, unsigned attribute, void *value, bool set)
{
	ENTER(NEED_INIT);
	if (!is_pool(pool) || !value || !attribute || attribute >= POOL_ATTRIBUTES)
		return CUDA_ERROR_INVALID_VALUE;
	void *kept = &pool->attributes[attribute];

	memcpy(set ? kept : value, set ? value : kept,
	       attribute <= 3 ? sizeof(int) : sizeof(uint64_t));
	return CUDA_SUCCESS;
}

ENTRY_IS(cuMemPoolSetAttribute, pool_attribute(pool, attribute, value, true))
ENTRY_IS(cuMemPoolGetAttribute, pool_attribute(pool, attribute, value, false))
ENTRY_NO_EFFECT(cuMemPoolTrimTo, NEED_INIT)
ENTRY_NO_EFFECT(cuMemPoolSetAccess, NEED_INIT)
ENTRY_NO_EFFECT(cuMemAdvise, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuMemAdvise_v2, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuMemPrefetchAsync, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuMemPrefetchAsync_v2, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuStreamAttachMemAsync, NEED_CONTEXT)
ENTRY_AFTER(ENTER(NEED_CONTEXT), cuMemHostGetDevicePointer_v2,
	    *find_range((uintptr_t)start) && !flags ? ANSWER(address, (uintptr_t)start)
						    : CUDA_ERROR_INVALID_VALUE)

ENTRY(cuMemGetAddressRange_v2)
{
	ENTER(NEED_CONTEXT);
	const struct allocation *allocation = memory_find(inside);

	if (!allocation)
		return CUDA_ERROR_NOT_FOUND;
	(void)ANSWER(address, allocation->address);
	(void)ANSWER(size, allocation->size);
	return CUDA_SUCCESS;
}

/* All zeros for an address that is no allocation's. */
static CUresult describe_pointer(void *out, int attribute, CUdeviceptr address)
{
	const struct allocation *allocation = memory_find(address);
	const struct host_range *range = allocation ? *find_range(address) : NULL;
	CUdevice device = allocation && allocation->kind == ALLOCATION_BUFFER
				  ? allocation->device
				  : context_current_device();
	bool managed = range && range->use == HOST_MANAGED;
	const struct {
		size_t size;
		uint64_t value;
	} answers[] = {
		[CU_POINTER_ATTRIBUTE_CONTEXT] = { 8, (uintptr_t)context_of_device(device) },
		[CU_POINTER_ATTRIBUTE_MEMORY_TYPE] = { 4, range && !managed
								  ? CU_MEMORYTYPE_HOST
								  : CU_MEMORYTYPE_DEVICE },
		[CU_POINTER_ATTRIBUTE_DEVICE_POINTER] = { 8, address },
		[CU_POINTER_ATTRIBUTE_HOST_POINTER] = { 8, range ? address : 0 },
		[CU_POINTER_ATTRIBUTE_BUFFER_ID] = { 8, allocation ? allocation->address : 0 },
		[CU_POINTER_ATTRIBUTE_IS_MANAGED] = { 4, managed },
		[CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL] = { 4, (uint64_t)device },
		[CU_POINTER_ATTRIBUTE_RANGE_START_ADDR] = { 8,
							    allocation ? allocation->address : 0 },
		[CU_POINTER_ATTRIBUTE_RANGE_SIZE] = { 8, allocation ? allocation->size : 0 },
	};

	if (!out || (size_t)attribute >= COUNT(answers) || !answers[attribute].size)
		return CUDA_ERROR_INVALID_VALUE;
	memcpy(out, &(uint64_t){ allocation ? answers[attribute].value : 0 },
	       answers[attribute].size);
	return CUDA_SUCCESS;
}

ENTRY_AFTER(ENTER(NEED_INIT), cuPointerGetAttribute,
	    memory_find(address) ? describe_pointer(out, attribute, address)
				 : CUDA_ERROR_INVALID_VALUE)

ENTRY(cuPointerGetAttributes)
{
	ENTER(NEED_INIT);
	CUresult result = attributes && outs ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;

	for (unsigned i = 0; !result && i < count; i++)
		result = describe_pointer(outs[i], attributes[i], address);
	return result;
}
