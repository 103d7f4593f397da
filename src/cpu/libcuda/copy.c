/* copy.c - copies and fills. */
#include "cpu/libcuda/work.h"

#include <string.h>

enum { HOST = CU_MEMORYTYPE_HOST, EITHER = CU_MEMORYTYPE_UNIFIED };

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

#define COPY(name, async_name, copy)                                                               \
	ENTRY_IS(name, submit_copy(copy, CU_STREAM_LEGACY))                                        \
	ENTRY_IS(async_name, submit_copy(copy, stream))
#define FILL(name, async_name, fill)                                                               \
	ENTRY_IS(name, submit_fill(fill, CU_STREAM_LEGACY))                                        \
	ENTRY_IS(async_name, submit_fill(fill, stream))

COPY_CALLS(COPY)
FILL_CALLS(FILL)
ENTRY_LIKE(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2)
