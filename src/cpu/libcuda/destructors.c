/* destructors.c - those of user objects whose last reference is gone, until they may be called. */
#include "cpu/libcuda/work.h"

#include <stdlib.h>

struct destructor {
	struct destructor *next;
	CUhostFn destroy;
	void *data;
};

static _Thread_local struct destructor *due;

void destructor_defer(CUhostFn destroy, void *data)
{
	struct destructor *destructor = malloc(sizeof *destructor);

	if (!destructor)
		return;
	*destructor = (struct destructor){ due, destroy, data };
	due = destructor;
}

void user_objects_destroy_doomed(void)
{
	for (struct destructor *destructor; (destructor = due);) {
		due = destructor->next;
		destructor->destroy(destructor->data);
		free(destructor);
	}
}
