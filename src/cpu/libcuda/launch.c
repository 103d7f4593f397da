/* launch.c - launches of kernels and of host functions. */
#include "cpu/libcuda/work.h"

#include <string.h>

static CUresult launch(const CUDA_KERNEL_NODE_PARAMS_v1 *params, bool cooperative,
		       const unsigned *cluster, CUstream stream)
{
	ENTER(NEED_CONTEXT);
	struct work work;
	CUresult result = work_set_kernel(&work, params, cluster);

	work.launch.cooperative = cooperative;
	result = result ? result : stream_submit(stream, &work);
	work_release(&work);
	return result;
}

ENTRY_IS(cuLaunchKernel, launch(PLAIN_LAUNCH(extra), false, NULL, stream))
ENTRY_IS(cuLaunchCooperativeKernel, launch(PLAIN_LAUNCH(NULL), true, NULL, stream))

ENTRY(cuLaunchKernelEx)
{
	bool cooperative = false;
	const unsigned *cluster = NULL;

	if (!config || (config->attribute_count && !config->attributes))
		return CUDA_ERROR_INVALID_VALUE;
	for (unsigned i = 0; i < config->attribute_count; i++) {
		const unsigned *numbers = config->attributes[i].value.numbers;

		if (config->attributes[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
			cooperative = numbers[0];
		if (config->attributes[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
			cluster = numbers;
	}
	return launch(CONFIGURED_LAUNCH, cooperative, cluster, config->stream);
}

ENTRY(cuLaunchHostFunc)
{
	ENTER(NEED_CONTEXT);
	struct work work = { .type = CU_GRAPH_NODE_TYPE_HOST, .host = { function, data } };

	return function ? stream_submit(stream, &work) : CUDA_ERROR_INVALID_VALUE;
}
