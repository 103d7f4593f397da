/* fixtures.h - launches that prepare state for several tests, and fall to whichever runs first.
 *
 * They are known by their trace: a test computes a buffer on one side that it finds ready on the
 * other, where another test makes the same launches.
 */
#ifndef KREPLAY_COMPARE_GRAPH_FIXTURES_H
#define KREPLAY_COMPARE_GRAPH_FIXTURES_H

#include "capture/capture.h"

/* Set `captures`, and leave the rest zeros. */
struct fixture_finder {
	const struct capture *const *captures;
	struct map launches[SIDES]; /* of all their schedules; filled when needed */
	struct arena arena;
};

/* If two schedules differ in such launches alone, replaces them with copies in `kept` that lack
 * them. */
void fixtures_leave_out(struct fixture_finder *finder, const struct schedule *sides[SIDES],
			struct arena *kept);
void fixture_finder_release(struct fixture_finder *finder);

#endif
