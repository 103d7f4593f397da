/* tuning.h - one tuning search on both sides: which candidates survive, and which wins. */
#ifndef KREPLAY_COMPARE_SEARCH_TUNING_H
#define KREPLAY_COMPARE_SEARCH_TUNING_H

#include "compare/pairs/comparison.h"

struct builder;
struct device;

struct candidate {
	const struct schedule *schedule;
	struct candidate *namesake; /* on the other side; or NULL */
	bool changed;               /* from its namesake, or it has none */
	struct candidate_row row;
	struct candidate
		*leader;  /* the first whose results it shares; NULL if they were not checked */
	size_t followers; /* of a leader, itself included */
};

struct tuning_side {
	VEC(struct candidate) candidates; /* by name */
	struct candidate *winner;         /* NULL if none survived, or none could be ranked */
	const char *inconclusive;         /* why results could not tell right from wrong; or NULL */
};

struct tuning {
	const char *name;
	struct tuning_side sides[SIDES];
	enum ranking ranked_by;
	bool undone; /* the time budget ran out */
};

static inline bool candidate_survives(const struct candidate *candidate)
{
	return candidate && !candidate->row.reason;
}

/* Strikes out the candidates that did not compile. */
void tuning_check_builds(struct tuning *tuning, const struct builder *builder, struct arena *arena);

/* Launches the others, strikes out those that fail or are wrong, and ranks the rest. Returns false
 * if the device gave out. */
bool tuning_run(struct tuning *tuning, struct comparison *comparison, const struct builder *builder,
		struct device *device, struct error *error);

#endif
