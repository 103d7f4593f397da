/* witness.h - the few hard values that a difference needs, and words for them. */
#ifndef KREPLAY_COMPARE_RUN_WITNESS_H
#define KREPLAY_COMPARE_RUN_WITNESS_H

#include "compare/run/hard_results.h"
#include "compare/run/hard_run.h"

/* Gives inputs their ordinary values back for as long as head still differs at that element, or
 * still faults if `difference` is NULL. Updates the difference, or the run's failure, to match. */
void witness_shrink(struct hard_run *hard, struct difference *difference);

/* Adds words such as "x[7] = 91.3" for the run's variations, as head's launch `focus` calls them.
 */
void witness_describe(struct hard_run *hard, const struct op *focus, struct strbuf *out);

#endif
