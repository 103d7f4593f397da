/* cache_entry.c - a value starts with the compiler's name. A build's holds its reply as it came. */
#include "compile/cache_entry.h"

#include "compile/cache_key.h"

#define MICROSECONDS 1e6

bool cache_entry_load_build(struct job_context *context, struct build *build)
{
	struct hasher key;
	struct wire value = { 0 };

	hasher_init(&key);
	hasher_add_text(&key, "build");
	hasher_add_digest(&key, &build->key);
	build->cacheable =
		cache_key_add_circumstances(context, build->kernel, build->ptx.data, &key);
	build->cache_key = hasher_finish(&key);
	bool hit = build->cacheable && cache_get(&context->cache, &build->cache_key, &value);

	if (hit) {
		job_note_compiler(context, wire_get_text(&value));
		double seconds = (double)wire_get_number(&value) / MICROSECONDS;

		wire_get_number(&value); /* past the reply's length, to its first field */
		job_take_reply(context, build,
			       &(struct job_outcome){ JOB_ANSWERED, seconds, &value, NULL });
	}
	wire_release(&value);
	return hit;
}

void cache_entry_store_build(struct job_context *context, const struct build *build,
			     const struct wire *reply)
{
	struct wire value = { 0 };

	if (!build->cacheable || build->status != BUILD_OK || !build->cubin.size)
		return;
	wire_put_text(&value, context->compiler);
	wire_put_number(&value, (uint64_t)(build->seconds * MICROSECONDS));
	wire_put_span(&value, (struct span){ reply->data, reply->size });
	cache_put(&context->cache, &build->cache_key, &value);
	wire_release(&value);
}

static bool key_of_conclusion(struct job_context *context, const struct kernel *const pair[SIDES],
			      struct digest *key)
{
	struct hasher hasher;
	bool cacheable = true;

	hasher_init(&hasher);
	hasher_add_text(&hasher, "conclusion");
	for (int side = 0; cacheable && side < SIDES; side++) {
		hasher_add_digest(&hasher, &pair[side]->identity);
		cacheable = cache_key_add_circumstances(context, pair[side], false, &hasher);
	}
	*key = hasher_finish(&hasher);
	return cacheable;
}

bool cache_entry_load_conclusion(struct job_context *context,
				 const struct kernel *const pair[SIDES], struct arena *arena,
				 struct span *conclusion)
{
	struct wire value = { 0 };
	struct digest key;
	bool hit =
		key_of_conclusion(context, pair, &key) && cache_get(&context->cache, &key, &value);

	if (hit) {
		job_note_compiler(context, wire_get_text(&value));
		*conclusion = arena_span(arena, wire_get_span(&value));
	}
	wire_release(&value);
	return hit;
}

void cache_entry_store_conclusion(struct job_context *context,
				  const struct kernel *const pair[SIDES], struct span conclusion)
{
	struct wire value = { 0 };
	struct digest key;

	if (!key_of_conclusion(context, pair, &key))
		return;
	wire_put_text(&value, context->compiler);
	wire_put_span(&value, conclusion);
	cache_put(&context->cache, &key, &value);
	wire_release(&value);
}
