#include "benchmark/measure.h"

#include <math.h>
#include <stdbool.h>

#include "base/alloc.h"
#include "benchmark/numeric.h"

enum { FEWEST_TO_TRIM = 5 };

/* A sample is an outlier if the ones nearer the median predict it with less than this chance. */
static const double outlier_chance = 0.001;
/* The nearer ones count as scattering at least this much, so that none within 3% is an outlier. */
static const double least_scatter = 0.01;

struct moments {
	double count, mean, squares; /* squares: summed about the mean */
};

static void moments_add(struct moments *moments, double value)
{
	double step = value - moments->mean;

	moments->mean += step / ++moments->count;
	moments->squares += step * (value - moments->mean);
}

static double moments_deviation(const struct moments *moments)
{
	return moments->count > 1 ? sqrt(moments->squares / (moments->count - 1)) : NAN;
}

static bool is_outlier(const struct moments *nearer, double logarithm)
{
	double scatter = fmax(moments_deviation(nearer), least_scatter);
	double t = fabs(logarithm - nearer->mean) / (scatter * sqrt(1 + 1 / nearer->count));

	return t > 3 && student_tails(t, nearer->count - 1) < outlier_chance;
}

/* Takes in the sorted, positive samples from the median outwards, up to the first outlier. */
static void take_inliers(struct measure *measure, const double *sorted, size_t count)
{
	size_t sure = count < FEWEST_TO_TRIM ? count : count - count * 3 / 10;
	size_t first = count / 2, end = first;
	struct moments moments = { 0 };

	while (end - first < count) {
		bool down = end == count || (first && measure->value / sorted[first - 1] <
							      sorted[end] / measure->value);
		double logarithm = log(down ? sorted[first - 1] : sorted[end]);

		if (end - first >= sure && is_outlier(&moments, logarithm))
			break;
		moments_add(&moments, logarithm);
		first -= down;
		end += !down;
	}
	measure->low = sorted[first];
	measure->high = sorted[end - 1];
	measure->centre = moments.mean;
	measure->spread = moments_deviation(&moments);
	measure->count = end - first;
}

struct measure measure_of_value(double value)
{
	return (struct measure){ value, value, value, value > 0 ? log(value) : NAN, NAN, 1 };
}

struct measure measure_of_samples(const double *samples, size_t count)
{
	double *sorted = numbers_sorted(samples, count);
	struct measure measure = {
		sorted_median(sorted, count), sorted[0], sorted[count - 1], NAN, NAN, count
	};

	if (sorted[0] > 0)
		take_inliers(&measure, sorted, count);
	free(sorted);
	return measure;
}

struct measure measure_of_summary(double value, double spread, size_t count)
{
	struct measure measure = measure_of_value(value);

	measure.count = MAX_OF(count, 1);
	if (count == 1 || !isfinite(spread) || spread < 0 || value <= 0)
		return measure;
	/* About where the extremes of so many normal samples lie. */
	double reach = 1 + spread * (count < 10 ? 1 : 2);

	measure_set_range(&measure, value / reach, value * reach);
	if (count)
		measure.spread = spread;
	return measure;
}

void measure_set_range(struct measure *measure, double low, double high)
{
	if (isfinite(low) && isfinite(high) && low <= measure->value && measure->value <= high) {
		measure->low = low;
		measure->high = high;
	}
}

struct measure measure_pool(const struct measure *parts, size_t count)
{
	struct measure whole = { .low = INFINITY, .high = -INFINITY };
	double squares = 0, freedom = (double)count - 1;

	if (count == 1)
		return parts[0];
	double *values = xcalloc(count, sizeof *values);

	for (size_t i = 0; i < count; i++) {
		values[i] = parts[i].value;
		whole.low = fmin(whole.low, parts[i].low);
		whole.high = fmax(whole.high, parts[i].high);
		whole.centre += parts[i].centre * (double)parts[i].count;
		whole.count += parts[i].count;
	}
	whole.value = numbers_median(values, count);
	whole.centre /= (double)whole.count;
	for (size_t i = 0; i < count; i++) {
		double own = isnan(parts[i].spread) ? 0 : (double)parts[i].count - 1;

		squares += (own + 1) * pow(parts[i].centre - whole.centre, 2);
		squares += own > 0 ? own * pow(parts[i].spread, 2) : 0;
		freedom += own;
	}
	whole.spread = sqrt(squares / freedom);
	free(values);
	return whole;
}

struct measure measure_scaled(struct measure measure, double factor)
{
	measure.value *= factor;
	measure.low *= factor;
	measure.high *= factor;
	measure.centre += log(factor);
	return measure;
}
