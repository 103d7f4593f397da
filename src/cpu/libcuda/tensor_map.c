/* tensor_map.c - making tensor maps, within the limits that cuda.h gives for sm_90. */
#include "cpu/run/tensor_map.h"
#include "cpu/libcuda/entry.h"

#include <string.h>

enum { LARGEST_BOX = 256, LARGEST_STEP = 8, INTERLEAVE_32 = 2, SWIZZLE_32 = 1, SWIZZLE_128 = 3 };
enum { PROMOTIONS = 4 };
#define LARGEST_SIZE (UINT64_C(1) << 32)
#define STRIDE_LIMIT (UINT64_C(1) << 40)

/* The driver counts f64, bf16 and then the f32 that flushes, where PTX has that f32 first. */
static unsigned ptx_type_number(unsigned type)
{
	return type == 8 || type == 9 ? type + 1 : type == 10 ? 8 : type;
}

static uint64_t alignment_for(uint64_t interleave)
{
	return interleave == INTERLEAVE_32 ? 32 : 16;
}

static bool is_map_address(const void *map)
{
	return map && (uintptr_t)map % TENSOR_MAP_ALIGNMENT == 0;
}

/* `row` is the bytes of the box along its first dimension. */
static bool is_valid_layout(unsigned rank, uint64_t row, unsigned interleave, unsigned swizzle)
{
	if (interleave > INTERLEAVE_32 || swizzle > SWIZZLE_128)
		return false;
	if (interleave)
		return rank >= 3 && (interleave != INTERLEAVE_32 || swizzle == SWIZZLE_32);
	return row % 16 == 0 && (!swizzle || row <= 16u << swizzle);
}

ENTRY(cuTensorMapEncodeTiled)
{
	ENTER(NEED_INIT);
	unsigned number = ptx_type_number((unsigned)type);
	enum type element = tensor_element_type(number);
	uint64_t alignment = alignment_for((unsigned)interleave);
	uint8_t made[TENSOR_MAP_BYTES] = { 0 };

	if (!is_map_address(map) || !element || !rank || rank > MOST_DIMENSIONS || !sizes || !box ||
	    !steps || (rank > 1 && !strides) || (uintptr_t)address % alignment ||
	    (unsigned)promotion >= PROMOTIONS || (unsigned)fill > type_is_float(element) ||
	    !is_valid_layout(rank, (uint64_t)box[0] * type_bits(element) / 8, (unsigned)interleave,
			     (unsigned)swizzle))
		return CUDA_ERROR_INVALID_VALUE;
	for (unsigned i = 0; i < rank; i++) {
		uint64_t stride = i + 1 < rank ? strides[i] : 0;

		if (sizes[i] - 1 >= LARGEST_SIZE || box[i] - 1 >= LARGEST_BOX ||
		    steps[i] - 1 >= LARGEST_STEP || stride % alignment || stride >= STRIDE_LIMIT)
			return CUDA_ERROR_INVALID_VALUE;
		tensor_map_set(made, FIELD_SIZE, i, sizes[i]);
		tensor_map_set(made, FIELD_BOX, i, box[i]);
		tensor_map_set(made, FIELD_STEP, i, steps[i]);
		if (stride)
			tensor_map_set(made, FIELD_STRIDE, i, stride);
	}
	tensor_map_set(made, FIELD_ADDRESS, 0, (uintptr_t)address);
	tensor_map_set(made, FIELD_LAST_DIMENSION, 0, rank - 1);
	tensor_map_set(made, FIELD_TYPE, 0, number);
	tensor_map_set(made, FIELD_INTERLEAVE, 0, (unsigned)interleave);
	tensor_map_set(made, FIELD_SWIZZLE, 0, (unsigned)swizzle);
	tensor_map_set(made, FIELD_FILLS_NAN, 0, (unsigned)fill);
	memcpy(map, made, sizeof made);
	return CUDA_SUCCESS;
}

ENTRY(cuTensorMapReplaceAddress)
{
	ENTER(NEED_INIT);
	if (!is_map_address(map) ||
	    (uintptr_t)address % alignment_for(tensor_map_get(map, FIELD_INTERLEAVE, 0)))
		return CUDA_ERROR_INVALID_VALUE;
	tensor_map_set(map, FIELD_ADDRESS, 0, (uintptr_t)address);
	return CUDA_SUCCESS;
}
