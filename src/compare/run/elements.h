/* elements.h - compares a buffer of base with one of head, element by element. */
#ifndef KREPLAY_COMPARE_RUN_ELEMENTS_H
#define KREPLAY_COMPARE_RUN_ELEMENTS_H

#include "capture/capture.h"
#include "compare/pairs/settings.h"

/* How far base was seen to differ from itself, with a margin. */
struct slack {
	double spread;   /* from run to run; it is added to any tolerance */
	double rounding; /* when it rounds otherwise; it is added to the default tolerance */
	double bias;     /* the same for the mean of the relative errors */
	bool rounding_is_measured;
	uint64_t flips; /* of integers, how many then change, and by how much at most */
	double flip_size;
};

/* The same stretch of elements on both sides. */
struct stretch {
	enum dtype dtypes[SIDES];
	const void *elements[SIDES];
	const void *initial; /* what base's held before it ran */
	size_t count;
	bool is_update; /* base reads the initial values */
	struct slack slack;
};

/* Sums of the relative errors of the larger elements. Rounding errors cancel in their mean. */
struct bias {
	double count, sum, squares;
	double allowed; /* for that mean */
};

/* All zeros before the first stretch. */
struct element_tally {
	uint64_t compared, differing;
	uint64_t inexact; /* their bits differ, within the tolerance or not */
	uint64_t smaller; /* those of them that are nearer to 0 on head */
	uint64_t written; /* elements that base changed */
	uint64_t written_nan;
	uint64_t written_distinct; /* those that differ from the one written before them */
	bool written_fraction;     /* some is no whole number */
	double written_magnitude;  /* the sum of those that are finite, or of their updates */
	double widest;             /* the largest finite difference, within the tolerance or not */
	double widest_base;        /* base's value there */
	double drift; /* the largest beyond one last rounding, for a value of typical size */
	bool beyond_rounding; /* some difference is of a kind that no slack would excuse */
	uint64_t first;       /* the index of the first that differs, and its bits */
	uint64_t first_bits[SIDES];
	uint64_t surplus; /* a hash; 0 if head has base's values, in whatever order */
	struct bias bias; /* only for 16-bit floats, at the default tolerance */
};

/* Floats agree within atol + rtol * |base|, NaN with NaN, and integers exactly. The defaults follow
 * the values that base wrote; docs/reference/comparing.md has the rules. */
void elements_compare(const struct stretch *stretch, const struct tolerance *rtol,
		      const struct tolerance *atol, struct element_tally *tally);

/* The share by which head's values are larger on average. */
double elements_mean_error(const struct element_tally *tally);
/* The same, but 0 if chance or rounding explains it. */
double elements_bias(const struct element_tally *tally);

/* Reads "1e-3" or "f16=1e-2,f32=1e-5". */
bool tolerance_parse(struct tolerance *tolerance, const char *text, struct error *error);

#endif
