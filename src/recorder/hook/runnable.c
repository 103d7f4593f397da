#include "recorder/hook/runnable.h"

#include <stdio.h>
#include <stdlib.h>

#include "recorder/hook/compiler.h"
#include "recorder/hook/driver.h"
#include "recorder/hook/linker.h"

static void declare_entry(FILE *ptx, struct span cubin, struct span name)
{
	static struct image_param params[IMAGE_MAX_PARAMS];
	int count = image_params(cubin, name.data, params);

	fprintf(ptx, ".visible .entry %s(", name.data);
	for (int i = 0; i < count; i++) {
		uint32_t offset = params[i].offset | 256; /* the widest alignment that gives it */

		fprintf(ptx, "%s.param .align %u .b8 p%d[%u]", i ? ", " : "", offset & -offset, i,
			params[i].size);
	}
	fputs(") { trap; }\n", ptx);
}

static char *empty_entries(struct span cubin)
{
	char *text = NULL;
	size_t size;
	FILE *ptx = open_memstream(&text, &size);
	struct span name;

	if (!ptx)
		return NULL;
	fprintf(ptx, ".version 8.0\n.target sm_%u\n.address_size 64\n", driver.arch);
	for (size_t cursor = 0; image_next_entry(cubin, &cursor, &name);)
		declare_entry(ptx, cubin, name);
	fclose(ptx);
	return text;
}

static char *ptx_for_cubin(struct span cubin)
{
	const struct link *link = linker_origin_of(cubin);
	const char *compiled = link ? link->ptx.data : compiler_ptx_of(cubin);
	char *ptx = compiled ? journal_strdup(compiled)
			     : (char *)image_extract(cubin, IMAGE_PTX, 0, NULL).data;

	return !ptx && journal_control()->no_execute ? empty_entries(cubin) : ptx;
}

char *runnable_ptx(struct span image)
{
	char *ptx = NULL;

	if (image_kind(image) == IMAGE_PTX)
		return NULL;
	if (image_kind(image) == IMAGE_CUBIN) {
		ptx = ptx_for_cubin(image);
	} else if (!(ptx = (char *)image_extract(image, IMAGE_PTX, driver.arch, driver.zstd)
				   .data)) {
		struct span cubin = image_extract(image, IMAGE_CUBIN, driver.arch, driver.zstd);

		ptx = cubin.data ? ptx_for_cubin(cubin) : NULL;
		free((void *)cubin.data);
	}
	if (!ptx)
		journal_advise(
			"a module holds no PTX that the CPU device could run: build it with PTX or "
			"-lineinfo for the device's --arch, capture with --no-execute, or use a GPU");
	return ptx;
}
