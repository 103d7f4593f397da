/* graph.c - building graphs, and reading them back. */
#include "cpu/libcuda/work.h"

#include <stdlib.h>
#include <string.h>

CUgraphNode graph_find_clone(CUgraph graph, CUgraphNode original)
{
	CUgraphNode found = NULL;

	for (size_t i = 0; !found && i < graph->nodes.count; i++) {
		CUgraphNode node = graph->nodes.items[i];

		if (node->original == original)
			found = node;
		else if (node->work.type == CU_GRAPH_NODE_TYPE_GRAPH)
			found = graph_find_clone(node->work.child, original);
	}
	return found;
}

CUresult node_set(CUgraphNode node, const CUgraphNodeParams *params)
{
	struct work given, kept = { .type = CU_GRAPH_NODE_TYPE_EMPTY };
	CUresult result = node && params && params->type == node->work.type
				  ? work_from_params(&given, params)
				  : CUDA_ERROR_INVALID_VALUE;

	if (result)
		return result;
	if (given.type == CU_GRAPH_NODE_TYPE_KERNEL) {
		kept = given;
		kept.launch.cooperative = node->work.launch.cooperative;
		memcpy(kept.launch.cluster, node->work.launch.cluster, sizeof kept.launch.cluster);
	} else if ((result = work_clone(&kept, &given))) {
		return result;
	}
	kept.disabled = node->work.disabled;
	work_release(&node->work);
	node->work = kept;
	return CUDA_SUCCESS;
}

