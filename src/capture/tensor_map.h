/* tensor_map.h - what a program asked of cuTensorMapEncode*, apart from the tensor's address.
 *
 * An encoded map is opaque and holds a device address, so a capture keeps these arguments and the
 * worker encodes them again. The struct has no padding and its unused elements are zero, so it is
 * compared, journalled and sent as bytes. The hook and the worker use only the struct.
 */
#ifndef KREPLAY_CAPTURE_TENSOR_MAP_H
#define KREPLAY_CAPTURE_TENSOR_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/dtype.h"

struct strbuf;

enum { TENSOR_MAP_BYTES = 128, TENSOR_MAP_ALIGNMENT = 64, TENSOR_MAP_MOST_RANK = 5 };

/* The bit of a map's second word that Triton and CUTLASS clear, to avoid a fault of drivers up to
 * CUDA 13.1 with small tensors. */
#define TENSOR_MAP_WORKAROUND_BIT ((uint64_t)1 << 21)

enum tensor_map_mode { MAP_TILED, MAP_IM2COL, MAP_IM2COL_W, MAP_IM2COL_W128 };

/* Choices have the values of cuda.h's enumerations. Dimensions go from the innermost outwards. */
struct tensor_map {
	int64_t mode, dtype, rank;
	int64_t sizes[TENSOR_MAP_MOST_RANK];
	int64_t strides[TENSOR_MAP_MOST_RANK]; /* in bytes, from the second dimension on */
	int64_t box[TENSOR_MAP_MOST_RANK];
	int64_t element_strides[TENSOR_MAP_MOST_RANK];
	int64_t lower[TENSOR_MAP_MOST_RANK], upper[TENSOR_MAP_MOST_RANK];
	int64_t channels, pixels;
	int64_t interleave, swizzle, l2_promotion, fill;
};

/* How many numbers a field has. */
enum tensor_map_extent {
	EXTENT_ONE,
	EXTENT_RANK,
	EXTENT_STRIDES,
	EXTENT_BOX,    /* only tiled maps have it */
	EXTENT_CORNER, /* only the others have these two */
	EXTENT_PIXELS,
};

struct tensor_map_field {
	const char *key;
	size_t offset;
	enum tensor_map_extent extent;
	const char *const *words; /* of a choice, ended by NULL; else NULL */
};

/* Ended by a NULL key. The rank is not among them: it is the count of the sizes. */
extern const struct tensor_map_field tensor_map_fields[];

size_t tensor_map_count(const struct tensor_map *map, const struct tensor_map_field *field);
int64_t *tensor_map_values(const struct tensor_map *map, const struct tensor_map_field *field);
/* Adds the field's value as JSON. */
void tensor_map_format(const struct tensor_map *map, const struct tensor_map_field *field,
		       struct strbuf *out);

/* Whether it has a rank and choices that this kreplay has words for. The rest need that. */
bool tensor_map_is_known(const struct tensor_map *map);
/* Either may be NULL. */
bool tensor_maps_are_same(const struct tensor_map *a, const struct tensor_map *b);
/* The type of its elements if they are floats, else BYTES: maps of integers may carry any bits. */
enum dtype tensor_map_float_type(const struct tensor_map *map);

#endif
