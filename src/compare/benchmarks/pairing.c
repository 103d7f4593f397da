#include "compare/benchmarks/pairing.h"

#include "compare/benchmarks/renames.h"

/* After the likenesses of benchmark/results.h, these are tried. */
enum { SAME_PARAMETERS = LIKENESS_COUNT, SAME_FAMILY, STEP_COUNT };

struct pairing {
	const struct results *sides[2];
	const struct result **unpaired; /* of base; NULL once taken */
	struct benchmark_pairs pairs;
	struct arena *arena;
};

/* Absent if the result takes no part in the step. */
static struct span key_of(struct pairing *pairing, const struct result *result, int step)
{
	struct result loose = *result;

	if (step < LIKENESS_COUNT)
		return span_of(result_key(result, (enum likeness)step, pairing->arena));
	loose.identity = step == SAME_FAMILY ? result->family
					     : renames_sorted_identity(result, pairing->arena);
	return span_of(loose.identity ? result_key(&loose, SAME_DIMENSION, pairing->arena) : NULL);
}

/* Where a side has two of a family, their settings are what tells them apart. */
static void bar_large_families(struct pairing *pairing, struct map *by_key)
{
	for (int side = 0; side < 2; side++) {
		struct map seen = { 0 };

		VEC_EACH (result, pairing->sides[side]->all) {
			struct span key = key_of(pairing, *result, SAME_FAMILY);

			if (key.data && map_keep_first(&seen, key, *result) != *result)
				*map_slot(by_key, key) = NULL;
		}
		map_release(&seen);
	}
}

/* Gives partners to the pairs that lack one. Returns whether any got one. */
static bool pair_alike(struct pairing *pairing, int step)
{
	struct map by_key = { 0 };
	bool any = false;

	for (size_t i = 0; i < pairing->sides[0]->all.count; i++) {
		const struct result **slot = &pairing->unpaired[i];
		struct span key = *slot ? key_of(pairing, *slot, step) : (struct span){ 0 };

		if (key.data)
			map_keep_first(&by_key, key, slot);
	}
	if (step == SAME_FAMILY && by_key.count)
		bar_large_families(pairing, &by_key);
	VEC_EACH (pair, pairing->pairs) {
		struct span key = pair->base || !by_key.count ? (struct span){ 0 }
							      : key_of(pairing, pair->head, step);
		const struct result **partner = key.data ? map_get(&by_key, key) : NULL;

		if (partner && *partner) {
			pair->base = *partner;
			pair->other_settings = step == SAME_FAMILY;
			*partner = NULL;
			any = true;
		}
	}
	map_release(&by_key);
	return any;
}

struct benchmark_pairs pairing_of(const struct results *base, const struct results *head,
				  struct arena *arena)
{
	struct pairing pairing = { { base, head },
				   ARENA_NEW(arena, const struct result *, base->all.count + 1),
				   .arena = arena };

	for (size_t i = 0; i < base->all.count; i++)
		pairing.unpaired[i] = base->all.items[i];
	VEC_EACH (result, head->all)
		ARENA_PUSH(arena, pairing.pairs, (struct benchmark_pair){ .head = *result });
	for (int step = 0; step < STEP_COUNT;)
		step += !pair_alike(&pairing, step);
	for (size_t i = 0; i < base->all.count; i++)
		if (pairing.unpaired[i])
			ARENA_PUSH(arena, pairing.pairs,
				   (struct benchmark_pair){ .base = pairing.unpaired[i] });
	return pairing.pairs;
}
