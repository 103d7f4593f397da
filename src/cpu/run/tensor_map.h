/* tensor_map.h - the 128 bytes that describe a tensor to cp.async.bulk.tensor.
 *
 * CUDA calls them opaque, but programs clear them and flip bits in them. So each field lies where
 * the machine code of `tensormap.replace` for sm_90a puts it. All zeros are a tensor of one byte.
 * That instruction cannot write the fields of im2col, so their places are this device's own.
 */
#ifndef KREPLAY_CPU_RUN_TENSOR_MAP_H
#define KREPLAY_CPU_RUN_TENSOR_MAP_H

#include "ptx/types.h"

enum { TENSOR_MAP_BYTES = 128, TENSOR_MAP_ALIGNMENT = 64, MOST_DIMENSIONS = 5 };
enum { TILED_MAP_BYTES = 64 }; /* the rest may hold anything, and cuTile leaves it unwritten */

/* The fields from FIELD_SIZE on have a value for each dimension. */
enum tensor_field {
	FIELD_ADDRESS,
	FIELD_LAST_DIMENSION, /* the rank less one */
	FIELD_TYPE,           /* as PTX numbers them */
	FIELD_INTERLEAVE,
	FIELD_SWIZZLE, /* 0 for none, or 1 to 3 for rows of 32, 64 or 128 bytes */
	FIELD_FILLS_NAN,
	FIELD_IS_IM2COL,
	FIELD_PIXELS, /* im2col: how many one copy takes */
	FIELD_SIZE,   /* elements of the tensor */
	FIELD_STRIDE, /* bytes between two steps along the next dimension */
	FIELD_BOX,    /* elements that one copy spans */
	FIELD_STEP,   /* elements between two that it takes */
	FIELD_LOWER, /* im2col: how far its box's corners lie from the image's, as 16 signed bits */
	FIELD_UPPER,
};

uint64_t tensor_map_get(const uint8_t *map, enum tensor_field field, unsigned dimension);
/* As on a GPU, what does not fit in the field is dropped. */
void tensor_map_set(uint8_t *map, enum tensor_field field, unsigned dimension, uint64_t value);

/* What a value of FIELD_TYPE stands for; TYPE_NONE if it came after sm_90. */
enum type tensor_element_type(uint64_t number);
/* Whether sums of that type flush subnormal numbers. */
bool tensor_element_flushes(uint64_t number);

/* Where a swizzle moves a byte of shared memory: 16-byte pieces change places within a row. */
static inline uint32_t swizzled(uint32_t address, unsigned swizzle)
{
	return address ^ (address >> 3 & (((1u << swizzle) - 1) << 4));
}

#endif
