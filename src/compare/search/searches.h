/* searches.h - finds the tuning searches that changed, has them run, and compares best with best.
 */
#ifndef KREPLAY_COMPARE_SEARCH_SEARCHES_H
#define KREPLAY_COMPARE_SEARCH_SEARCHES_H

#include "compare/pairs/kernels.h"
#include "compare/run/launching.h"

/* `builder` compiles the candidates. Adds the pairs of schedules that the winners make. */
bool searches_run(struct launcher *launcher, struct pair_finder *finder, struct builder *builder);

#endif
