#include "benchmark/numeric.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

static int number_order(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double *numbers_sorted(const double *numbers, size_t count)
{
	double *sorted = xcalloc(count, sizeof *sorted);

	memcpy(sorted, numbers, count * sizeof *sorted);
	qsort(sorted, count, sizeof *sorted, number_order);
	return sorted;
}

double sorted_median(const double *sorted, size_t count)
{
	return sorted[(count - 1) / 2] / 2 + sorted[count / 2] / 2;
}

double numbers_median(const double *numbers, size_t count)
{
	double *sorted = numbers_sorted(numbers, count);
	double median = sorted_median(sorted, count);

	free(sorted);
	return median;
}

/* The regularised incomplete beta function, by its hypergeometric series. The terms are positive,
 * and fall geometrically for x below the distribution's mean. */
static double beta_series(double x, double a, double b)
{
	double term = 1, sum = 1;

	for (int n = 0; term > sum * 1e-15; n++) {
		term *= x * (a + b + n) / (a + 1 + n);
		sum += term;
	}
	return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a + 1) - lgamma(b)) * sum;
}

double student_tails(double t, double freedom)
{
	/* Further degrees change little, and would lengthen the series. */
	double a = fmin(freedom, 1000) / 2, b = 0.5;
	double x = 2 * a / (2 * a + t * t);

	if (x < (a + 1) / (a + b + 2))
		return beta_series(x, a, b);
	return 1 - beta_series(1 - x, b, a);
}
