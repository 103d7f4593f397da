#include "cpu/libcuda/work.h"

#include <stdlib.h>
#include <string.h>

static bool pack_params(const struct kernel_info *info, void **params, void **extra, char *packed)
{
	size_t size;
	const char *buffer = launch_extra_buffer(extra, &size);

	if (!info->param_count)
		return true;
	if (extra) {
		if (params || !buffer || size < info->param_bytes)
			return false;
		memcpy(packed, buffer, info->param_bytes);
		return true;
	}
	for (uint32_t i = 0; params && i < info->param_count; i++) {
		if (!params[i])
			return false;
		memcpy(packed + info->params[i].offset, params[i], info->params[i].size);
	}
	return params != NULL;
}

/* Checks the launch and copies its arguments. Release the work even on failure. */
static CUresult work_set_kernel(struct work *work, const CUDA_KERNEL_NODE_PARAMS_v1 *params)
{
	*work = (struct work){ .type = CU_GRAPH_NODE_TYPE_KERNEL,
			       .kernel = (struct kernel *)params->function };
	if (!kernel_is_loaded(work->kernel))
		return CUDA_ERROR_INVALID_HANDLE;
	const struct kernel_info *info = kernel_describe(work->kernel);
	char *packed = calloc(info->param_bytes + 1, 1);

	memcpy(work->launch.grid, params->grid, sizeof params->grid);
	memcpy(work->launch.block, params->block, sizeof params->block);
	work->launch.dynamic_shared = params->shared;
	work->launch.params = packed;
	if (!packed)
		return CUDA_ERROR_OUT_OF_MEMORY;
	if (!pack_params(info, params->params, params->extra, packed))
		return CUDA_ERROR_INVALID_VALUE;
	return kernel_check_launch(work->kernel, &work->launch);
}

CUresult work_from_params(struct work *work, const CUgraphNodeParams *params)
{
	CUDA_KERNEL_NODE_PARAMS_v1 kernel = params->kernel.v1;
	CUresult result;

	*work = (struct work){ .type = params->type };
	switch (params->type) {
	case CU_GRAPH_NODE_TYPE_KERNEL:
		kernel.function = kernel.function ? kernel.function : params->kernel.kernel;
		if ((result = work_set_kernel(work, &kernel)))
			work_release(work);
		return result;
	case CU_GRAPH_NODE_TYPE_MEMCPY:
		work->copy = params->copy.params;
		return CUDA_SUCCESS;
	case CU_GRAPH_NODE_TYPE_MEMSET:
		work->fill = params->fill;
		return CUDA_SUCCESS;
	case CU_GRAPH_NODE_TYPE_HOST:
		work->host = params->host;
		return work->host.function ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
	case CU_GRAPH_NODE_TYPE_GRAPH:
		work->child = params->graph;
		return CUDA_SUCCESS;
	}
	return params->type == CU_GRAPH_NODE_TYPE_EMPTY ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult work_clone(struct work *to, const struct work *from)
{
	*to = *from;
	if (from->type == CU_GRAPH_NODE_TYPE_GRAPH)
		return graph_clone(from->child, &to->child);
	if (from->type != CU_GRAPH_NODE_TYPE_KERNEL)
		return CUDA_SUCCESS;
	to->launch.params = to->pointers = NULL;
	if (!kernel_is_loaded(from->kernel))
		return CUDA_ERROR_INVALID_HANDLE;
	size_t size = kernel_describe(from->kernel)->param_bytes;
	void *packed = malloc(size + 1);

	to->launch.params = packed ? memcpy(packed, from->launch.params, size) : NULL;
	return packed ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

void work_release(struct work *work)
{
	if (work->type == CU_GRAPH_NODE_TYPE_KERNEL) {
		free((void *)work->launch.params);
		free((void *)work->pointers);
	} else if (work->type == CU_GRAPH_NODE_TYPE_GRAPH) {
		graph_free(work->child);
	}
	*work = (struct work){ .type = CU_GRAPH_NODE_TYPE_EMPTY };
} /* NOLINT(clang-analyzer-unix.Malloc): it loses track of `type` beside the union */

CUresult work_run(const struct work *work)
{
	switch (work->disabled ? CU_GRAPH_NODE_TYPE_EMPTY : work->type) {
	case CU_GRAPH_NODE_TYPE_KERNEL:
		return kernel_is_loaded(work->kernel) ? kernel_launch(work->kernel, &work->launch)
						      : CUDA_ERROR_INVALID_HANDLE;
	case CU_GRAPH_NODE_TYPE_MEMCPY:
		return copy_run(&work->copy);
	case CU_GRAPH_NODE_TYPE_MEMSET:
		return fill_run(&work->fill);
	case CU_GRAPH_NODE_TYPE_GRAPH:
		return graph_run(work->child);
	case CU_GRAPH_NODE_TYPE_HOST:
		work->host.function(work->host.data);
	}
	return CUDA_SUCCESS;
}

static CUresult launch(const CUDA_KERNEL_NODE_PARAMS_v1 *params, bool cooperative, CUstream stream)
{
	ENTER(NEED_CONTEXT);
	struct work work;
	CUresult result = work_set_kernel(&work, params);

	work.launch.cooperative = cooperative;
	result = result ? result : stream_submit(stream, &work);
	work_release(&work);
	return result;
}

ENTRY_IS(cuLaunchKernel, launch(PLAIN_LAUNCH(extra), false, stream))
ENTRY_IS(cuLaunchCooperativeKernel, launch(PLAIN_LAUNCH(NULL), true, stream))

ENTRY(cuLaunchKernelEx)
{
	bool cooperative = false;

	if (!config || (config->attribute_count && !config->attributes))
		return CUDA_ERROR_INVALID_VALUE;
	for (unsigned i = 0; i < config->attribute_count; i++) {
		const unsigned *numbers = config->attributes[i].value.numbers;

		if (config->attributes[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
			cooperative = numbers[0];
		if (config->attributes[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION &&
		    numbers[0] * numbers[1] * numbers[2] > 1)
			return CUDA_ERROR_NOT_SUPPORTED;
	}
	return launch(CONFIGURED_LAUNCH, cooperative, config->stream);
}

ENTRY(cuLaunchHostFunc)
{
	ENTER(NEED_CONTEXT);
	struct work work = { .type = CU_GRAPH_NODE_TYPE_HOST, .host = { function, data } };

	return function ? stream_submit(stream, &work) : CUDA_ERROR_INVALID_VALUE;
}
