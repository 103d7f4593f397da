/* kernel_verdicts.c - gives each distinct pair of kernels its verdict. */
#include "compare/comparison.h"
#include "compare/regenerated.h"
#include "replay/builder.h"

static bool needs_compiling(const struct kernel_pair *pair)
{
	return pair->sides[HEAD] && !pair->same_inputs && !pair->elsewhere &&
	       !shortfall_is_stale(pair->sides[HEAD]->shortfall.kind);
}

void kernels_want(struct comparison *comparison)
{
	VEC_EACH (pair, comparison->kernels)
		for (int side = 0; needs_compiling(*pair) && side < SIDES; side++)
			if ((*pair)->sides[side])
				builder_want(comparison->builder, (*pair)->sides[side]);
}

void kernels_judge(struct comparison *comparison)
{
	VEC_EACH (item, comparison->kernels) {
		struct kernel_pair *pair = *item;

		if (pair->judged || pair->elsewhere)
			continue;
		pair->judged = true;
		if (!pair->sides[HEAD])
			pair->verdict.change = KERNEL_REMOVED;
		else if (shortfall_is_stale(pair->sides[HEAD]->shortfall.kind))
			pair->verdict = regenerated_judge_stale(pair->sides[HEAD],
								&comparison->outcome->arena);
		else if (pair->same_inputs)
			pair->verdict.change = KERNEL_IDENTICAL;
		else if (!pair->sides[BASE])
			pair->verdict =
				machine_code_judge_new(comparison->builder, pair->sides[HEAD],
						       pair->schedule, &comparison->outcome->arena);
		else
			pair->verdict = machine_code_compare(comparison->builder, pair->sides,
							     &comparison->outcome->arena);
		/* Another compiler's name in a cubin is no change to the kernel. */
		if (pair->verdict.change == KERNEL_SOURCE &&
		    digest_equal(&pair->key[BASE], &pair->key[HEAD]))
			pair->verdict.change = KERNEL_IDENTICAL;
	}
}
