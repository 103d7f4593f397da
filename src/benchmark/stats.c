#include "benchmark/stats.h"

#include <math.h>

#include "benchmark/numeric.h"

/* The chance, for a whole suite, that one test takes noise for a change. */
static const double false_alarm_chance = 0.01;
/* A ratio that needs no test, if the ranges are apart. */
static const double plain_ratio = 1.5;
/* Samples of one run share its clocks and neighbours, so that further ones tell little more. */
static const double most_samples = 40;
/* Keeps 100 against 105 from being past 5% by rounding. */
static const double rounding = 1e-9;

enum { FEWEST_FOR_TYPICAL = 10, MOST_BORROWED_FREEDOM = 30 };

double change_of(double base, double head)
{
	return (head - base) / fabs(base);
}

struct noise noise_within(const struct measure *base, const struct measure *head)
{
	const struct measure *sides[] = { base, head };
	double variance = 0, weights = 0;

	if (isnan(base->centre) || isnan(head->centre) ||
	    (isnan(base->spread) && isnan(head->spread)))
		return (struct noise){ 0 };
	/* Welch's estimate. A side without a spread is taken to scatter as the other does. */
	for (int i = 0; i < 2; i++) {
		const struct measure *known = isnan(sides[i]->spread) ? sides[!i] : sides[i];
		double part = pow(known->spread, 2) / fmin((double)sides[i]->count, most_samples);

		variance += part;
		weights += part * part / ((double)known->count - 1);
	}
	if (isnan(base->spread) || isnan(head->spread))
		return (struct noise){ variance,
				       (double)sides[isnan(base->spread) != 0]->count - 1 };
	return (struct noise){ variance, weights > 0 ? variance * variance / weights : 1 };
}

/* Fits a scaled inverse chi-squared distribution to the variances by the moments of their
 * logarithms, as in Smyth's moderated t (2004), with series for digamma and trigamma. */
struct noise noise_typical(const struct noise *noises, size_t count)
{
	double used = 0, sum = 0, squares = 0, expected = 0;

	for (size_t i = 0; i < count; i++) {
		double d = noises[i].freedom;

		if (d < 1 || noises[i].variance <= 0)
			continue;
		double unbiased = log(noises[i].variance) + 1 / d + 1 / (3 * d * d);

		used++;
		sum += unbiased;
		squares += unbiased * unbiased;
		expected += 2 / d + 2 / (d * d) + 4 / (3 * d * d * d);
	}
	if (used < FEWEST_FOR_TYPICAL)
		return (struct noise){ 0 };
	double excess = (squares - sum * sum / used) / (used - 1) - expected / used;
	double freedom = fmin(MOST_BORROWED_FREEDOM, used / 2);

	if (excess > 0)
		freedom = fmin(freedom, 1 + 2 / excess);
	return (struct noise){ exp(sum / used - 1 / freedom), freedom };
}

static bool is_unlikely(double difference, struct noise noise, const struct suite *suite)
{
	double t = fabs(difference) / sqrt(noise.variance);

	return student_tails(t, noise.freedom) * fmax((double)suite->size, 1) < false_alarm_chance;
}

/* A result's own noise is a poor estimate, which the test must allow for. If it is much like the
 * suite's, the two together are a better one. */
static bool stands_out(double difference, struct noise own, struct noise typical,
		       const struct suite *suite)
{
	if (own.variance <= 0 || is_unlikely(difference, own, suite))
		return true;
	if (typical.freedom <= 0 || own.variance > 4 * typical.variance)
		return false;
	double freedom = own.freedom + typical.freedom;
	double blend = (own.variance * own.freedom + typical.variance * typical.freedom) / freedom;

	return is_unlikely(difference, (struct noise){ blend, freedom }, suite);
}

static bool is_past(double base, double head, double threshold)
{
	return fabs(head - base) > fabs(base) * (threshold + rounding);
}

static bool is_plain(double base, double head)
{
	double small = fmin(fabs(base), fabs(head)), large = fmax(fabs(base), fabs(head));

	return (base < 0) != (head < 0) || large >= small * (plain_ratio - rounding);
}

enum movement movement_with_drift(const struct measure *base, size_t base_runs,
				  const struct measure *head, struct noise drift,
				  struct limits limits, const struct suite *suite)
{
	bool up = head->value > base->value;
	bool apart = head->low > base->high || head->high < base->low;
	enum movement moved = up ? MOVEMENT_UP : MOVEMENT_DOWN;
	struct noise within = noise_within(base, head);

	if (!is_past(base->value, head->value, limits.threshold) ||
	    fabs(head->value - base->value) <= limits.floor * (1 + rounding))
		return MOVEMENT_NONE;
	if (apart && is_plain(base->value, head->value))
		return moved;
	if (within.freedom > 0) {
		double difference = head->centre - base->centre;

		/* Medians wobble more than means, which overrule them where they are precise. */
		if (!is_past(1, exp(difference), limits.threshold) &&
		    sqrt(within.variance) < limits.threshold / 2)
			return MOVEMENT_NONE;
		if ((difference > 0) != up || !stands_out(difference, within, suite->within, suite))
			return MOVEMENT_UNCLEAR;
	} else if (!apart) {
		return MOVEMENT_UNCLEAR;
	}
	if (drift.freedom > 0 && base->value > 0 && head->value > 0) {
		/* The median of many runs varies pi/2 times as much as their mean. */
		double runs = 1 + fmin(1, M_PI_2 / (double)base_runs);

		if (!stands_out(log(head->value / base->value) / sqrt(runs), drift, suite->between,
				suite))
			return MOVEMENT_UNCLEAR;
	}
	return moved;
}

enum movement movement_of(const struct measure *base, const struct measure *head,
			  struct limits limits, const struct suite *suite)
{
	return movement_with_drift(base, 1, head, (struct noise){ 0 }, limits, suite);
}
