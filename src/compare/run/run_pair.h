/* run_pair.h - launches both sides of a schedule from the same inputs, and says what that showed.
 */
#ifndef KREPLAY_COMPARE_RUN_RUN_PAIR_H
#define KREPLAY_COMPARE_RUN_RUN_PAIR_H

#include "compare/pairs/comparison.h"
#include "compare/run/input_plan.h"
#include "launch/instance.h"

enum attempt_end {
	ATTEMPT_RAN, /* head alone, which base lacks */
	ATTEMPT_SAME,
	ATTEMPT_DIFFERS,
	ATTEMPT_BROKEN,
	ATTEMPT_UNCLEAR,
	ATTEMPT_UNDONE, /* the time budget ran out */
};

struct attempt {
	/* Set by the caller, with all else zero: */
	const struct schedule_pair *pair;
	const struct compare_settings *settings;
	const struct builder *builder; /* has built both sides */
	struct device *device;

	enum attempt_end end;
	const char *message;  /* unless it ran or is the same */
	const char *reason;   /* if broken */
	size_t op;            /* of head: where it broke or first differs; or UNPAIRED */
	unsigned source_line; /* of a fault, if the kernel has debug lines */
	bool launched;        /* something ran */
	bool completed;       /* every side ran to its end, and `costs` are set */
	const struct launch_cost *costs[SIDES]; /* for each op */

	struct plan plan;
	struct instance sides[SIDES];
	struct arena arena; /* holds all of the above */
};

/* Returns false only if the device did not come back from a failure. */
bool attempt_run(struct attempt *attempt, struct error *error);
void attempt_release(struct attempt *attempt);

/* Why no device could launch a built schedule, in words to follow "head's"; NULL if one could. */
const char *attempt_obstacle(const struct builder *builder, const struct schedule *schedule,
			     struct arena *arena);

#endif
