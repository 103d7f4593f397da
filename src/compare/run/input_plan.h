/* input_plan.h - how two schedules get the same inputs, and which of their buffers are compared. */
#ifndef KREPLAY_COMPARE_RUN_INPUT_PLAN_H
#define KREPLAY_COMPARE_RUN_INPUT_PLAN_H

#include "compare/graph/pairing.h"
#include "launch/seed.h"

struct builder;

struct buffer_pair {
	size_t sides[SIDES];
};

struct input_plan {
	struct seed *seeds[SIDES];   /* one for each buffer */
	const bool *is_input[SIDES]; /* likewise: whether it is read before it is written */
	struct buffer_pair *compared;
	size_t compared_count;
	bool by_name;             /* only named outputs are compared */
	bool inputs_by_order;     /* some inputs had no name to be matched by */
	bool seeds_integers;      /* some input is made of seeded integers */
	const char *inconclusive; /* why equal or unequal results would prove nothing; or NULL */
};

/* Every kernel must have been built. For a schedule that base lacks, there are only head's seeds.
 * `rivals` are candidates of one search, whose temporaries need not agree. The plan lives in
 * `arena`. */
struct input_plan input_plan_make(const struct pairing *pairing, const struct builder *builder,
				  bool rivals, struct arena *arena);

#endif
