/* units.h - what a unit's name says: what it measures, its size, and which way is better. */
#ifndef KREPLAY_BENCHMARK_UNITS_H
#define KREPLAY_BENCHMARK_UNITS_H

#include <stdbool.h>

#include "base/span.h"

struct arena;

/* The value is the sign of an improvement. */
enum better { BETTER_LOWER = -1, BETTER_UNKNOWN = 0, BETTER_HIGHER = 1 };

struct unit {
	char dimension[64]; /* units convert if theirs are equal: "s", "byte/s"; "" for no unit */
	double scale;       /* one of it, in the dimension's own unit */
	enum better better;
	bool known; /* if not, it converts only to itself */
};

/* Accepts NULL, for no unit. */
struct unit unit_parse(const char *text);

/* The unit's direction, unless the result's name casts doubt on it: bytes are a cost, but free
 * bytes are not. */
enum better unit_better_for(const struct unit *unit, const char *name);

/* Splits "Triton (GB/s)" or "time [ms]" into a name and a unit. Brackets that hold no known unit
 * stay in the name, and the unit is absent. */
struct span unit_split_label(struct span label, struct span *name);

/* That unit, or the time, size or rate with which the heading ends, as in "bwd_ms", "TFLOPS" and
 * "bytes_per_second"; NULL if it has none. */
const char *unit_in_heading(const char *heading, struct arena *arena);

/* The unit in which a value of unit `name` is easy to read, as 2 s is and 2e+09 ns is not. The
 * value times *factor is in that unit. */
const char *unit_for_showing(const char *name, double value, double *factor);

/* "lower", "higher", or NULL. */
const char *better_name(enum better better);
/* BETTER_UNKNOWN unless the word is one of those, or "smaller" or "bigger". */
enum better better_named(const char *word);

#endif
