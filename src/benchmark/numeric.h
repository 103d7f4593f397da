/* numeric.h - medians, and Student's distribution. */
#ifndef KREPLAY_BENCHMARK_NUMERIC_H
#define KREPLAY_BENCHMARK_NUMERIC_H

#include <stddef.h>

/* All three take at least one number, and no NaN. The caller frees the sorted copy. */
double *numbers_sorted(const double *numbers, size_t count) __attribute__((returns_nonnull));
double sorted_median(const double *sorted, size_t count);
double numbers_median(const double *numbers, size_t count);

/* The chance that Student's t with so many degrees of freedom lies further than `t` from zero. */
double student_tails(double t, double freedom);

#endif
