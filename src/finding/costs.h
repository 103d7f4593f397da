/* costs.h - the CPU device's counts in findings. They count PTX, and are never time. */
#ifndef KREPLAY_FINDING_COSTS_H
#define KREPLAY_FINDING_COSTS_H

#include "finding/outcome.h"

/* Gives a `code` or `schedule` finding its counts, which may be NULL, and says in its message what
 * moved. With a threshold (percent) above 0, a rise past it gates the finding, and so does having
 * no counts to hold against it. */
void costs_attach(struct outcome *outcome, struct finding *finding, const struct cost *cost,
		  double threshold);

#endif
