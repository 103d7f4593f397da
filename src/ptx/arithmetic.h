/* arithmetic.h - which operations on floats and which constants kernels use.
 *
 * A generator that indexes, unrolls or splits a computation in another way leaves these alone.
 */
#ifndef KREPLAY_PTX_ARITHMETIC_H
#define KREPLAY_PTX_ARITHMETIC_H

#include "capture/capture.h"

struct arithmetic {
	bool known;            /* every kernel had PTX */
	unsigned operations;   /* a set */
	VEC(double) constants; /* sorted, distinct, finite, and neither 0 nor 1 */
};

/* Of the kernels that `count` ops launch. Release `constants`. */
struct arithmetic arithmetic_of(const struct op *ops, size_t count);
/* The name of an operation that only `ours` has, or NULL. */
const char *arithmetic_own_operation(const struct arithmetic *ours,
				     const struct arithmetic *theirs);
/* Whether both have the same constants. */
bool arithmetic_same_constants(const struct arithmetic *a, const struct arithmetic *b);
/* A constant of head that is none of base's, even if those follow from the sizes of tensors, as a
 * mean's 1/n does. `counts` are the elements of a large tensor of each. NULL if there is none. */
const double *arithmetic_new_constant(const struct arithmetic *base, const struct arithmetic *head,
				      const uint64_t counts[2]);

#endif
