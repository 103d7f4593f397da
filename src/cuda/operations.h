/* operations.h - the work that a call asks for, which the CPU device does and the hook records.
 *
 * The expressions here use the names that cuda/calls.h gives to parameters.
 */
#ifndef KREPLAY_CUDA_OPERATIONS_H
#define KREPLAY_CUDA_OPERATIONS_H

#include "cuda/call.h"

#define LINEAR_COPY(to_type, from_type)                                                            \
	copy_linear(CU_MEMORYTYPE_##to_type, (uintptr_t)to, CU_MEMORYTYPE_##from_type,             \
		    (uintptr_t)from, size)
/* Without a description it is a copy that fails. */
#define DESCRIBED_COPY(described)                                                                  \
	(copy ? (described) : copy_linear(CU_MEMORYTYPE_DEVICE, 0, CU_MEMORYTYPE_DEVICE, 0, 1))
#define FILL_OF(pitch, width, height)                                                              \
	((CUDA_MEMSET_NODE_PARAMS){ to, pitch, value, sizeof value, width, height })

/* Each row: the call that waits, its form that takes a stream, and the copy or fill. */
#define COPY_CALLS(ROW)                                                                            \
	ROW(cuMemcpy, cuMemcpyAsync, LINEAR_COPY(UNIFIED, UNIFIED))                                \
	ROW(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, LINEAR_COPY(DEVICE, HOST))                      \
	ROW(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, LINEAR_COPY(HOST, DEVICE))                      \
	ROW(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, LINEAR_COPY(DEVICE, DEVICE))                    \
	ROW(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, DESCRIBED_COPY(copy_from_flat(copy)))               \
	ROW(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, DESCRIBED_COPY(*copy))

#define FILL_CALLS(ROW)                                                                            \
	ROW(cuMemsetD8_v2, cuMemsetD8Async, FILL_OF(0, count, 1))                                  \
	ROW(cuMemsetD16_v2, cuMemsetD16Async, FILL_OF(0, count, 1))                                \
	ROW(cuMemsetD32_v2, cuMemsetD32Async, FILL_OF(0, count, 1))                                \
	ROW(cuMemsetD2D8_v2, cuMemsetD2D8Async, FILL_OF(pitch, width, height))                     \
	ROW(cuMemsetD2D16_v2, cuMemsetD2D16Async, FILL_OF(pitch, width, height))                   \
	ROW(cuMemsetD2D32_v2, cuMemsetD2D32Async, FILL_OF(pitch, width, height))

#define NODE_PARAMS(kind, member, given)                                                           \
	(value ? &(CUgraphNodeParams){ .type = CU_GRAPH_NODE_TYPE_##kind, .member = given } : NULL)
#define KERNEL_V1_PARAMS NODE_PARAMS(KERNEL, kernel.v1, *value)
#define KERNEL_V2_PARAMS NODE_PARAMS(KERNEL, kernel, *value)
#define COPY_PARAMS NODE_PARAMS(MEMCPY, copy.params, *value)
#define FILL_PARAMS NODE_PARAMS(MEMSET, fill, *value)
#define HOST_PARAMS NODE_PARAMS(HOST, host, *value)
#define CHILD_PARAMS NODE_PARAMS(GRAPH, graph, value)

/* Each row: a call that changes a node of a graph's instance, and the node's new parameters. */
#define INSTANCE_NODE_CALLS(ROW)                                                                   \
	ROW(cuGraphExecNodeSetParams, params)                                                      \
	ROW(cuGraphExecKernelNodeSetParams, KERNEL_V1_PARAMS)                                      \
	ROW(cuGraphExecKernelNodeSetParams_v2, KERNEL_V2_PARAMS)                                   \
	ROW(cuGraphExecMemcpyNodeSetParams, COPY_PARAMS)                                           \
	ROW(cuGraphExecMemsetNodeSetParams, FILL_PARAMS)                                           \
	ROW(cuGraphExecHostNodeSetParams, HOST_PARAMS)                                             \
	ROW(cuGraphExecChildGraphNodeSetParams, CHILD_PARAMS)

#define LAUNCH_OF(grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, extra)                \
	(&(CUDA_KERNEL_NODE_PARAMS_v1){ function,                                                  \
					{ grid_x, grid_y, grid_z },                                \
					{ block_x, block_y, block_z },                             \
					shared,                                                    \
					params,                                                    \
					extra })
#define PLAIN_LAUNCH(extra)                                                                        \
	LAUNCH_OF(grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, extra)
#define CONFIGURED_LAUNCH                                                                          \
	LAUNCH_OF(config->grid[0], config->grid[1], config->grid[2], config->block[0],             \
		  config->block[1], config->block[2], config->shared, extra)

#endif
