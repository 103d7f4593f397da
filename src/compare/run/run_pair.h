/* run_pair.h - launches both sides of a schedule from the same inputs, and says what that showed.
 */
#ifndef KREPLAY_COMPARE_RUN_RUN_PAIR_H
#define KREPLAY_COMPARE_RUN_RUN_PAIR_H

#include "compare/pairs/pairs.h"
#include "compare/run/input_plan.h"
#include "compare/run/run_hazard.h"
#include "finding/dropped.h"
#include "launch/instance.h"

enum run_pair_end {
	RUN_PAIR_RAN, /* head alone, which base lacks, or which has removed a fault of base */
	RUN_PAIR_SAME,
	RUN_PAIR_EDGE, /* the same, but not on harder inputs */
	RUN_PAIR_DIFFERS,
	RUN_PAIR_BROKEN,
	RUN_PAIR_UNCLEAR,
	RUN_PAIR_UNDONE, /* the time budget ran out */
};

struct closeness {
	bool inexact;       /* some element has other bits on head */
	double error, base; /* the largest difference, and base's value there */
	const char *buffer; /* that holds it */
};

struct hard_findings {
	bool tried;                        /* some round of hard inputs was judged */
	enum family family;                /* on which head differs */
	const struct seed *witness[SIDES]; /* for each buffer: the inputs that show it */
	enum failure_kind failure;         /* of head on those, if it has one */
	enum drop_cause dropped[FAMILY_COUNT];
};

struct run_pair {
	/* Set by the caller, with all else zero: */
	const struct schedule_pair *pair;
	const struct compare_settings *settings;
	const struct builder *builder; /* has built both sides */
	struct device *device;

	enum run_pair_end end;
	const char *message;       /* unless it ran or is the same */
	enum reason reason;        /* if broken */
	size_t op;                 /* of head: where it broke or first differs; or UNPAIRED */
	unsigned source_line;      /* of a fault, if the kernel has debug lines */
	struct source_place place; /* of a fault, once it has been looked for */
	struct {
		struct run_hazards sides[SIDES];
		bool are_cut[SIDES];
		bool is_new; /* one of head's is why it is broken */
	} hazards;
	const char *fixed_fault;    /* what stopped base, if head ran to its end */
	struct closeness closeness; /* if the same */
	bool results_vary;          /* they hold too much for unrelated inputs to give the same */
	const struct buffer_pair *scratch; /* these differ, and are no longer compared */
	size_t scratch_count;
	struct hard_findings hard;
	bool launched;                          /* something ran */
	bool completed;                         /* every side ran to its end, and `costs` are set */
	const struct launch_cost *costs[SIDES]; /* for each op */

	struct input_plan plan;
	const enum dtype
		*stored[SIDES]; /* see stored_types.h; NULL until results differ in a bit */
	struct instance sides[SIDES];
	struct arena arena; /* holds all of the above */
};

/* Returns false only if the device did not come back from a failure. */
bool run_pair_launch(struct run_pair *run, struct error *error);
void run_pair_release(struct run_pair *run);

#endif
