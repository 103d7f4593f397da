/* user_object.c - a program's own objects, which live as long as some graph refers to them. */
#include "cpu/libcuda/work.h"

#include <stdlib.h>

enum { MOVE_REFERENCES = 1 };

struct user_object {
	void *data;
	CUhostFn destroy;
	size_t references;
};

/* One reference of a graph's. */
struct hold {
	struct hold *next;
	struct user_object *object;
};

static bool push(struct hold **list, struct user_object *object)
{
	struct hold *hold = malloc(sizeof *hold);

	if (hold) {
		*hold = (struct hold){ *list, object };
		*list = hold;
	}
	return hold;
}

static void release(struct user_object *object, size_t count)
{
	if ((object->references -= count))
		return;
	destructor_defer(object->destroy, object->data);
	handle_free(HANDLE_USER_OBJECT, object);
}

bool graph_share_holds(CUgraph to, CUgraph from)
{
	for (const struct hold *hold = from->holds; hold; hold = hold->next) {
		if (!push(&to->holds, hold->object))
			return false;
		hold->object->references++;
	}
	return true;
}

void graph_drop_holds(CUgraph graph, const struct user_object *object, size_t count)
{
	for (struct hold **link = &graph->holds, *hold; count && (hold = *link);) {
		if (object && hold->object != object) {
			link = &hold->next;
			continue;
		}
		*link = hold->next;
		release(hold->object, 1);
		free(hold);
		count--;
	}
}

ENTRY(cuUserObjectCreate)
{
	ENTER(NEED_INIT);
	if (!object || !destroy || !references)
		return CUDA_ERROR_INVALID_VALUE;
	if (!(*object = handle_new(HANDLE_USER_OBJECT, sizeof **object)))
		return CUDA_ERROR_OUT_OF_MEMORY;
	**object = (struct user_object){ data, destroy, references };
	return CUDA_SUCCESS;
}

ENTRY(cuUserObjectRetain)
{
	ENTER_WITH(HANDLE_USER_OBJECT, object);
	object->references += count;
	return CUDA_SUCCESS;
}

ENTRY(cuUserObjectRelease)
{
	ENTER_WITH(HANDLE_USER_OBJECT, object);
	if (count > object->references)
		return CUDA_ERROR_INVALID_VALUE;
	release(object, count);
	return CUDA_SUCCESS;
}

ENTRY(cuGraphRetainUserObject)
{
	ENTER_WITH(HANDLE_USER_OBJECT, object);
	if (!handle_is(HANDLE_GRAPH, graph))
		return CUDA_ERROR_INVALID_VALUE;
	for (; count && push(&graph->holds, object); count--)
		object->references += flags != MOVE_REFERENCES;
	return count ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

ENTRY(cuGraphReleaseUserObject)
{
	ENTER_WITH(HANDLE_USER_OBJECT, object);
	if (!handle_is(HANDLE_GRAPH, graph))
		return CUDA_ERROR_INVALID_VALUE;
	graph_drop_holds(graph, object, count);
	return CUDA_SUCCESS;
}
