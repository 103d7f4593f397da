/* copy.c - copies and fills. */
#include "cpu/libcuda/work.h"

#include <string.h>

enum { HOST = CU_MEMORYTYPE_HOST, DEVICE = CU_MEMORYTYPE_DEVICE, EITHER = CU_MEMORYTYPE_UNIFIED };

/* NULL unless the whole row is there. An address of the host's cannot be checked. */
static char *row_of(const CUDA_MEMCPY3D *copy, const struct copy_end *end, size_t y, size_t z)
{
	uint64_t address = copy_end_row(end, y, z);
	bool on_host =
		end->memory_type == HOST || (end->memory_type == EITHER && address < WINDOW_SHARED);

	if (end->memory_type == CU_MEMORYTYPE_ARRAY)
		return NULL;
	return on_host ? (char *)(uintptr_t)address : memory_host(address, copy->width);
}

CUresult copy_run(const CUDA_MEMCPY3D *copy)
{
	for (size_t z = 0; copy->width && z < copy->depth; z++) {
		for (size_t y = 0; y < copy->height; y++) {
			char *to = row_of(copy, &copy->to, y, z),
			     *from = row_of(copy, &copy->from, y, z);

			if (!to || !from)
				return CUDA_ERROR_INVALID_VALUE;
			memmove(to, from, copy->width);
		}
	}
	return CUDA_SUCCESS;
}

CUresult fill_run(const CUDA_MEMSET_NODE_PARAMS *fill)
{
	size_t element = fill->element_size, size;

	if (!element || 4 % element || fill->to % element ||
	    __builtin_mul_overflow(fill->width, element, &size))
		return CUDA_ERROR_INVALID_VALUE;
	for (size_t y = 0; size && y < fill->height; y++) {
		char *row = memory_host(fill->to + y * fill->pitch, size);

		if (!row)
			return CUDA_ERROR_INVALID_VALUE;
		memcpy(row, &fill->value, element);
		for (size_t done = element; done < size; done *= 2)
			memcpy(row + done, row, done < size - done ? done : size - done);
	}
	return CUDA_SUCCESS;
}

static CUresult submit_copy(CUDA_MEMCPY3D copy, CUstream stream)
{
	ENTER(NEED_CONTEXT);
	return stream_submit(stream,
			     &(struct work){ .type = CU_GRAPH_NODE_TYPE_MEMCPY, .copy = copy });
}

static CUresult submit_fill(CUDA_MEMSET_NODE_PARAMS fill, CUstream stream)
{
	ENTER(NEED_CONTEXT);
	return stream_submit(stream,
			     &(struct work){ .type = CU_GRAPH_NODE_TYPE_MEMSET, .fill = fill });
}

#define SPREAD(...) __VA_ARGS__

/* Defines a call that waits, and its form that takes a stream. `work` is a copy or a fill. */
#define TRANSFER(name, async_name, since, parameters, submit, work)                                \
	ENTRY_TWIN(_ptds, name, since, parameters)                                                 \
	{                                                                                          \
		return submit(work, CU_STREAM_LEGACY);                                             \
	}                                                                                          \
	ENTRY_TWIN(_ptsz, async_name, since, (SPREAD parameters, CUstream stream))                 \
	{                                                                                          \
		return submit(work, stream);                                                       \
	}

#define LINEAR(name, async_name, since, to_type, to_kind, from_type, from_kind)                    \
	TRANSFER(name, async_name, since, (to_type to, from_type from, size_t size), submit_copy,  \
		 copy_linear(to_kind, (uintptr_t)to, from_kind, (uintptr_t)from, size))

LINEAR(cuMemcpy, cuMemcpyAsync, 4000, CUdeviceptr, EITHER, CUdeviceptr, EITHER)
LINEAR(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, 3020, CUdeviceptr, DEVICE, const void *, HOST)
LINEAR(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, 3020, void *, HOST, CUdeviceptr, DEVICE)
LINEAR(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, 3020, CUdeviceptr, DEVICE, CUdeviceptr, DEVICE)

/* For a missing description: a copy that fails. */
#define NO_COPY copy_linear(DEVICE, 0, DEVICE, 0, 1)

TRANSFER(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, 3020, (const CUDA_MEMCPY2D *copy), submit_copy,
	 copy ? copy_from_flat(copy) : NO_COPY)
TRANSFER(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, 3020, (const CUDA_MEMCPY3D *copy), submit_copy,
	 copy ? *copy : NO_COPY)
ENTRY_ALIAS(cuMemcpy2DUnaligned_v2, 3020, cuMemcpy2D_v2);

#define FILLS(bits, type)                                                                          \
	TRANSFER(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, 3020,                               \
		 (CUdeviceptr to, type value, size_t count), submit_fill,                          \
		 ((CUDA_MEMSET_NODE_PARAMS){ to, 0, value, sizeof value, count, 1 }))              \
	TRANSFER(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async, 3020,                           \
		 (CUdeviceptr to, size_t pitch, type value, size_t width, size_t height),          \
		 submit_fill,                                                                      \
		 ((CUDA_MEMSET_NODE_PARAMS){ to, pitch, value, sizeof value, width, height }))

FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)
