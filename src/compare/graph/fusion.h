/* fusion.h - how data flows through two paired schedules, and what that says was fused or split.
 *
 * A launch that one side lacks went into a new or changed launch of the other side if that one
 * writes its result, or reads what it read in the place of its result. This only explains a
 * `schedule` finding; no verdict rests on it.
 */
#ifndef KREPLAY_COMPARE_GRAPH_FUSION_H
#define KREPLAY_COMPARE_GRAPH_FUSION_H

#include "compare/graph/pairing.h"
#include "finding/evidence.h"

struct builder;

/* Returns a line for each fusion or split, as in "fused: a (#3) + b (#4) -> c (#2)"; or NULL.
 * Also fills `graphs` unless that is NULL. Both live in `arena`. Sets `fused` if a line is a
 * fusion. */
const char *fusion_explain(const struct pairing *pairing, const struct builder *builder,
			   struct arena *arena, struct launch_graph graphs[SIDES], bool *fused);

#endif
