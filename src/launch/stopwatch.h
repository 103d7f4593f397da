/* stopwatch.h - times schedules on a GPU, in turns, until their times are known well enough. */
#ifndef KREPLAY_LAUNCH_STOPWATCH_H
#define KREPLAY_LAUNCH_STOPWATCH_H

#include "benchmark/measure.h"
#include "launch/instance.h"

/* Seconds. Arrays have an element for each op. */
struct times {
	struct measure total, *ops;
	double *occupancy; /* the share of a multiprocessor's warps that can be resident; 0 if
			      unknown */
};

/* Sets up, warms up and times `count` instances of one device, and releases them. Sampling ends
 * when every time is known within 1%, or after about `seconds`. The times live in `arena`. On
 * failure device_failure() says why. */
bool stopwatch_measure(struct instance *instances, size_t count, double seconds,
		       struct arena *arena, struct times *times);

/* Half the width of the 95% interval, as a share of the value. */
double stopwatch_uncertainty(const struct measure *measure);

#endif
