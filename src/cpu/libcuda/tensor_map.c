/* tensor_map.c - making tensor maps, within the limits that cuda.h gives for sm_90. */
#include "cpu/run/tensor_map.h"
#include "cpu/libcuda/entry.h"

#include "base/alloc.h"

#include <string.h>

enum { LARGEST_BOX = 256, LARGEST_STEP = 8, INTERLEAVE_32 = 2, SWIZZLE_32 = 1, SWIZZLE_128 = 3 };
enum { PROMOTIONS = 4, MOST_PIXELS = 1024, CORNER_BITS = 16 };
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

static CUresult encode(CALL_PARAMS(cuTensorMapEncodeTiled))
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

ENTRY_IS(cuTensorMapEncodeTiled, encode(CALL_ARGS(cuTensorMapEncodeTiled)))

/* The image's dimensions lie between the channels and the batch, and share 16 bits of a corner. */
static bool are_valid_corners(unsigned rank, const uint64_t *sizes, const int *lower,
			      const int *upper)
{
	int limit = 1 << (CORNER_BITS / (rank - 2) - 1);

	for (unsigned i = 0; i < rank - 2; i++)
		if (MIN_OF(lower[i], upper[i]) < -limit || MAX_OF(lower[i], upper[i]) >= limit ||
		    (int64_t)MIN_OF(sizes[i + 1], LARGEST_SIZE) + upper[i] <= lower[i])
			return false;
	return true;
}

ENTRY(cuTensorMapEncodeIm2col)
{
	const unsigned box[MOST_DIMENSIONS] = { channels, 1, 1, 1, 1 };

	if (rank < 3 || rank > MOST_DIMENSIONS || !sizes || !lower || !upper ||
	    pixels - 1 >= MOST_PIXELS || !are_valid_corners(rank, sizes, lower, upper))
		return CUDA_ERROR_INVALID_VALUE;
	CUresult result = encode(CALL_ARGS(cuTensorMapEncodeTiled));

	if (result)
		return result;
	tensor_map_set(map, FIELD_IS_IM2COL, 0, true);
	tensor_map_set(map, FIELD_PIXELS, 0, pixels);
	for (unsigned i = 1; i < rank - 1; i++) {
		tensor_map_set(map, FIELD_LOWER, i, (uint64_t)lower[i - 1]);
		tensor_map_set(map, FIELD_UPPER, i, (uint64_t)upper[i - 1]);
	}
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
