/* A graph is read back from the driver when it is instantiated, which covers every way to build
 * one, stream capture included. Each launch then records its nodes, dependencies first. */
#include <stdlib.h>

#include "recorder/hook/copy.h"
#include "recorder/hook/driver.h"
#include "recorder/hook/launch.h"
#include "recorder/hook/memory.h"
#include "recorder/hook/table.h"

enum { UNREADABLE = -1 };

struct step {
	CUgraphNode node;
	int type;
	bool disabled;
	struct launch launch;
	CUDA_MEMCPY3D copy;
	CUDA_MEMSET_NODE_PARAMS fill;
	struct plan *child;
};

struct plan {
	struct step *steps; /* in the order to run them */
	size_t count;
	handle_table by_node;
};

static handle_table plans;

static struct plan *read_plan(CUgraph graph);

static void free_plan(struct plan *plan)
{
	for (size_t i = 0; plan && i < plan->count; i++) {
		table_set(&plan->by_node, plan->steps[i].node, NULL);
		launch_release(&plan->steps[i].launch);
		free_plan(plan->steps[i].child);
	}
	free(plan ? plan->steps : NULL);
	free(plan);
}

static void set_kernel(struct step *step, const CUDA_KERNEL_NODE_PARAMS_v2 *params)
{
	CUDA_KERNEL_NODE_PARAMS_v1 v1 = params->v1;

	v1.function = v1.function ? v1.function : params->kernel;
	launch_set(&step->launch, &v1);
}

static bool read_kernel(struct step *step)
{
	static const int attributes[] = { CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
					  CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION };
	CUDA_KERNEL_NODE_PARAMS_v2 params = { 0 };

	if (!DRIVER_ANSWERS(cuGraphKernelNodeGetParams_v2, step->node, &params) &&
	    !DRIVER_ANSWERS(cuGraphKernelNodeGetParams, step->node, &params.v1))
		return false;
	set_kernel(step, &params);
	for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
		CUlaunchAttributeValue value = { 0 };

		if (DRIVER_ANSWERS(cuGraphKernelNodeGetAttribute, step->node, attributes[i],
				   &value))
			launch_set_attribute(&step->launch, attributes[i], &value);
	}
	return step->launch.function != NULL;
}

static bool read_step(struct step *step)
{
	CUgraph child;

	if (!DRIVER_ANSWERS(cuGraphNodeGetType, step->node, &step->type))
		return false;
	switch (step->type) {
	case CU_GRAPH_NODE_TYPE_KERNEL:
		return read_kernel(step);
	case CU_GRAPH_NODE_TYPE_MEMCPY:
		return DRIVER_ANSWERS(cuGraphMemcpyNodeGetParams, step->node, &step->copy);
	case CU_GRAPH_NODE_TYPE_MEMSET:
		return DRIVER_ANSWERS(cuGraphMemsetNodeGetParams, step->node, &step->fill);
	case CU_GRAPH_NODE_TYPE_GRAPH:
		return DRIVER_ANSWERS(cuGraphChildGraphNodeGetGraph, step->node, &child) &&
		       (step->child = read_plan(child));
	}
	return true;
}

/* Room for all the nodes of a graph, and for as many edges. */
struct scratch {
	size_t room;
	CUgraphNode *nodes;
	uint64_t *edges;
};

static bool is_ready(struct plan *plan, CUgraphNode node, const struct scratch *scratch)
{
	size_t count = scratch->room;

	if (!DRIVER_ANSWERS(cuGraphNodeGetDependencies_v2, node, scratch->nodes, scratch->edges,
			    &count) &&
	    !DRIVER_ANSWERS(cuGraphNodeGetDependencies, node, scratch->nodes, &count))
		return false;
	for (size_t i = 0; i < count && i < scratch->room; i++)
		if (!table_get(&plan->by_node, scratch->nodes[i]))
			return false;
	return true;
}

