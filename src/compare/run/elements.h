/* elements.h - compares a buffer of base with one of head, element by element. */
#ifndef KREPLAY_COMPARE_RUN_ELEMENTS_H
#define KREPLAY_COMPARE_RUN_ELEMENTS_H

#include "capture/capture.h"
#include "compare/pairs/settings.h"

/* The same stretch of elements on both sides. */
struct stretch {
	enum dtype dtypes[SIDES];
	const void *elements[SIDES];
	const void *initial; /* what base's held before it ran */
	size_t count;
	double slack; /* by which elements may differ on top of the tolerance */
};

/* All zeros before the first stretch. */
struct element_tally {
	uint64_t compared, differing;
	uint64_t written; /* elements that base changed */
	uint64_t written_nan;
	double written_magnitude; /* the sum of those that are finite */
	double widest;            /* the largest finite difference, within the tolerance or not */
	uint64_t first;           /* the index of the first that differs, and its bits */
	uint64_t first_bits[SIDES];
};

/* Floats agree within atol + rtol * |base|, NaN with NaN, and integers exactly. */
void elements_compare(const struct stretch *stretch, const struct tolerance *rtol,
		      const struct tolerance *atol, struct element_tally *tally);

/* Reads "1e-3" or "f16=1e-2,f32=1e-5". */
bool tolerance_parse(struct tolerance *tolerance, const char *text, struct error *error);

#endif
