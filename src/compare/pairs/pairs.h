/* pairs.h - which kernel and schedule of base each of head stands for, and what later stages
 * learn about each pair. */
#ifndef KREPLAY_COMPARE_PAIRS_PAIRS_H
#define KREPLAY_COMPARE_PAIRS_PAIRS_H

#include "compare/code/machine_code.h"
#include "compare/graph/schedule_diff.h"
#include "compare/pairs/comparison.h"
#include "launch/coverage.h"

/* A distinct kernel of head and what it stands for on base. One of them may be NULL. */
struct kernel_pair {
	struct digest key[SIDES];
	const struct kernel *sides[SIDES];
	const struct schedule *schedule;      /* the first that launches it; or NULL */
	const struct op *first_launch[SIDES]; /* or NULL; head's stands in if base has none */
	bool same_inputs;
	bool needs_builds; /* for more than its verdict, so it takes no shortcut */
	bool proven_same;  /* by a shortcut, and so perhaps never built */
	bool judged;
	bool reported_elsewhere; /* another shard reports it */
	bool unneeded;           /* and this one has no need of it */
	struct kernel_verdict verdict;
	size_t launches; /* on head; and over those that ran: */
	uint64_t instructions;
	double seconds;
	struct cost *cost;                   /* NULL until it has been counted */
	const struct schedule *counted_in;   /* of head */
	struct coverage coverage;            /* of head, if its code changed */
	const struct unexecuted *unexecuted; /* NULL if that is not known */
};

/* A schedule of head. If it has no partner on base, pairing.sides[BASE] is NULL. */
struct schedule_pair {
	struct pairing pairing;
	struct kernel_pair **kernels; /* per op of head; NULL for a copy or fill */
	const char **new_arithmetic;  /* from unstable_new_arithmetic() */
	struct schedule_diff diff;
	bool rivals; /* two candidates of a search: only results and cost are compared */
	bool changed, to_launch, to_time;
	const bool *own_uploads; /* NULL, or per buffer of head: each side starts from its own */
	bool outliers;           /* its seeded integers had some */
	const struct seed
		*witness[SIDES]; /* per buffer: the inputs of its `edge` finding; or NULL */
	struct cost *cost;       /* NULL until it has been counted */
};

struct pairs {
	const struct schedule **partners[SIDES]; /* per schedule: the other side's, or NULL */
	VEC(struct schedule_pair) schedules;
	VEC(struct kernel_pair *) kernels;
};

#endif