/* Nodes mostly come after their dependencies, and then one pass is enough. */
static void order_steps(struct plan *plan, const CUgraphNode *nodes, const struct scratch *scratch)
{
	for (size_t before = SIZE_MAX; plan->count != before && plan->count < scratch->room;) {
		before = plan->count;
		for (size_t i = 0; i < scratch->room; i++) {
			if (table_get(&plan->by_node, nodes[i]) ||
			    !is_ready(plan, nodes[i], scratch))
				continue;
			struct step *step = &plan->steps[plan->count++];

			step->node = nodes[i];
			table_set(&plan->by_node, nodes[i], step);
			if (!read_step(step))
				step->type = UNREADABLE;
		}
	}
}

/* NULL if the driver will not tell. */
static struct plan *read_plan(CUgraph graph)
{
	size_t count = 0;

	if (!DRIVER_ANSWERS(cuGraphGetNodes, graph, NULL, &count))
		return NULL;
	struct plan *plan = journal_allocate(1, sizeof *plan);
	CUgraphNode *nodes = journal_allocate(count, sizeof *nodes);
	struct scratch scratch = { count, journal_allocate(count, sizeof *nodes),
				   journal_allocate(count, sizeof *scratch.edges) };

	if (plan && nodes && scratch.nodes && scratch.edges && count &&
	    (plan->steps = journal_allocate(count, sizeof *plan->steps)) &&
	    DRIVER_ANSWERS(cuGraphGetNodes, graph, nodes, &scratch.room))
		order_steps(plan, nodes, &scratch);
	free(nodes);
	free(scratch.nodes);
	free(scratch.edges);
	if (plan && plan->count == count)
		return plan;
	free_plan(plan);
	return NULL;
}

HOOK_AFTER(cuGraphInstantiate, free_plan(table_set(&plans, *instance, read_plan(graph))))
HOOK_AFTER(cuGraphInstantiate_v2, free_plan(table_set(&plans, *instance, read_plan(graph))))
HOOK_AFTER(cuGraphInstantiateWithFlags, free_plan(table_set(&plans, *instance, read_plan(graph))))
HOOK_AFTER(cuGraphInstantiateWithParams, free_plan(table_set(&plans, *instance, read_plan(graph))))
HOOK_BEFORE(cuGraphExecDestroy, free_plan(table_set(&plans, instance, NULL)))

/* An update keeps the topology, and the instance still goes by the nodes of its first graph. */
static struct plan *update_plan(struct plan *old, CUgraph graph)
{
	struct plan *plan = read_plan(graph);
	bool alike = old && plan && old->count == plan->count;

	for (size_t i = 0; alike && i < plan->count; i++)
		table_set(&plan->by_node, plan->steps[i].node, NULL);
	for (size_t i = 0; alike && i < plan->count; i++) {
		plan->steps[i].node = old->steps[i].node;
		plan->steps[i].disabled = old->steps[i].disabled;
		table_set(&plan->by_node, plan->steps[i].node, &plan->steps[i]);
	}
	free_plan(old);
	return plan;
}

HOOK_AFTER(cuGraphExecUpdate,
	   table_set(&plans, instance, update_plan(table_get(&plans, instance), graph)))
HOOK_AFTER(cuGraphExecUpdate_v2,
	   table_set(&plans, instance, update_plan(table_get(&plans, instance), graph)))

static struct step *find_step(struct plan *plan, CUgraphNode node)
{
	struct step *step = plan ? table_get(&plan->by_node, node) : NULL;

	for (size_t i = 0; plan && !step && i < plan->count; i++)
		step = find_step(plan->steps[i].child, node);
	return step;
}

