/* hard_results.h - compares what two instances computed from hard inputs.
 *
 * Only final results count, the tolerance is wider than on ordinary inputs, and head need not
 * repeat base where base has broken down. docs/reference/comparing.md has the rules.
 */
#ifndef KREPLAY_COMPARE_RUN_HARD_RESULTS_H
#define KREPLAY_COMPARE_RUN_HARD_RESULTS_H

#include "compare/run/run_pair.h"

struct result_buffer {
	size_t sides[SIDES];
	enum dtype dtypes[SIDES];
	uint64_t count;
	bool is_update;
	double ordinary_size; /* the mean of what base wrote from the ordinary inputs */
	double tolerance;     /* as a share of a value, or of the mean if that is larger */
};

struct hard_results {
	VEC(struct result_buffer) buffers;
	bool combines; /* see comparisons.h */
};

struct difference {
	double excess; /* the error in tolerances; infinite for integers, and for NaN or infinity */
	const struct result_buffer *buffer;
	uint64_t index, bits[SIDES];
};

struct deviation {
	struct difference worst; /* its excess is 0 if there is none */
	uint64_t compared, over; /* elements; those beyond the tolerance */
	uint64_t far_over;       /* and those beyond FAR times that */
	bool informative;        /* base gave something other than NaN */
	bool base_broke_down;    /* so only the NaNs and infinities that head adds were counted */
};

enum { FAR = 4 };

/* Needs the results of the ordinary run on the device. Both return false if the device fails. */
bool hard_results_find(struct run_pair *run, bool combines, struct hard_results *results);
/* `other` is an instance of that side: head, or base again. */
bool hard_results_compare(const struct hard_results *results, const struct instance *base,
			  const struct instance *other, enum side side, unsigned traits,
			  struct deviation *deviation);

#endif
