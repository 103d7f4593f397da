#include "benchmark/track.h"

#include <math.h>

#include "base/alloc.h"
#include "benchmark/numeric.h"

enum { FEWEST_STEPS = 3, FEWEST_RECENT = 3, MOST_RECENT = 9 };

/* What one step adds to the estimate in track_drift(), for independent normal runs. */
static const double freedom_per_step = 0.6;
/* With fewer degrees, a short history would excuse changes that no history at all would not. */
static const double least_freedom = 3;
/* A lucky run makes two large steps. One this many times the third largest is that, not noise. */
static const double event_ratio = 5;

#define ANCHOR_NAME(id, name) name,
static const char *const reason_names[] = { ANCHOR_REASONS(ANCHOR_NAME) };

const char *anchor_reason_name(enum anchor_reason reason)
{
	return reason_names[reason];
}

/* Noise goes both ways and creep only one, so only the steps that improve are counted: they hold
 * half of the noise, and none of the losses that the anchor is there to catch. A short history may
 * have few of them by chance, so the others count too, but only up to the `typical` variance. */
static struct noise track_drift(const struct track *track, enum better better, struct noise typical)
{
	double sizes[TRACK_LENGTH], squares = 0, largest = 0, both_ways = 0;
	size_t steps = 0;

	for (size_t i = 1; track && i < track->count; i++) {
		double before = track->points[i - 1].value, after = track->points[i].value;

		if (track->points[i].moved || before <= 0 || after <= 0)
			continue;
		double step = log(after) - log(before);
		double gain = fmax(better == BETTER_HIGHER ? step : -step, 0);

		sizes[steps++] = fabs(step);
		both_ways += step * step / 2;
		squares += pow(fmin(gain, largest), 2);
		largest = fmax(gain, largest);
	}
	if (steps < FEWEST_STEPS)
		return (struct noise){ typical.variance, typical.freedom > 0 ? least_freedom : 0 };
	double *sorted = numbers_sorted(sizes, steps);

	if (largest <= event_ratio * sorted[steps - FEWEST_STEPS])
		squares += largest * largest;
	free(sorted);
	return (struct noise){ fmax(squares / (double)steps,
				    fmin(both_ways / (double)steps, typical.variance)),
			       fmax(freedom_per_step * (double)steps, least_freedom) };
}

struct suite trials_suite(const struct trial *trials, size_t count)
{
	struct noise *noises = xcalloc(count + 1, sizeof *noises);
	struct suite suite = { .size = count };

	for (size_t i = 0; i < count; i++)
		noises[i] = noise_within(trials[i].base, trials[i].head);
	suite.within = noise_typical(noises, count);
	for (size_t i = 0; i < count; i++)
		noises[i] = track_drift(trials[i].track, trials[i].better, (struct noise){ 0 });
	suite.between = noise_typical(noises, count);
	free(noises);
	return suite;
}

static struct ruling judge_against(const struct trial *trial, const struct suite *suite,
				   enum yardstick against, const struct measure *reference,
				   size_t runs)
{
	struct noise drift = track_drift(trial->track, trial->better, suite->between);

	return (struct ruling){ movement_with_drift(reference, runs, trial->head, drift,
						    trial->limits, suite),
				trial->head->value > reference->value, against, reference->value };
}

static struct ruling judge_against_anchor(const struct trial *trial, const struct suite *suite,
					  const struct anchor *anchor)
{
	return judge_against(trial, suite, AGAINST_ANCHOR, &anchor->measure, 1);
}

/* The median of the last runs since the anchor moved is more exact than any one run, and follows
 * gains that are too small to move the anchor. */
static struct ruling judge_against_recent(const struct trial *trial, const struct suite *suite)
{
	const struct track *track = trial->track;
	double values[MOST_RECENT];
	size_t runs = 0;

	while (runs < MIN_OF(track->count, MOST_RECENT)) {
		const struct point *point = &track->points[track->count - 1 - runs];

		values[runs++] = point->value;
		if (point->moved)
			break;
	}
	if (runs < FEWEST_RECENT)
		return (struct ruling){ MOVEMENT_NONE };
	/* Of two middle runs it takes the worse, so that it is no luckier than half of them. */
	double *sorted = numbers_sorted(values, runs);
	double median = sorted[(runs - (trial->better == BETTER_HIGHER)) / 2];

