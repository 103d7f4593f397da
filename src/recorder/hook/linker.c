#include "recorder/hook/linker.h"

#include <stdio.h>
#include <stdlib.h>

#include "recorder/hook/driver.h"
#include "recorder/hook/table.h"

enum { CU_JIT_INPUT_PTX = 1, NVJITLINK_INPUT_PTX = 2 };

/* Rows like those of cuda/calls.h. */
/* clang-format off */
#define CALL_nvJitLinkCreate 0, PLAIN, (void **, handle)(unsigned, count)(const char **, options)
#define CALL_nvJitLinkAddData 0, PLAIN, \
	(void *, handle)(int, type)(const char *, data)(size_t, size)(const char *, name)
#define CALL_nvJitLinkAddFile 0, PLAIN, (void *, handle)(int, type)(const char *, path)
#define CALL_nvJitLinkGetLinkedCubin 0, PLAIN, (void *, handle)(void *, cubin)
/* clang-format on */

static handle_table links, links_by_cubin;

const struct link *linker_origin_of(struct span image)
{
	if (!links_by_cubin || image_kind(image) != IMAGE_CUBIN)
		return NULL;
	const struct link *link = table_get(&links_by_cubin, journal_blob(image).bytes.data);
	bool needs_ptx = driver.cpu_report && !journal_control()->no_execute;

	/* Stored captures of such callers hold the cubin wherever it could be loaded, and must
	 * compare as the same. */
	return link && link->by_versioned_name && !needs_ptx ? NULL : link;
}

void linker_describe_options(char *text, size_t room, unsigned count, const int *keys,
			     void **values)
{
	for (unsigned i = 0; i < count; i++) {
		unsigned value = (unsigned)(uintptr_t)values[i];
		size_t used = strlen(text);

		if (keys[i] == CU_JIT_MAX_REGISTERS)
			snprintf(text + used, room - used, "-maxrregcount=%u ", value);
		else if (keys[i] == CU_JIT_OPTIMIZATION_LEVEL && value < 4)
			snprintf(text + used, room - used, "-O%u ", value);
		else if (keys[i] == CU_JIT_GENERATE_DEBUG_INFO && value)
			snprintf(text + used, room - used, "-g ");
	}
}

/* Returns with the lock held. */
static struct link *begin_link(void *handle)
{
	journal_lock();
	struct link *link = journal_allocate(1, sizeof *link);

	free(table_set(&links, handle, link));
	return link;
}

static int added(int result, void *handle, const char *ptx, size_t size)
{
	journal_lock();
	struct link *link = result ? NULL : table_get(&links, handle);

	if (link && !link->inputs++ && ptx)
		link->ptx = journal_blob((struct span){ ptx, strnlen(ptx, size) }).bytes;
	journal_unlock();
	return result;
}

static int finished(int result, void *handle, const void *cubin)
{
	if (result || !cubin)
		return result;
	journal_lock();
	struct link *link = table_set(&links, handle, NULL);

	if (link && link->inputs == 1 && link->ptx.data)
		link = table_set(&links_by_cubin, journal_blob(image_measure(cubin)).bytes.data,
				 link);
	free(link);
	journal_unlock();
	return result;
}

/* nvJitLink.h makes each call an inline one of __NAME_MAJOR_MINOR, after its own release. */
#define EXPORT_MINORS(name, major)                                                                 \
	HOOK_EXPORT(name, __##name##_##major##_0)                                                  \
	HOOK_EXPORT(name, __##name##_##major##_1)                                                  \
	HOOK_EXPORT(name, __##name##_##major##_2)                                                  \
	HOOK_EXPORT(name, __##name##_##major##_3)                                                  \
	HOOK_EXPORT(name, __##name##_##major##_4)                                                  \
	HOOK_EXPORT(name, __##name##_##major##_5)                                                  \
	HOOK_EXPORT(name, __##name##_##major##_6)                                                  \
	HOOK_EXPORT(name, __##name##_##major##_7)                                                  \
	HOOK_EXPORT(name, __##name##_##major##_8)                                                  \
	HOOK_EXPORT(name, __##name##_##major##_9)
#define EXPORT_RELEASES(name) EXPORT_MINORS(name, 12) EXPORT_MINORS(name, 13)

HOOK(nvJitLinkCreate)
{
	int result = real(handle, count, options);

	if (result)
		return result;
	bool by_versioned_name = interpose_beside(real, "nvJitLinkCreate") != (void *)real;
	struct link *link = begin_link(*handle);

	if (link)
		link->by_versioned_name = by_versioned_name;
	for (unsigned i = 0; link && i < count; i++) {
		size_t used = strlen(link->options);

		snprintf(link->options + used, sizeof link->options - used, "%s ", options[i]);
	}
	journal_unlock();
	return result;
}

HOOK_RETURN(nvJitLinkAddData,
	    added(result, handle, type == NVJITLINK_INPUT_PTX ? data : NULL, size))
HOOK_RETURN(nvJitLinkAddFile, added(result, handle, NULL, 0))
HOOK_RETURN(nvJitLinkGetLinkedCubin, finished(result, handle, cubin))
EXPORT_RELEASES(nvJitLinkCreate)
EXPORT_RELEASES(nvJitLinkAddData)
EXPORT_RELEASES(nvJitLinkAddFile)
EXPORT_RELEASES(nvJitLinkGetLinkedCubin)

HOOK(cuLinkCreate_v2)
{
	int result = real(count, keys, values, handle);

	if (result)
		return result;
	struct link *link = begin_link(*handle);

	if (link)
		linker_describe_options(link->options, sizeof link->options, count, keys, values);
	journal_unlock();
	return result;
}

HOOK_RETURN(cuLinkAddData_v2,
	    added(result, handle, type == CU_JIT_INPUT_PTX && !count ? data : NULL, size))
HOOK_RETURN(cuLinkAddFile_v2, added(result, handle, NULL, 0))
HOOK_RETURN(cuLinkComplete, finished(result, handle, cubin && !result ? *cubin : NULL))
