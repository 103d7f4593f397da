/* hard_plan.h - which inputs of two schedules can be made harder, and what each of them holds. */
#ifndef KREPLAY_COMPARE_RUN_HARD_PLAN_H
#define KREPLAY_COMPARE_RUN_HARD_PLAN_H

#include "compare/run/run_pair.h"
#include "ptx/comparisons.h"

struct hard_input {
	size_t sides[SIDES];
	struct variation variation; /* has no round. Integers are ROLE_INTEGERS until probed */
	bool is_recorded;
	uint64_t largest_recorded; /* of integers */
};

struct hard_plan {
	VEC(struct hard_input) inputs;
	struct comparisons
		comparisons; /* of the changed kernels of both sides, and their scalars */
	bool unlike;         /* other values might not mean the same to both sides */
	bool relaid;         /* some upload is left alone, since the sides lay it out differently */
	bool untyped;        /* some input is left alone for want of a type */
};

/* The plan lives in the run's arena. */
struct hard_plan hard_plan_make(struct run_pair *run);

/* An instance of one side, not yet set up, whose inputs have these variations: one for each input
 * of the plan. `seeds` has room for each of its buffers, and must outlive it. */
struct instance hard_plan_instance(const struct hard_plan *plan, const struct run_pair *run,
				   enum side side, const struct variation *variations,
				   struct seed *seeds);

#endif