	free(sorted);
	if (median <= 0 || trial->base->value <= 0)
		return (struct ruling){ MOVEMENT_NONE };
	struct measure recent = measure_scaled(*trial->base, median / trial->base->value);

	return judge_against(trial, suite, AGAINST_RECENT, &recent, runs);
}

/* 2 for a clear loss, 1 for an unclear one, 0 for no movement, and the negatives for gains. */
static int loss_of(const struct trial *trial, struct ruling ruling)
{
	int size = ruling.movement == MOVEMENT_NONE      ? 0
		   : ruling.movement == MOVEMENT_UNCLEAR ? 1
							 : 2;

	return ruling.up == (trial->better == BETTER_HIGHER) ? -size : size;
}

struct ruling trial_judge(const struct trial *trial, const struct suite *suite)
{
	struct ruling base = judge_against(trial, suite, AGAINST_BASE, trial->base, 1);

	/* With no direction there is no telling a loss, so nothing to anchor. */
	if (!trial->track || !trial->track->count || trial->better == BETTER_UNKNOWN)
		return base;
	struct ruling anchor = judge_against_anchor(trial, suite, &trial->track->anchor);
	struct ruling recent = judge_against_recent(trial, suite);
	struct ruling worst = loss_of(trial, recent) > loss_of(trial, anchor) ? recent : anchor;
	int loss = loss_of(trial, worst);

	/* Where base tells the same story, it is the plainer one. */
	if (loss > 0)
		return loss_of(trial, base) >= loss ? base : worst;
	if (loss_of(trial, base) < 0 && loss_of(trial, anchor) < 0)
		return loss_of(trial, anchor) > loss_of(trial, base) ? anchor : base;
	base.movement = MOVEMENT_NONE;
	return base;
}

static void add_point(struct track *track, double value, bool moved)
{
	if (track->count == TRACK_LENGTH)
		memmove(track->points, track->points + 1, --track->count * sizeof *track->points);
	track->points[track->count++] = (struct point){ value, moved };
}

/* Sets the anchors of `next`, a copy of the trial's track. Returns whether the anchor moved. */
static bool move_anchor(struct track *next, const struct trial *trial, const struct suite *suite,
			const struct consent *consent)
{
	const struct track *track = trial->track;
	struct anchor head = { *trial->head, ANCHOR_ACCEPTED, consent->commit };
	int loss = loss_of(trial, trial_judge(trial, suite));
	int against_anchor = loss_of(trial, judge_against_anchor(trial, suite, &track->anchor));

	if (loss > 0 && consent->slower) {
		next->anchor = head;
	} else if (loss > 0 && track->former.measure.count &&
		   judge_against_anchor(trial, suite, &track->former).movement == MOVEMENT_NONE) {
		/* The accepted speed-up was one lucky run. */
		next->anchor = track->former;
	} else if (against_anchor == -2 && track->candidate.measure.count) {
		bool head_is_better = (head.measure.value > track->candidate.measure.value) ==
				      (trial->better == BETTER_HIGHER);

		next->anchor = head_is_better ? track->candidate : head;
		next->anchor.reason = ANCHOR_IMPROVED;
		next->points[next->count - 1].moved = true;
	} else if (loss == -2 && consent->faster) {
		next->former = track->anchor;
		next->anchor = head;
	} else {
		if (against_anchor == -2)
			next->candidate = head;
		return false;
	}
	return true;
}

bool track_extend(struct track *track, const struct trial *trial, const struct suite *suite,
		  const struct consent *consent)
{
	struct track next = *track;
	bool first = !track->count, moved = !first && consent->reset;

	next.candidate = next.former = (struct anchor){ 0 };
	if (first || consent->reset)
		next.anchor = (struct anchor){ *trial->head, first ? ANCHOR_FIRST : ANCHOR_RESET,
					       consent->commit };
	else if (trial->better != BETTER_UNKNOWN)
		moved = move_anchor(&next, trial, suite, consent);
	add_point(&next, trial->head->value, moved);
	*track = next;
	return moved;
}
