#include "recorder/hook/linker.h"

#include <stdio.h>
#include <stdlib.h>

#include "recorder/hook/driver.h"
#include "recorder/hook/table.h"

enum { CU_JIT_INPUT_PTX = 1, NVJITLINK_INPUT_PTX = 2 };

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

static void finished(void *handle, const void *cubin)
{
	journal_lock();
	struct link *link = table_set(&links, handle, NULL);

	if (link && link->inputs == 1 && link->ptx.data)
		link = table_set(&links_by_cubin, journal_blob(image_measure(cubin)).bytes.data,
				 link);
	free(link);
	journal_unlock();
}

/* nvJitLink.h makes each call an inline one of __NAME_MAJOR_MINOR, after its own release. */
#define EXPORT_MINORS(name, major, params, args)                                                   \
	HOOK_EXPORT(name, __##name##_##major##_0, params, args)                                    \
	HOOK_EXPORT(name, __##name##_##major##_1, params, args)                                    \
	HOOK_EXPORT(name, __##name##_##major##_2, params, args)                                    \
	HOOK_EXPORT(name, __##name##_##major##_3, params, args)                                    \
	HOOK_EXPORT(name, __##name##_##major##_4, params, args)                                    \
	HOOK_EXPORT(name, __##name##_##major##_5, params, args)                                    \
	HOOK_EXPORT(name, __##name##_##major##_6, params, args)                                    \
	HOOK_EXPORT(name, __##name##_##major##_7, params, args)                                    \
	HOOK_EXPORT(name, __##name##_##major##_8, params, args)                                    \
	HOOK_EXPORT(name, __##name##_##major##_9, params, args)
#define HOOK_JITLINK(name, params, args)                                                           \
	HOOK_DECLARE(name, 0, params, args)                                                        \
	EXPORT_MINORS(name, 12, params, args)                                                      \
	EXPORT_MINORS(name, 13, params, args) HOOK_HANDLER(name, params)

HOOK_JITLINK(nvJitLinkCreate, (void **handle, unsigned count, const char **options),
	     (handle, count, options))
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

HOOK_JITLINK(nvJitLinkAddData,
	     (void *handle, int type, const char *data, size_t size, const char *name),
	     (handle, type, data, size, name))
{
	return added(real(handle, type, data, size, name), handle,
		     type == NVJITLINK_INPUT_PTX ? data : NULL, size);
}

HOOK_JITLINK(nvJitLinkAddFile, (void *handle, int type, const char *path), (handle, type, path))
{
	return added(real(handle, type, path), handle, NULL, 0);
}

HOOK_JITLINK(nvJitLinkGetLinkedCubin, (void *handle, void *cubin), (handle, cubin))
{
	int result = real(handle, cubin);

	if (!result)
		finished(handle, cubin);
	return result;
}

HOOK(cuLinkCreate_v2, 6050, (unsigned count, int *keys, void **values, void **handle),
     (count, keys, values, handle))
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

HOOK(cuLinkAddData_v2, 6050,
     (void *handle, int type, char *data, size_t size, const char *name, unsigned count, int *keys,
      void **values),
     (handle, type, data, size, name, count, keys, values))
{
	return added(real(handle, type, data, size, name, count, keys, values), handle,
		     type == CU_JIT_INPUT_PTX && !count ? data : NULL, size);
}

HOOK(cuLinkAddFile_v2, 6050,
     (void *handle, int type, const char *path, unsigned count, int *keys, void **values),
     (handle, type, path, count, keys, values))
{
	return added(real(handle, type, path, count, keys, values), handle, NULL, 0);
}

HOOK(cuLinkComplete, 5050, (void *handle, void **cubin, size_t *size), (handle, cubin, size))
{
	int result = real(handle, cubin, size);

	if (!result && cubin)
		finished(handle, *cubin);
	return result;
}
