/* matcher.h - pairs ops of the same class, breaking ties by buffer wiring and then by order. */
#ifndef KREPLAY_COMPARE_GRAPH_MATCHER_H
#define KREPLAY_COMPARE_GRAPH_MATCHER_H

#include "compare/graph/pairing.h"
#include "compare/graph/wiring.h"

#define NO_CLASS UINT64_MAX

/* `classes` has a number for each op of each side. Ops that are paired already, or of NO_CLASS,
 * are left alone. */
void matcher_run(struct pairing *pairing, struct wiring wirings[SIDES],
		 uint64_t *const classes[SIDES]);

#endif
