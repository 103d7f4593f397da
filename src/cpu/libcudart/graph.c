/* graph.c - the nodes whose parameters differ from the driver's: kernels and copies. */
#include "cpu/libcudart/runtime.h"

/* Each of these fills `params`. A cudaKernelNodeParams has the driver's layout, but a host stub. */
static cudaError_t from_kernel(CUgraphNodeParams *params, const CUDA_KERNEL_NODE_PARAMS_v1 *kernel)
{
	if (!kernel)
		return cudaErrorInvalidValue;
	*params = (CUgraphNodeParams){ .type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel.v1 = *kernel };
	return registry_function(kernel->function, &params->kernel.v1.function);
}

static cudaError_t from_3d(CUgraphNodeParams *params, const struct cudaMemcpy3DParms *copy)
{
	*params = (CUgraphNodeParams){ .type = CU_GRAPH_NODE_TYPE_MEMCPY };
	return copy_from_3d(&params->copy.params, copy);
}

static cudaError_t from_1d(CUgraphNodeParams *params, void *to, const void *from, size_t size,
			   int kind)
{
	*params = (CUgraphNodeParams){ .type = CU_GRAPH_NODE_TYPE_MEMCPY };
	return copy_from_1d(&params->copy.params, to, from, size, kind);
}

static cudaError_t from_fill(CUgraphNodeParams *params, const CUDA_MEMSET_NODE_PARAMS *fill)
{
	if (!fill)
		return cudaErrorInvalidValue;
	*params = (CUgraphNodeParams){ .type = CU_GRAPH_NODE_TYPE_MEMSET, .fill = *fill };
	return cudaSuccess;
}

/* A cudaGraphNodeParams differs only in what its union holds for these two. */
static cudaError_t from_any(CUgraphNodeParams *params, const CUgraphNodeParams *given)
{
	if (given && given->type == CU_GRAPH_NODE_TYPE_KERNEL)
		return from_kernel(params, &given->kernel.v1);
	if (given && given->type == CU_GRAPH_NODE_TYPE_MEMCPY)
		return from_3d(params, (const void *)&given->copy.params);
	return given ? ANSWER(params, *given) : cudaErrorInvalidValue;
}

#define NEW_NODE CUgraphNode *node, CUgraph graph, const CUgraphNode *after

#define CONVERTED(convert, call, ...)                                                              \
	({                                                                                         \
		CUgraphNodeParams params;                                                          \
		convert ?: DRIVER(call, __VA_ARGS__, &params);                                     \
	})

/* Defines the calls that set a kind of node, in a graph and in an instance of it. */
#define SETTERS(name, parameters, convert)                                                         \
	API(cudaGraph##name, PLAIN, (CUgraphNode node, SPREAD parameters),                         \
	    CONVERTED(convert, cuGraphNodeSetParams, node))                                        \
	API(cudaGraphExec##name, PLAIN,                                                            \
	    (CUgraphExec instance, CUgraphNode node, SPREAD parameters),                           \
	    CONVERTED(convert, cuGraphExecNodeSetParams, instance, node))

#define ADDER(name, parameters, convert)                                                           \
	API(name, PLAIN, (NEW_NODE, size_t count, SPREAD parameters),                              \
	    CONVERTED(convert, cuGraphAddNode, node, graph, after, count))

#define NODE(kind, form, parameters, convert)                                                      \
	ADDER(cudaGraphAdd##kind##Node##form, parameters, convert)                                 \
	SETTERS(kind##NodeSetParams##form, parameters, convert)

NODE(Kernel, , (const CUDA_KERNEL_NODE_PARAMS_v1 *kernel), from_kernel(&params, kernel))
NODE(Memcpy, , (const struct cudaMemcpy3DParms *copy), from_3d(&params, copy))
NODE(Memcpy, 1D, (void *to, const void *from, size_t size, int kind),
     from_1d(&params, to, from, size, kind))
NODE(Memset, , (const CUDA_MEMSET_NODE_PARAMS *fill), from_fill(&params, fill))
SETTERS(NodeSetParams, (const CUgraphNodeParams *given), from_any(&params, given))

#define ADD_WITH_EDGES(name)                                                                       \
	API(name, PLAIN, (NEW_NODE, const void *edges, size_t count, CUgraphNodeParams *given),    \
	    CONVERTED(from_any(&params, given), cuGraphAddNode_v2, node, graph, after, edges,      \
		      count))

#if IS_CUDA_12
ADDER(cudaGraphAddNode, (const CUgraphNodeParams *given), from_any(&params, given))
ADD_WITH_EDGES(cudaGraphAddNode_v2)
#else
ADD_WITH_EDGES(cudaGraphAddNode)
#endif

static cudaError_t read_kernel(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1 *params)
{
	cudaError_t result = DRIVER(cuGraphKernelNodeGetParams, node, params);

	if (!result)
		params->function = (CUfunction)registry_stub(params->function);
	return result;
}

API_LIKE(cudaGraphKernelNodeGetParams, cuGraphKernelNodeGetParams, read_kernel(node, params))
