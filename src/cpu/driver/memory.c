/* memory.c - allocating, copying and filling device memory. */
#include "cpu/driver/entry.h"

#include <string.h>

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
	ENTER(NEED_CONTEXT);
	if (!address || !size)
		return CUDA_ERROR_INVALID_VALUE;
	*address = memory_allocate(size, ALLOCATION_BUFFER, NULL);
	return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
	ENTER(NEED_CONTEXT);
	return !address || memory_free(address, ALLOCATION_BUFFER) ? CUDA_SUCCESS
								   : CUDA_ERROR_INVALID_VALUE;
}

static CUresult copy(void *to, const void *from, size_t size)
{
	if (!size)
		return CUDA_SUCCESS;
	if (!to || !from)
		return CUDA_ERROR_INVALID_VALUE;
	memmove(to, from, size);
	return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size)
{
	ENTER(NEED_CONTEXT);
	return copy(memory_host(to, size), from, size);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size)
{
	ENTER(NEED_CONTEXT);
	return copy(to, memory_host(from, size), size);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size)
{
	ENTER(NEED_CONTEXT);
	return copy(memory_host(to, size), memory_host(from, size), size);
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count)
{
	ENTER(NEED_CONTEXT);
	void *bytes = memory_host(to, count);
	if (bytes)
		memset(bytes, value, count);
	return bytes || !count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
