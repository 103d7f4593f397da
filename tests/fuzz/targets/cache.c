/* The value of an entry in the compile cache, which holds a compiler's reply. It is sealed here,
 * as another job could seal it. */
#include "../target.h"
#include "compile/cache_entry.h"

static const struct replay_settings settings = { .arch = "sm_80" };
static const struct kernel kernel = { .name = "k" };
/* Holds the digest of this program, which is slow to make. */
static struct job_context first = { .settings = &settings };

bool fuzz_one(struct span input)
{
	struct arena arena = { 0 };
	struct build build = { .kernel = &kernel, .ptx = span_of("") };
	struct wire value = { .data = (char *)input.data, .size = input.size };
	struct error error = { "" };

	VEC_PUSH(build.expressions, "a<1>");
	first.cache = (struct cache){ .folder = fuzz_folder(span_of("")), .limit = 1 << 24 };
	EXPECT(!cache_entry_load_build(&first, &build) && build.cacheable);
	struct job_context context = first;

	context.arena = (struct arena){ 0 };
	cache_put(&context.cache, &build.cache_key, &value);
	EXPECT(cache_entry_load_build(&context, &build));
	bool ok = build.status == BUILD_OK &&
		  fuzz_judge(build_read_entries(&build, &arena, &error), &error) &&
		  build.entries.count;

	build_release(&build);
	arena_release(&context.arena);
	arena_release(&arena);
	return ok;
}
