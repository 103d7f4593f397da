/* steps.c - launches, copies and fills, queued on the default stream. */
#include <stdlib.h>

#include "capture/tensor_map.h"
#include "worker/driver.h"
#include "worker/protocol.h"

enum { LARGEST_PORTABLE_CLUSTER = 8 };

static void get_sizes(struct wire *request, unsigned sizes[3])
{
	for (int i = 0; i < 3; i++)
		sizes[i] = (unsigned)wire_get_number(request);
}

static void get_attributes(struct wire *request, CUfunction function, CUlaunchConfig *config)
{
	CUlaunchAttribute cluster = { .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION };
	CUlaunchAttribute cooperative = { .id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE };
	const unsigned *sizes = cluster.value.numbers;

	get_sizes(request, cluster.value.numbers);
	cooperative.value.numbers[0] = (unsigned)wire_get_number(request);
	if (sizes[0])
		config->attributes[config->attribute_count++] = cluster;
	if (cooperative.value.numbers[0])
		config->attributes[config->attribute_count++] = cooperative;
	/* A kernel must opt in to either. If it may not, the launch says so. */
	if ((uint64_t)sizes[0] * sizes[1] * sizes[2] > LARGEST_PORTABLE_CLUSTER)
		DRIVER(cuFuncSetAttribute, function,
		       (CUfunction_attribute)CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
		       1);
	if (config->shared)
		DRIVER(cuFuncSetAttribute, function,
		       CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)config->shared);
}

static CUresult place_tensor_maps(struct wire *request, void **args, size_t count)
{
	CUresult result = CUDA_SUCCESS;

	for (size_t left = wire_get_number(request); left && !result; left--) {
		uint64_t arg = wire_get_number(request), at = wire_get_number(request);
		char stored[TENSOR_MAP_BYTES];

		result = tensor_map_encode(request, arg < count ? (char *)args[arg] + at : stored);
		/* The driver has taken bytes from pageable memory by the time that it returns. */
		if (!result && arg >= count)
			result = DRIVER(cuMemcpyHtoDAsync_v2, at, stored, sizeof stored, NULL);
	}
	return result;
}

static CUresult queue_launch(struct wire *request)
{
	CUfunction function = wire_get_handle(request);
	CUlaunchAttribute attributes[2];
	CUlaunchConfig config = { .attributes = attributes };

	get_sizes(request, config.grid);
	get_sizes(request, config.block);
	config.shared = (unsigned)wire_get_number(request);
	get_attributes(request, function, &config);
	size_t count = wire_get_number(request);
	void **args = calloc(count + 1, sizeof(void *));

	if (!args)
		return CUDA_ERROR_OUT_OF_MEMORY;
	for (size_t i = 0; i < count; i++)
		args[i] = (void *)wire_get_span(request).data;
	CUresult result = place_tensor_maps(request, args, count);

	if (!result && config.attribute_count)
		result = DRIVER(cuLaunchKernelEx, &config, function, args, NULL);
	else if (!result)
		result = DRIVER(cuLaunchKernel, function, config.grid[0], config.grid[1],
				config.grid[2], config.block[0], config.block[1], config.block[2],
				config.shared, NULL, args, NULL);
	free((void *)args);
	return result;
}

static CUresult queue_fill(CUdeviceptr to, size_t size, struct span value)
{
	uint32_t words[2] = { 0, 0 };

	if (!value.size || value.size > sizeof words)
		return CUDA_ERROR_INVALID_VALUE;
	memcpy(words, value.data, value.size);
	size_t count = size / value.size;

	if (value.size == 1)
		return DRIVER(cuMemsetD8Async, to, (unsigned char)words[0], count, NULL);
	if (value.size == 2)
		return DRIVER(cuMemsetD16Async, to, (unsigned short)words[0], count, NULL);
	if (value.size == 4 || words[0] == words[1])
		return DRIVER(cuMemsetD32Async, to, words[0], size / 4, NULL);
	/* There is no 64-bit fill, so each half is a column of a table 8 bytes wide. */
	CUresult result = DRIVER(cuMemsetD2D32Async, to, 8, words[0], 1, count, NULL);

	return result ? result : DRIVER(cuMemsetD2D32Async, to + 4, 8, words[1], 1, count, NULL);
}

CUresult step_queue(struct wire *request)
{
	enum step_kind kind = wire_get_number(request);

	if (kind == STEP_LAUNCH)
		return queue_launch(request);
	CUdeviceptr to = wire_get_number(request);
	size_t size = wire_get_number(request);

	if (kind == STEP_FILL) {
		struct span value = wire_get_span(request);

		return size ? queue_fill(to, size, value) : CUDA_SUCCESS;
	}
	CUdeviceptr from = wire_get_number(request);

	return size ? DRIVER(cuMemcpyDtoDAsync_v2, to, from, size, NULL) : CUDA_SUCCESS;
}
