/* A module's image: PTX, a cubin or a fat binary, through all that reads one without running it. */
#include <zstd.h>

#include "../target.h"
#include "binary/cubin.h"
#include "binary/entry_change.h"
#include "binary/image.h"
#include "binary/source_line.h"
#include "ptx/text.h"
#include "recorder/signature.h"

enum { MOST_ENTRIES = 4, ARCH = 80 };

static void read_entry(struct span image, const char *symbol, struct arena *arena)
{
	static struct image_param params[IMAGE_MAX_PARAMS];
	struct signature signature = { 0 };

	EXPECT(image_params(image, symbol, params) <= IMAGE_MAX_PARAMS);
	if (image_kind(image) == IMAGE_PTX) {
		struct span text = ptx_find_entry(image, symbol);

		effects_read(&text, arena, &signature);
		ptx_digest(image, symbol);
	}
}

static bool read_module(struct span image)
{
	struct arena arena = { 0 };
	struct entries entries = { 0 };
	struct error error = { "" };
	struct span name;

	image_arch(image);
	for (size_t cursor = 0, i = 0; i < MOST_ENTRIES && image_next_entry(image, &cursor, &name);
	     i++)
		read_entry(image, arena_copy(&arena, name.data, name.size), &arena);
	if (image_kind(image) == IMAGE_PTX) {
		ptx_target(image);
		ptx_read_entries(image, &arena, &entries);
	} else {
		fuzz_judge(cubin_read(image, &arena, &entries, &error), &error);
		const struct source_lines *lines =
			source_lines_open((struct span[]){ image, image }, &arena);

		VEC_EACH (entry, entries) {
			source_lines_find(lines,
					  (const char *[]){ entries.items->symbol, entry->symbol });
			entry_same(entries.items, entry);
		}
	}
	bool any = entries.count;

	VEC_RELEASE(entries);
	arena_release(&arena);
	return any;
}

bool fuzz_one(struct span input)
{
	bool any = read_module(input);

	for (enum image_kind kind = IMAGE_PTX; kind <= IMAGE_CUBIN; kind++) {
		struct span inner = image_extract(input, kind, ARCH, ZSTD_decompress);

		if (inner.data)
			any |= read_module(inner);
		free((void *)inner.data);
	}
	return any;
}
