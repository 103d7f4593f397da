/* The outcomes of shards, one a line, merged and reported. */
#include "../target.h"
#include "shard/codec.h"
#include "shard/join.h"

static bool read_shard(struct span line, struct shards *shards, struct arena *arena)
{
	struct error error = { "" };
	cJSON *json = json_parse(line, &error);

	VEC_PUSH(*shards, (struct outcome){ 0 });
	bool ok = json && shard_decode(json, &shards->items[shards->count - 1], arena, &error);

	cJSON_Delete(json);
	return fuzz_judge(ok, &error);
}

bool fuzz_one(struct span input)
{
	struct outcome whole = { .sharding.is_merged = true };
	struct shards shards = { 0 };
	struct arena arena = { 0 };
	bool ok = true;

	for (struct span line; ok && span_take_line(&input, &line);)
		ok = read_shard(line, &shards, &arena);
	if (ok) {
		shards_join(&shards, &whole);
		ok = whole.verdict != VERDICT_ERROR;
		fuzz_report(&whole);
	}
	VEC_EACH (shard, shards)
		outcome_release(shard);
	VEC_RELEASE(shards);
	arena_release(&arena);
	return ok;
}
