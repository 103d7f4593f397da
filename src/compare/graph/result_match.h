/* result_match.h - which result of a recorded schedule stands for which of the other side's.
 *
 * Results are numbered as the host read them, so a test that gains, loses or moves a case
 * renumbers the rest. They pair by how they were computed; docs/reference/comparing.md gives the
 * rules.
 */
#ifndef KREPLAY_COMPARE_GRAPH_RESULT_MATCH_H
#define KREPLAY_COMPARE_GRAPH_RESULT_MATCH_H

#include "compare/graph/lineage.h"

struct result {
	const struct buffer *buffer;
	struct value *value;
	struct result *partner; /* or NULL */
	bool withheld;          /* comparing it with a partner would prove nothing */
	/* Private: */
	uint64_t key;
	size_t gap;
};

struct results {
	struct result *items; /* in the order in which the host read them */
	size_t count, capacity;
};

struct results results_list(const struct schedule *schedule, struct value **values);
void results_match(struct results sides[SIDES]);

#endif
