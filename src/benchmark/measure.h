/* measure.h - what is known about one result in one run: its value, and how much it scatters. */
#ifndef KREPLAY_BENCHMARK_MEASURE_H
#define KREPLAY_BENCHMARK_MEASURE_H

#include <stddef.h>

struct measure {
	double value;     /* the median, or the number that the tool stated */
	double low, high; /* the range without outliers; both equal `value` if none is known */
	double centre;    /* the mean of the logarithms; NAN unless every sample is positive */
	double spread;    /* their standard deviation; NAN if unknown */
	size_t count;     /* samples, outliers left out */
};

/* A lone number. It must be finite, as must all that follow. */
struct measure measure_of_value(double value);
/* At least one sample. Up to 30% of five or more are set aside if they lie far from the rest. */
struct measure measure_of_samples(const double *samples, size_t count);
/* `spread` is the standard deviation as a fraction of the value, or NAN. With a `count` of 0
 * (unknown) it only gives a range. */
struct measure measure_of_summary(double value, double spread, size_t count);
/* Takes bounds as the range, provided that they bracket the value. */
void measure_set_range(struct measure *measure, double low, double high);

/* Several measures of one thing, as one. */
struct measure measure_pool(const struct measure *parts, size_t count);
/* The same in another unit; `factor` is positive. */
struct measure measure_scaled(struct measure measure, double factor);

#endif
