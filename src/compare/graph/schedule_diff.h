/* schedule_diff.h - how two paired schedules differ, their kernels' contents aside. */
#ifndef KREPLAY_COMPARE_GRAPH_SCHEDULE_DIFF_H
#define KREPLAY_COMPARE_GRAPH_SCHEDULE_DIFF_H

#include "compare/graph/pairing.h"

struct builder;

struct schedule_diff {
	const char *message; /* NULL if they are the same */
	const char *detail;  /* a line for each difference that the message has no room for */
	const char *gist;    /* the sort of the first difference, in fixed words */
	bool reshaped;       /* launches came, went or changed size */
	bool reordered;      /* dependent launches changed places */
};

/* The builder must have built what dependencies_want() asked for. */
struct schedule_diff schedule_diff(const struct pairing *pairing, const struct builder *builder,
				   struct arena *arena);

#endif
