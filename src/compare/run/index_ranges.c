#include "compare/run/index_ranges.h"

#include <math.h>

enum { SEEDED_RANGE = 10 };

struct prober {
	struct hard_run *hard;
	double reserve; /* launches that are kept for the families themselves */
	bool sure;      /* every probe gave an answer */
};

/* Probes with the variations as they stand, and then clears them. */
static bool base_survives(struct prober *prober)
{
	struct hard_run *hard = prober->hard;
	enum hard_end end = prober->sure && hard_run_affords(hard, prober->reserve)
				    ? hard_run_probe(hard)
				    : HARD_NOT_RUN;

	prober->sure &= end != HARD_NOT_RUN;
	memset(hard->variations, 0, hard->plan.inputs.count * sizeof *hard->variations);
	return end == HARD_RAN;
}

static struct variation *vary(struct prober *prober, size_t input, const struct round *round)
{
	struct variation *variation = &prober->hard->variations[input];

	*variation = prober->hard->plan.inputs.items[input].variation;
	variation->round = round;
	return variation;
}

/* Of one input, or of all if `only` is UNPAIRED. */
static bool takes_any_value(struct prober *prober, size_t only)
{
	const struct hard_plan *plan = &prober->hard->plan;
	bool survives = true;

	for (const struct round *round = rounds; survives && round < rounds + round_count;
	     round++) {
		if (round->family != FAMILY_INTEGERS)
			continue;
		for (size_t i = 0; i < plan->inputs.count; i++)
			if (plan->inputs.items[i].variation.role == ROLE_INTEGERS &&
			    (only == UNPAIRED || only == i))
				vary(prober, i, round);
		survives = base_survives(prober);
	}
	return survives;
}

/* Every element gets the value, since the last row may be the only one that it takes too far. */
static bool takes_index(struct prober *prober, size_t input, uint64_t value)
{
	vary(prober, input, &round_of_last_index)->range = value + 1;
	return base_survives(prober);
}

/* No index into one of the schedule's buffers can be larger. */
static uint64_t widest_range(const struct hard_run *hard, enum dtype dtype)
{
	const struct schedule *base = hard->run->sides[BASE].schedule;
	uint64_t widest = 1 << 16; /* for a table in shared or constant memory */

	for (size_t i = 0; i < base->buffer_count; i++)
		widest = MAX_OF(widest, base->buffers[i].size);
	return MIN_OF(widest,
		      (uint64_t)1 << MIN_OF(
			      8 * dtypes[dtype].size - (dtypes[dtype].class == CLASS_SIGNED), 62));
}

/* Doubling first keeps most probes clear of a fault, which costs a new process. */
static uint64_t valid_range(struct prober *prober, size_t input, uint64_t known, uint64_t widest)
{
	uint64_t valid = takes_index(prober, input, known - 1) ? known : 0,
		 invalid = valid ? widest + 1 : known;

	while (prober->sure && invalid > valid + 1) {
		uint64_t tried = MIN_OF(4 * valid + 1, valid + (invalid - valid) / 2);

		if (takes_index(prober, input, tried - 1))
			valid = tried;
		else
			invalid = tried;
	}
	return valid;
}

/* Values outside the range that base tests for, such as -100 for a label to be ignored. */
static void find_sentinels(struct prober *prober, size_t input, struct variation *variation)
{
	struct arena *arena = &prober->hard->run->arena;
	struct constants candidates = { 0 }, taken = { 0 };
	size_t probes = 0;

	constants_add(&candidates, -1, arena);
	for (size_t i = 0; i < variation->constant_count; i++)
		if (variation->constants[i] < (double)variation->range)
			constants_add(&candidates, variation->constants[i], arena);
	VEC_EACH (value, candidates)
		if (*value >= 0 || (!variation->ascending && probes++ < MOST_SENTINELS &&
				    takes_index(prober, input, (uint64_t)(int64_t)*value)))
			constants_add(&taken, *value, arena);
	variation->constants = taken.items;
	variation->constant_count = taken.count;
}

static void probe_input(struct prober *prober, size_t index)
{
	struct hard_input *input = &prober->hard->plan.inputs.items[index];
	struct variation *variation = &input->variation;
	uint64_t known = input->is_recorded ? input->largest_recorded + 1 : SEEDED_RANGE;
	uint64_t range = valid_range(prober, index, known, MAX_OF(variation->range, known));

	variation->range = range || prober->sure ? range : known;
	find_sentinels(prober, index, variation);
	variation->role = variation->range ? ROLE_INDEXES : ROLE_FIXED;
}

bool index_ranges_find(struct hard_run *hard)
{
	struct prober prober = { hard, hard->allowance / hard->cost / 2, true };
	size_t integers = 0;

	VEC_EACH (input, hard->plan.inputs)
		if (input->variation.role == ROLE_INTEGERS) {
			input->variation.range = widest_range(hard, input->variation.dtype);
			integers++;
		}
	if (!integers || takes_any_value(&prober, UNPAIRED))
		return true;
	for (size_t i = 0; i < hard->plan.inputs.count; i++)
		if (hard->plan.inputs.items[i].variation.role == ROLE_INTEGERS &&
		    (integers == 1 || !takes_any_value(&prober, i)))
			probe_input(&prober, i);
	return prober.sure;
}