ENTRY(cuGraphCreate)
{
	ENTER(NEED_INIT);
	if (!graph || flags)
		return CUDA_ERROR_INVALID_VALUE;
	*graph = handle_new(HANDLE_GRAPH, sizeof **graph);
	return *graph ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

ENTRY(cuGraphDestroy)
{
	ENTER_WITH(HANDLE_GRAPH, graph);
	graph_free(graph);
	return CUDA_SUCCESS;
}

ENTRY_AFTER(ENTER(NEED_INIT), cuGraphClone,
	    clone ? graph_clone(graph, clone) : CUDA_ERROR_INVALID_VALUE)

ENTRY(cuGraphNodeFindInClone)
{
	ENTER_WITH(HANDLE_GRAPH, clone);
	CUgraphNode found = graph_find_clone(clone, original);

	return found ? ANSWER(node, found) : CUDA_ERROR_INVALID_VALUE;
}

ENTRY(cuGraphAddNode)
{
	ENTER(NEED_INIT);
	struct work work;
	CUresult result = params ? work_from_params(&work, params) : CUDA_ERROR_INVALID_VALUE;

	if (result)
		return result;
	result = graph_add(graph, after, count, &work, node);
	if (work.type == CU_GRAPH_NODE_TYPE_KERNEL)
		work_release(&work);
	return result;
}

ENTRY_LIKE(cuGraphAddNode_v2, cuGraphAddNode)
ENTRY_AFTER(ENTER_WITH(HANDLE_NODE, node), cuGraphNodeSetParams, node_set(node, params))

#define ADD_NODE(name, params) ENTRY_IS(name, cuGraphAddNode(node, graph, after, count, params))

ADD_NODE(cuGraphAddKernelNode, KERNEL_V1_PARAMS)
ADD_NODE(cuGraphAddKernelNode_v2, KERNEL_V2_PARAMS)
ADD_NODE(cuGraphAddMemcpyNode, COPY_PARAMS)
ADD_NODE(cuGraphAddMemsetNode, FILL_PARAMS)
ADD_NODE(cuGraphAddHostNode, HOST_PARAMS)
ADD_NODE(cuGraphAddChildGraphNode, CHILD_PARAMS)
ADD_NODE(cuGraphAddEmptyNode, &(CUgraphNodeParams){ .type = CU_GRAPH_NODE_TYPE_EMPTY })
ENTRY_IS(cuGraphKernelNodeSetParams, cuGraphNodeSetParams(node, KERNEL_V1_PARAMS))
ENTRY_IS(cuGraphKernelNodeSetParams_v2, cuGraphNodeSetParams(node, KERNEL_V2_PARAMS))
ENTRY_IS(cuGraphMemcpyNodeSetParams, cuGraphNodeSetParams(node, COPY_PARAMS))
ENTRY_IS(cuGraphMemsetNodeSetParams, cuGraphNodeSetParams(node, FILL_PARAMS))

ENTRY(cuGraphAddDependencies)
{
	ENTER_WITH(HANDLE_GRAPH, graph);
	for (size_t i = 0; i < count; i++)
		if (!from || !to || !is_node_of(graph, from[i]) || !is_node_of(graph, to[i]) ||
		    !nodes_add(&to[i]->after, from[i]))
			return CUDA_ERROR_INVALID_VALUE;
	return CUDA_SUCCESS;
}

ENTRY_LIKE(cuGraphAddDependencies_v2, cuGraphAddDependencies)

/* With no array it counts; with one it fills what fits, and NULLs after that. */
static CUresult list_nodes(const struct nodes *nodes, CUgraphNode *out, size_t *count)
{
	if (!count)
		return CUDA_ERROR_INVALID_VALUE;
	for (size_t i = 0; out && i < *count; i++)
		out[i] = i < nodes->count ? nodes->items[i] : NULL;
	*count = out && *count < nodes->count ? *count : nodes->count;
	return CUDA_SUCCESS;
}

ENTRY_AFTER(ENTER_WITH(HANDLE_GRAPH, graph), cuGraphGetNodes,
	    list_nodes(&graph->nodes, nodes, count))
ENTRY_AFTER(ENTER_WITH(HANDLE_NODE, node), cuGraphNodeGetDependencies,
	    list_nodes(&node->after, nodes, count))

ENTRY(cuGraphNodeGetDependencies_v2)
{
	CUresult result = cuGraphNodeGetDependencies(node, nodes, count);

	if (!result && nodes && edges)
		memset(edges, 0, *count * sizeof(uint64_t));
	return result;
}

ENTRY_AFTER(ENTER_WITH(HANDLE_NODE, node), cuGraphNodeGetType, ANSWER(out, node->work.type))

#define GET_NODE(name, kind, member)                                                               \
	ENTRY_AFTER(ENTER_WITH(HANDLE_NODE, node), name,                                           \
		    node->work.type == CU_GRAPH_NODE_TYPE_##kind ? ANSWER(out, node->work.member)  \
								 : CUDA_ERROR_INVALID_VALUE)

GET_NODE(cuGraphMemcpyNodeGetParams, MEMCPY, copy)
GET_NODE(cuGraphMemsetNodeGetParams, MEMSET, fill)
GET_NODE(cuGraphHostNodeGetParams, HOST, host)
GET_NODE(cuGraphChildGraphNodeGetGraph, GRAPH, child)

ENTRY(cuGraphKernelNodeGetParams)
{
	ENTER_WITH(HANDLE_NODE, node);
	struct work *work = &node->work;

	if (!params || work->type != CU_GRAPH_NODE_TYPE_KERNEL || !kernel_is_loaded(work->kernel))
		return CUDA_ERROR_INVALID_VALUE;
	const struct kernel_info *info = kernel_describe(work->kernel);

	if (!work->pointers && !(work->pointers = calloc(info->param_count + 1, sizeof(void *))))
		return CUDA_ERROR_OUT_OF_MEMORY;
	for (uint32_t i = 0; i < info->param_count; i++)
		work->pointers[i] = (char *)work->launch.params + info->params[i].offset;
	*params = (CUDA_KERNEL_NODE_PARAMS_v1){ .function = (CUfunction)work->kernel,
						.shared = work->launch.dynamic_shared,
						.params = work->pointers };
	memcpy(params->grid, work->launch.grid, sizeof params->grid);
	memcpy(params->block, work->launch.block, sizeof params->block);
	return CUDA_SUCCESS;
}

ENTRY_IS(cuGraphKernelNodeGetParams_v2, ANSWER(params, (CUDA_KERNEL_NODE_PARAMS_v2){ 0 })
						?: cuGraphKernelNodeGetParams(node, &params->v1))

ENTRY(cuGraphKernelNodeGetAttribute)
{
	ENTER_WITH(HANDLE_NODE, node);
	if (!value || node->work.type != CU_GRAPH_NODE_TYPE_KERNEL)
		return CUDA_ERROR_INVALID_VALUE;
	*value = (CUlaunchAttributeValue){ 0 };
	value->numbers[0] = id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && node->work.launch.cooperative;
	if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
		memcpy(value->numbers, node->work.launch.cluster, sizeof node->work.launch.cluster);
	return CUDA_SUCCESS;
}