static void set_step(struct step *step, const CUgraphNodeParams *params)
{
	if (params->type == CU_GRAPH_NODE_TYPE_KERNEL)
		set_kernel(step, &params->kernel);
	else if (params->type == CU_GRAPH_NODE_TYPE_MEMCPY)
		step->copy = params->copy.params;
	else if (params->type == CU_GRAPH_NODE_TYPE_MEMSET)
		step->fill = params->fill;
	else if (params->type == CU_GRAPH_NODE_TYPE_GRAPH)
		step->child = update_plan(step->child, params->graph);
}

/* With no `params` it enables or disables the node. An unknown node leaves the instance unknown. */
static void change_step(CUgraphExec instance, CUgraphNode node, const CUgraphNodeParams *params,
			bool enabled)
{
	struct step *step = find_step(table_get(&plans, instance), node);

	if (!step)
		free_plan(table_set(&plans, instance, NULL));
	else if (params)
		set_step(step, params);
	else
		step->disabled = !enabled;
}

#define HOOK_STEP(name, params) HOOK_AFTER(name, change_step(instance, node, params, true))
INSTANCE_NODE_CALLS(HOOK_STEP)
HOOK_AFTER(cuGraphNodeSetEnabled, change_step(instance, node, NULL, enabled))

static bool has_own_kernel(const struct plan *plan)
{
	for (size_t i = 0; plan && i < plan->count; i++) {
		const struct function *function = plan->steps[i].launch.function;

		if ((function && !function->is_library) || has_own_kernel(plan->steps[i].child))
			return true;
	}
	return false;
}

static void record_input_at(uint64_t address, CUstream stream)
{
	struct memory *memory = memory_at(address);

	if (memory)
		external_record_input(memory, stream);
}

static void record_inputs(const struct plan *plan, CUstream stream)
{
	for (size_t i = 0; plan && i < plan->count; i++) {
		const struct step *step = &plan->steps[i];

		if (step->disabled)
			continue;
		launch_record_inputs(&step->launch, stream);
		record_inputs(step->child, stream);
		record_input_at(copy_end_row(&step->copy.from, 0, 0), stream);
		record_input_at(copy_end_row(&step->copy.to, 0, 0), stream);
		record_input_at(step->fill.to, stream);
	}
}

static void record_plan(const struct plan *plan, bool only_libraries)
{
	if (!plan)
		journal_gap("a graph that the driver would not describe");
	for (size_t i = 0; plan && i < plan->count; i++) {
		const struct step *step = &plan->steps[i];

		switch (step->disabled ? CU_GRAPH_NODE_TYPE_EMPTY : step->type) {
		case CU_GRAPH_NODE_TYPE_KERNEL:
			launch_record(&step->launch, only_libraries);
			break;
		case CU_GRAPH_NODE_TYPE_MEMCPY:
			copy_record(&step->copy);
			break;
		case CU_GRAPH_NODE_TYPE_MEMSET:
			fill_record(&step->fill);
			break;
		case CU_GRAPH_NODE_TYPE_GRAPH:
			record_plan(step->child, only_libraries);
			break;
		case CU_GRAPH_NODE_TYPE_HOST:
		case CU_GRAPH_NODE_TYPE_EMPTY:
		case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
		case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
		case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
		case CU_GRAPH_NODE_TYPE_MEM_FREE:
			break;
		default:
			journal_gap(
				"a conditional, or another graph node that is no launch, copy or fill");
		}
	}
}

HOOK(cuGraphLaunch)
{
	if (!driver_enter_work(real, CUDA_SUCCESS, stream))
		return real(instance, stream);
	bool only_libraries = !has_own_kernel(table_get(&plans, instance));

	if (!only_libraries) {
		external_wait(stream);
		record_inputs(table_get(&plans, instance), stream);
	}
	journal_unlock();
	int result = journal_control()->no_execute ? CUDA_SUCCESS : real(instance, stream);

	journal_lock();
	if (result == CUDA_SUCCESS || driver_explain_failure(NULL))
		record_plan(table_get(&plans, instance), only_libraries);
	journal_unlock();
	return result;
}
