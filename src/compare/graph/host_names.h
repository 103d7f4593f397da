/* host_names.h - makes the buffer names of two recorded schedules mean the same.
 *
 * `kreplay capture` numbers buffers by what the host did, which depends on the test's other cases
 * and on which test was the first to upload shared state. All later stages go by name.
 */
#ifndef KREPLAY_COMPARE_GRAPH_HOST_NAMES_H
#define KREPLAY_COMPARE_GRAPH_HOST_NAMES_H

#include "compare/graph/pairing.h"

/* Returns base, or a copy in `arena` in which each input and result has the name of its
 * counterpart on head, or else a name that head lacks. */
const struct schedule *host_names_match(const struct schedule *base, const struct schedule *head,
					struct arena *arena, struct case_changes *changes);

#endif
