/* transfer.c - moves the bytes of a copy or a fill. */
#include "cpu/libcuda/work.h"

#include <string.h>

/* NULL unless the whole row is there. An address of the host's cannot be checked. */
static char *row_of(const CUDA_MEMCPY3D *copy, const struct copy_end *end, size_t y, size_t z)
{
	uint64_t address = copy_end_row(end, y, z);
	bool on_host = end->memory_type == CU_MEMORYTYPE_HOST ||
		       (end->memory_type == CU_MEMORYTYPE_UNIFIED && address < WINDOW_SHARED);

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
