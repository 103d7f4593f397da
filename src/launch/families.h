/* families.h - the families of hard inputs, and the values of each.
 *
 * A family is tried in one or more rounds. A round rewrites a buffer's ordinary values, and an
 * element's new value depends only on the variation, its index and those values.
 */
#ifndef KREPLAY_LAUNCH_FAMILIES_H
#define KREPLAY_LAUNCH_FAMILIES_H

#include "capture/dtype.h"

/* Each row: identifier, name. */
#define FAMILIES(ROW)                                                                              \
	ROW(FAMILY_WIDE, "wide")                                                                   \
	ROW(FAMILY_OFFSET, "offset")                                                               \
	ROW(FAMILY_ONE_SIGN, "one-sign")                                                           \
	ROW(FAMILY_ZEROS, "zeros")                                                                 \
	ROW(FAMILY_TIES, "ties")                                                                   \
	ROW(FAMILY_NON_FINITE, "non-finite")                                                       \
	ROW(FAMILY_DENORMALS, "denormals")                                                         \
	ROW(FAMILY_INTEGERS, "integers")                                                           \
	ROW(FAMILY_INDEXES, "indexes")                                                             \
	ROW(FAMILY_CONSTANTS, "constants")

#define FAMILY_ENUM(id, name) id,
enum family { FAMILY_NONE, FAMILIES(FAMILY_ENUM) FAMILY_COUNT };
extern const char *const family_names[FAMILY_COUNT];

/* Reads names and patterns such as "denormals,non-*", or "none", as a bit for each family. */
bool families_parse(unsigned *families, const char *list, struct error *error);
void families_format(unsigned families, const char *separator, struct strbuf *out);

/* What an input holds. Each is a bit, so that a round can name several. */
enum input_role {
	ROLE_FIXED = 0,
	ROLE_FLOATS = 1,
	ROLE_WEIGHTS = 2,  /* floats, but few beside another input of the same launch */
	ROLE_INTEGERS = 4, /* base takes any value */
	ROLE_INDEXES = 8,  /* base takes only some: an index, or the bound of a loop */
	ROLE_FLAGS = 16,   /* 0 or 1 */
};

enum round_trait {
	ROUND_SMOOTH = 1,   /* no value matters for being exactly what it is */
	ROUND_INFINITE = 2, /* so an infinite result of base is a right one */
	ROUND_NAN = 4,      /* and so is NaN */
	ROUND_TINY = 8,     /* results may be far smaller than the ordinary ones */
	/* For one input of an elementwise kernel: if two such values met, the order of a sum or a
	 * product would decide what overflows. */
	ROUND_ALONE = 16,
	ROUND_MASKED = 32,     /* five in 16 values are infinite, instead of one */
	ROUND_QUANTISED = 64,  /* only for a kernel that rounds floats to integers */
	ROUND_SENTINELS = 128, /* only for integers that are compared with a negative constant */
	ROUND_SEVERAL = 256,   /* only if there are several inputs of floats */
	ROUND_LOGITS = 512, /* only for a kernel like softmax, to which minus infinity is a mask */
	ROUND_ASCENDING = 1024, /* only for integers that ascend */
	/* Equal values are nudged alike. One step of bf16 between two peaks would upset a softmax
	 * by more than most bugs do. */
	ROUND_PEAKS = 2048,
	ROUND_IN_TURN = 4096, /* once for each of the first few inputs of floats, alone */
};

struct element;

struct round {
	enum family family;
	unsigned roles, traits;
	double (*make_float)(const struct element *element);
	uint64_t (*make_integer)(const struct element *element);
};

/* The most telling first, since a large schedule gets only the first few. */
extern const struct round rounds[];
extern const size_t round_count;
/* Every integer is range - 1, or they ascend to it. */
extern const struct round round_of_last_index;

enum { MOST_SENTINELS = 4, MOST_LENGTHS = 4 };

struct variation {
	const struct round *round; /* NULL leaves the buffer as it is */
	enum input_role role;
	enum dtype dtype;
	uint64_t key, count;
	size_t place;            /* among the schedule's inputs of floats */
	uint64_t first, end;     /* only these elements are rewritten */
	bool ascending;          /* the integers must stay in order */
	bool may_be_offsets;     /* into a larger input, so they are never negative */
	uint64_t range;          /* valid indexes lie below it */
	const double *constants; /* that the kernels compare with; of an index, its sentinels */
	size_t constant_count;
	uint64_t lengths[MOST_LENGTHS]; /* that a row may have; then zeros */
	uint64_t nudge; /* if not 0, the seed by which each float then moves by a few roundings */
};

/* Rewrites the bytes from `offset` on, which is a multiple of 16. */
void variation_apply(const struct variation *variation, uint64_t offset, void *bytes, size_t size);

/* The most negative of its constants, such as -100 for a label to be ignored; or 0. */
double variation_sentinel(const struct variation *variation);

#endif
