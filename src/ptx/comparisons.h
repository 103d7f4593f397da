/* comparisons.h - the constants that a PTX entry compares with, where its behaviour may turn. */
#ifndef KREPLAY_PTX_COMPARISONS_H
#define KREPLAY_PTX_COMPARISONS_H

#include "base/arena.h"

struct constants {
	double *items; /* finite, and each once */
	size_t count, capacity;
};

struct comparisons {
	struct constants floats, integers;
	bool combines; /* a loop, an atomic or an exchange between threads may combine many values
			*/
	bool exponentiates, takes_maxima; /* of floats. A softmax does both */
	bool may_round;                   /* it does more with floats than move and compare them */
	bool makes_integers;              /* it converts floats to them, as a quantiser does */
};

/* Adds what an entry shows, given from its name on. Minima and maxima count as comparisons. */
void comparisons_read(struct span entry, struct arena *arena, struct comparisons *found);

/* Does nothing if the value is there already, or not finite, or there are hundreds. */
void constants_add(struct constants *constants, double value, struct arena *arena);

#endif
