/* external_work.h - compares a schedule that records what libraries' launches read and wrote with
 * one that only counts those launches, as an earlier release or --no-execute does. */
#ifndef KREPLAY_COMPARE_GRAPH_EXTERNAL_WORK_H
#define KREPLAY_COMPARE_GRAPH_EXTERNAL_WORK_H

#include "compare/graph/pairing.h"

/* If the two are such a pair, replaces each by a copy that has only what both recorded: its
 * launches and the libraries'. Returns whether it did. */
bool external_work_reconcile(const struct schedule *pair[SIDES], struct arena *arena);

#endif
