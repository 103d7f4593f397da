/* copy.c - copies and fills. */
#include "cpu/libcuda/work.h"

enum { HOST = CU_MEMORYTYPE_HOST, DEVICE = CU_MEMORYTYPE_DEVICE, EITHER = CU_MEMORYTYPE_UNIFIED };

static CUresult submit_copy(CUDA_MEMCPY3D copy, CUstream stream)
{
	ENTER(NEED_CONTEXT);
	return stream_submit(stream,
			     &(struct work){ .type = CU_GRAPH_NODE_TYPE_MEMCPY, .copy = copy });
}

static CUresult submit_fill(CUDA_MEMSET_NODE_PARAMS fill, CUstream stream)
{
	ENTER(NEED_CONTEXT);
	return stream_submit(stream,
			     &(struct work){ .type = CU_GRAPH_NODE_TYPE_MEMSET, .fill = fill });
}

#define COPY(name, async_name, copy)                                                               \
	ENTRY_IS(name, submit_copy(copy, CU_STREAM_LEGACY))                                        \
	ENTRY_IS(async_name, submit_copy(copy, stream))
#define FILL(name, async_name, fill)                                                               \
	ENTRY_IS(name, submit_fill(fill, CU_STREAM_LEGACY))                                        \
	ENTRY_IS(async_name, submit_fill(fill, stream))

COPY_CALLS(COPY)
FILL_CALLS(FILL)
COPY(cuMemcpyPeer, cuMemcpyPeerAsync, LINEAR_COPY(DEVICE, DEVICE))
COPY(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, *copy)
ENTRY_LIKE(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2)
