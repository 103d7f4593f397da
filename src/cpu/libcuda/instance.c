/* instance.c - instantiating, updating and running graphs. An instance is a private clone. */
#include "cpu/libcuda/work.h"

enum {
	UPDATE_SUCCESS = 0,
	UPDATE_TOPOLOGY_CHANGED = 2,
	INSTANTIATE_SUCCESS = 0,
	INSTANTIATE_ERROR = 1
};

struct CUgraphExec_st {
	CUgraph graph;
};

static CUresult instantiate(CUgraphExec *instance, CUgraph graph)
{
	ENTER(NEED_INIT);
	CUgraph clone = NULL;
	CUresult result = instance ? graph_clone(graph, &clone) : CUDA_ERROR_INVALID_VALUE;

	result = result ? result : graph_walk(clone, NULL);
	if (!result && !(*instance = handle_new(HANDLE_INSTANCE, sizeof **instance)))
		result = CUDA_ERROR_OUT_OF_MEMORY;
	if (result)
		graph_free(clone);
	else
		(*instance)->graph = clone;
	return result;
}

ENTRY_IS(cuGraphInstantiate, instantiate(instance, graph))
ENTRY_IS(cuGraphInstantiate_v2, instantiate(instance, graph))
ENTRY_IS(cuGraphInstantiateWithFlags, instantiate(instance, graph))

ENTRY(cuGraphInstantiateWithParams)
{
	if (!params)
		return CUDA_ERROR_INVALID_VALUE;
	CUresult result = instantiate(instance, graph);

	params->error_node = NULL;
	params->result = result ? INSTANTIATE_ERROR : INSTANTIATE_SUCCESS;
	return result;
}

#define ENTER_INSTANCE(need, instance)                                                             \
	ENTER(need);                                                                               \
	if (!handle_is(HANDLE_INSTANCE, instance))                                                 \
	return CUDA_ERROR_INVALID_VALUE

ENTRY(cuGraphExecDestroy)
{
	ENTER_INSTANCE(NEED_INIT, instance);
	graph_free(instance->graph);
	handle_free(HANDLE_INSTANCE, instance);
	return CUDA_SUCCESS;
}

ENTRY_AFTER(ENTER_INSTANCE(NEED_CONTEXT, instance), cuGraphLaunch,
	    stream_submit(stream, &(struct work){ .type = CU_GRAPH_NODE_TYPE_GRAPH,
						  .child = instance->graph }))
ENTRY_AFTER(ENTER_INSTANCE(NEED_CONTEXT, instance), cuGraphUpload, CUDA_SUCCESS)

#define SET_STEP(name, params)                                                                     \
	ENTRY_AFTER(ENTER_INSTANCE(NEED_INIT, instance), name,                                     \
		    node_set(graph_find_clone(instance->graph, node), params))
INSTANCE_NODE_CALLS(SET_STEP)

ENTRY(cuGraphNodeSetEnabled)
{
	ENTER_INSTANCE(NEED_INIT, instance);
	CUgraphNode clone = graph_find_clone(instance->graph, node);

	return clone ? (clone->work.disabled = !enabled, CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE;
}

static bool same_topology(const struct nodes *a, const struct nodes *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++)
		if (a->items[i]->work.type != b->items[i]->work.type ||
		    a->items[i]->after.count != b->items[i]->after.count)
			return false;
	return a->count == b->count;
}

ENTRY(cuGraphExecUpdate_v2)
{
	ENTER_INSTANCE(NEED_INIT, instance);
	CUgraph clone = NULL;
	CUresult result = info ? graph_clone(graph, &clone) : CUDA_ERROR_INVALID_VALUE;

	if (result)
		return result;
	bool alike = same_topology(&instance->graph->nodes, &clone->nodes);

	for (size_t i = 0; alike && i < clone->nodes.count; i++) {
		clone->nodes.items[i]->original = instance->graph->nodes.items[i]->original;
		clone->nodes.items[i]->work.disabled =
			instance->graph->nodes.items[i]->work.disabled;
	}
	graph_free(alike ? instance->graph : clone);
	instance->graph = alike ? clone : instance->graph;
	*info = (CUgraphExecUpdateResultInfo){ .result = alike ? UPDATE_SUCCESS
							       : UPDATE_TOPOLOGY_CHANGED };
	return alike ? CUDA_SUCCESS : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}
