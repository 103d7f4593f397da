/* reading.h - a pair of buffers, read from two instances that have run and compared. */
#ifndef KREPLAY_COMPARE_RUN_READING_H
#define KREPLAY_COMPARE_RUN_READING_H

#include "compare/run/elements.h"
#include "compare/run/run_pair.h"

enum { STRETCH_ELEMENTS = PIECE_SIZE / sizeof(uint64_t) };

struct reading {
	const struct instance *sides[SIDES];
	struct buffer_pair buffers;
	struct slack slack;
	bool is_update;
	enum dtype dtypes[SIDES]; /* that the elements are compared as */
	struct element_tally tally;
	bool is_biased;          /* see elements_bias() */
	bool is_truncated;       /* head cuts bits off where base rounds */
	uint64_t lengths[SIDES]; /* in elements */
};

/* Not yet read. `slack` has an element for each buffer of base. */
struct reading reading_of(const struct run_pair *run, struct buffer_pair buffers,
			  const struct slack *slack);
/* Sets the tally and the fields after it. Returns false if the device failed. */
bool reading_take(const struct compare_settings *settings, struct reading *reading);

/* Whether so few integers differ that floats which were rounded otherwise may have chosen them. */
bool reading_may_be_flips(const struct compare_settings *settings, const struct reading *reading);

static inline bool reading_has_floats(const struct reading *reading)
{
	return dtypes[reading->dtypes[BASE]].class == CLASS_FLOAT ||
	       dtypes[reading->dtypes[HEAD]].class == CLASS_FLOAT;
}

static inline const struct buffer *buffer_of(const struct reading *reading, enum side side)
{
	return &reading->sides[side]->schedule->buffers[reading->buffers.sides[side]];
}

static inline bool reading_differs(const struct reading *reading)
{
	return reading->tally.differing || reading->is_biased ||
	       reading->lengths[BASE] != reading->lengths[HEAD];
}

#endif
