/* The handles that are live, so that a stale one is an error and not a crash. */
#include "cpu/libcuda/entry.h"

#include <search.h>
#include <stdlib.h>

static void *live[HANDLE_KINDS];

static int address_order(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *handle_new(enum handle_kind kind, size_t size)
{
	void *handle = calloc(1, size);

	if (handle && tsearch(handle, &live[kind], address_order))
		return handle;
	free(handle);
	return NULL;
}

bool handle_is(enum handle_kind kind, const void *handle)
{
	return tfind(handle, &live[kind], address_order) != NULL;
}

void handle_free(enum handle_kind kind, void *handle)
{
	tdelete(handle, &live[kind], address_order);
	free(handle);
}
