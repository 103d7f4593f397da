/* Work may be a graph, whose nodes hold work, so both are copied, freed and run here. */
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

CUresult work_set_kernel(struct work *work, const CUDA_KERNEL_NODE_PARAMS_v1 *params,
			 const unsigned *cluster)
{
	*work = (struct work){ .type = CU_GRAPH_NODE_TYPE_KERNEL,
			       .kernel = (struct kernel *)params->function,
			       .device = context_current_device() };
	if (!kernel_is_loaded(work->kernel))
		return CUDA_ERROR_INVALID_HANDLE;
	const struct kernel_info *info = kernel_describe(work->kernel);
	char *packed = calloc(info->param_bytes + 1, 1);

	memcpy(work->launch.grid, params->grid, sizeof params->grid);
	memcpy(work->launch.block, params->block, sizeof params->block);
	if (cluster)
		memcpy(work->launch.cluster, cluster, sizeof work->launch.cluster);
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
		if ((result = work_set_kernel(work, &kernel, NULL)))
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

static CUresult run_kernel(const struct work *work)
{
	if (engine_device_count() == 1)
		return kernel_launch(work->kernel, &work->launch);
	memory_reach(peers_reachable(work->device));
	CUresult result = kernel_launch(work->kernel, &work->launch);

	memory_reach(UINT32_MAX);
	return result;
}

CUresult work_run(const struct work *work)
{
	switch (work->disabled ? CU_GRAPH_NODE_TYPE_EMPTY : work->type) {
	case CU_GRAPH_NODE_TYPE_KERNEL:
		return kernel_is_loaded(work->kernel) ? run_kernel(work)
						      : CUDA_ERROR_INVALID_HANDLE;
	case CU_GRAPH_NODE_TYPE_MEMCPY:
		return copy_run(&work->copy);
	case CU_GRAPH_NODE_TYPE_MEMSET:
		return fill_run(&work->fill);
	case CU_GRAPH_NODE_TYPE_GRAPH:
		return graph_walk(work->child, work_run);
	case CU_GRAPH_NODE_TYPE_HOST:
		work->host.function(work->host.data);
	}
	return CUDA_SUCCESS;
}

bool nodes_add(struct nodes *nodes, CUgraphNode node)
{
	for (size_t i = 0; i < nodes->count; i++)
		if (nodes->items[i] == node)
			return true;
	CUgraphNode *items = realloc(nodes->items, (nodes->count + 1) * sizeof *items);

	if (!items)
		return false;
	items[nodes->count++] = node;
	nodes->items = items;
	return true;
}

static void node_free(CUgraphNode node)
{
	work_release(&node->work);
	free(node->after.items);
	handle_free(HANDLE_NODE, node);
}

bool is_node_of(CUgraph graph, CUgraphNode node)
{
	return handle_is(HANDLE_NODE, node) && node->graph == graph;
}

CUresult graph_add(CUgraph graph, const CUgraphNode *after, size_t count, const struct work *work,
		   CUgraphNode *node)
{
	if (!node || !handle_is(HANDLE_GRAPH, graph) || (count && !after))
		return CUDA_ERROR_INVALID_VALUE;
	CUgraphNode added = handle_new(HANDLE_NODE, sizeof *added);

	if (!added)
		return CUDA_ERROR_OUT_OF_MEMORY;
	CUresult result = work_clone(&added->work, work);

	added->graph = graph;
	for (size_t i = 0; !result && i < count; i++)
		if (!is_node_of(graph, after[i]) || !nodes_add(&added->after, after[i]))
			result = CUDA_ERROR_INVALID_VALUE;
	if (!result && !nodes_add(&graph->nodes, added))
		result = CUDA_ERROR_OUT_OF_MEMORY;
	if (result)
		node_free(added);
	else
		*node = added;
	return result;
}

void graph_free(CUgraph graph)
{
	if (!graph)
		return;
	for (size_t i = 0; i < graph->nodes.count; i++)
		node_free(graph->nodes.items[i]);
	graph_drop_holds(graph, NULL, SIZE_MAX);
	free(graph->nodes.items);
	handle_free(HANDLE_GRAPH, graph);
}

CUresult graph_clone(CUgraph graph, CUgraph *clone)
{
	*clone = NULL;
	if (!handle_is(HANDLE_GRAPH, graph))
		return CUDA_ERROR_INVALID_VALUE;
	CUgraph copy = handle_new(HANDLE_GRAPH, sizeof *copy);
	CUresult result =
		copy && graph_share_holds(copy, graph) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;

	for (size_t i = 0; !result && i < graph->nodes.count; i++) {
		CUgraphNode node = graph->nodes.items[i];

		result = graph_add(copy, NULL, 0, &node->work, &node->latest_clone);
		if (!result)
			node->latest_clone->original = node;
	}
	for (size_t i = 0; !result && i < graph->nodes.count; i++) {
		CUgraphNode node = graph->nodes.items[i];

		for (size_t j = 0; j < node->after.count; j++)
			if (!nodes_add(&node->latest_clone->after,
				       node->after.items[j]->latest_clone))
				result = CUDA_ERROR_OUT_OF_MEMORY;
	}
	if (result)
		graph_free(copy);
	else
		*clone = copy;
	return result;
}

static bool is_ready(CUgraphNode node)
{
	for (size_t i = 0; i < node->after.count; i++)
		if (!node->after.items[i]->done)
			return false;
	return !node->done;
}

CUresult graph_walk(CUgraph graph, CUresult (*visit)(const struct work *work))
{
	size_t left = graph->nodes.count;

	for (size_t i = 0; i < graph->nodes.count; i++)
		graph->nodes.items[i]->done = false;
	for (size_t before = left + 1; left && left < before;) {
		before = left;
		for (size_t i = 0; i < graph->nodes.count; i++) {
			CUgraphNode node = graph->nodes.items[i];

			if (!is_ready(node))
				continue;
			CUresult result = visit ? visit(&node->work) : CUDA_SUCCESS;

			if (result)
				return result;
			node->done = true;
			left--;
		}
	}
	return left ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}
