/* work.h - what a stream is given: it runs at once, or becomes a node of the graph being captured.
 */
#ifndef KREPLAY_CPU_LIBCUDA_WORK_H
#define KREPLAY_CPU_LIBCUDA_WORK_H

#include "cpu/libcuda/entry.h"

struct work {
	int type; /* CU_GRAPH_NODE_TYPE_* */
	bool disabled;
	union {
		struct {
			struct kernel *kernel;
			CUdevice device;      /* the current one when it was described */
			struct launch launch; /* owns its `params` */
			void **pointers;      /* to each parameter, once they are asked for */
		};
		CUDA_MEMCPY3D copy;
		CUDA_MEMSET_NODE_PARAMS fill;
		CUDA_HOST_NODE_PARAMS host;
		CUgraph child; /* owned */
	};
};

/* On success a kernel's work is the caller's to release; a child graph is only borrowed. */
CUresult work_from_params(struct work *work, const CUgraphNodeParams *params);
/* Checks the launch and copies its arguments. Release the work even on failure. `cluster` may be
 * NULL. */
CUresult work_set_kernel(struct work *work, const CUDA_KERNEL_NODE_PARAMS_v1 *params,
			 const unsigned *cluster);
CUresult work_clone(struct work *to, const struct work *from);
void work_release(struct work *work);
CUresult work_run(const struct work *work);

CUresult copy_run(const CUDA_MEMCPY3D *copy);
CUresult fill_run(const CUDA_MEMSET_NODE_PARAMS *fill);

/* The work stays the caller's. */
CUresult stream_submit(CUstream stream, const struct work *work);
bool stream_is_capturing(CUstream stream);

struct nodes {
	CUgraphNode *items;
	size_t count;
};

struct CUgraphNode_st {
	CUgraph graph;
	CUgraphNode original, latest_clone;
	struct nodes after; /* its dependencies */
	struct work work;
	bool done;
};

struct CUgraph_st {
	struct nodes nodes;
	struct hold *holds; /* on user objects */
};

/* Has it called when this thread leaves the driver. */
void destructor_defer(CUhostFn destroy, void *data);
bool graph_share_holds(CUgraph to, CUgraph from);
/* At most `count` references to the object, or with NULL to any. */
void graph_drop_holds(CUgraph graph, const struct user_object *object, size_t count);

bool is_node_of(CUgraph graph, CUgraphNode node);
/* Adds the node unless it is there. False if memory ran out. */
bool nodes_add(struct nodes *nodes, CUgraphNode node);
/* Gives a new node a copy of the work. */
CUresult graph_add(CUgraph graph, const CUgraphNode *after, size_t count, const struct work *work,
		   CUgraphNode *node);
CUresult graph_clone(CUgraph graph, CUgraph *clone);
CUgraphNode graph_find_clone(CUgraph graph, CUgraphNode original);
/* Refuses a NULL node or params, and a change of type. */
CUresult node_set(CUgraphNode node, const CUgraphNodeParams *params);
void graph_free(CUgraph graph);
/* Takes the nodes in their order as far as dependencies allow. Fails on a cycle. `visit` may be
 * NULL. */
CUresult graph_walk(CUgraph graph, CUresult (*visit)(const struct work *work));

#endif
