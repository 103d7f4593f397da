/* alignment.h - finds the best pairing of two schedules. */
#ifndef KREPLAY_COMPARE_GRAPH_ALIGNMENT_H
#define KREPLAY_COMPARE_GRAPH_ALIGNMENT_H

#include "compare/graph/pairing.h"

/* Launches of equal source pair first, wherever they stand; what is left pairs by signature and
 * similarity. The result lives in `arena`. */
struct pairing align_schedules(const struct schedule *base, const struct schedule *head,
			       struct arena *arena);

#endif
