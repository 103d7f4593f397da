/* tensor_maps.c - encodes a recorded tensor map for the buffers of this replay. */
#include "capture/tensor_map.h"
#include "worker/driver.h"

enum { LAST_FAULTY_DRIVER = 13010, SMALL_TENSOR = 128 << 10 };

/* As Triton and CUTLASS do for the maps that they encode. */
static bool needs_workaround(const struct tensor_map *map)
{
	static const uint8_t element_bytes[] = { 1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4, 1, 1, 1 };
	uint64_t last = (uint64_t)(map->sizes[0] - 1) * element_bytes[map->dtype];
	int version = 0;

	for (int64_t i = 1; i < map->rank; i++)
		last += (uint64_t)(map->sizes[i] - 1) * (uint64_t)map->strides[i - 1];
	DRIVER(cuDriverGetVersion, &version);
	return version <= LAST_FAULTY_DRIVER && last + 1 < SMALL_TENSOR;
}

static CUresult encode(void *out, void *address, const struct tensor_map *map)
{
	uint64_t sizes[TENSOR_MAP_MOST_RANK], strides[TENSOR_MAP_MOST_RANK];
	unsigned box[TENSOR_MAP_MOST_RANK], steps[TENSOR_MAP_MOST_RANK];
	int lower[TENSOR_MAP_MOST_RANK], upper[TENSOR_MAP_MOST_RANK];

	for (int i = 0; i < TENSOR_MAP_MOST_RANK; i++) {
		sizes[i] = (uint64_t)map->sizes[i];
		strides[i] = (uint64_t)map->strides[i];
		box[i] = (unsigned)map->box[i];
		steps[i] = (unsigned)map->element_strides[i];
		lower[i] = (int)map->lower[i];
		upper[i] = (int)map->upper[i];
	}
#define TENSOR out, (int)map->dtype, (unsigned)map->rank, address, sizes, strides
#define PIXELS (unsigned)map->channels, (unsigned)map->pixels
#define TRAVERSAL steps, (int)map->interleave
#define LAYOUT (int)map->swizzle, (int)map->l2_promotion, (int)map->fill
	if (map->mode == MAP_TILED)
		return DRIVER(cuTensorMapEncodeTiled, TENSOR, box, TRAVERSAL, LAYOUT);
	if (map->mode == MAP_IM2COL)
		return DRIVER(cuTensorMapEncodeIm2col, TENSOR, lower, upper, PIXELS, TRAVERSAL,
			      LAYOUT);
	return DRIVER(cuTensorMapEncodeIm2colWide, TENSOR, lower[0], upper[0], PIXELS, TRAVERSAL,
		      (int)(map->mode - MAP_IM2COL_W), LAYOUT);
}

CUresult tensor_map_encode(struct wire *request, void *out)
{
	_Alignas(TENSOR_MAP_BYTES) uint64_t words[TENSOR_MAP_BYTES / sizeof(uint64_t)] = { 0 };
	void *address = wire_get_handle(request);
	struct span arguments = wire_get_span(request);
	struct tensor_map map;

	if (arguments.size != sizeof map)
		return CUDA_ERROR_INVALID_VALUE;
	memcpy(&map, arguments.data, sizeof map);
	CUresult result = encode(words, address, &map);

	if (needs_workaround(&map))
		words[1] &= ~TENSOR_MAP_WORKAROUND_BIT;
	memcpy(out, words, sizeof words);
	return result;
}
