/* input_plan.h - how two schedules get the same inputs, and which of their buffers are compared. */
#ifndef KREPLAY_COMPARE_RUN_INPUT_PLAN_H
#define KREPLAY_COMPARE_RUN_INPUT_PLAN_H

#include "compare/pairs/pairs.h"
#include "launch/seed.h"

struct builder;

struct buffer_pair {
	size_t sides[SIDES];
};

struct input_plan {
	struct seed *seeds[SIDES];    /* one for each buffer */
	const bool *is_input[SIDES];  /* likewise: whether it is read before it is written */
	const bool *is_result[SIDES]; /* and whether it is written, and not read by a later op */
	struct buffer_pair *compared;
	size_t compared_count;
	bool by_name;             /* only named outputs are compared */
	bool inputs_by_order;     /* some inputs had no name to be matched by */
	bool seeds_integers;      /* some input is made of seeded integers */
	const char *inconclusive; /* why equal or unequal results would prove nothing; or NULL */
};

/* Every kernel must have been built. For a schedule that base lacks, there are only head's seeds.
 * The temporaries of rivals need not agree. The plan lives in `arena`. */
struct input_plan input_plan_make(const struct schedule_pair *pair, const struct builder *builder,
				  struct arena *arena);

#endif
