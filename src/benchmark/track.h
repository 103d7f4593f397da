/* track.h - one result over the baseline runs, and the anchor that it is held to.
 *
 * Comparing only with the last run lets small losses add up, and lets one lucky run fail every
 * pull request after it. So a result is compared with an anchor, which moves only for a reason.
 */
#ifndef KREPLAY_BENCHMARK_TRACK_H
#define KREPLAY_BENCHMARK_TRACK_H

#include "benchmark/stats.h"
#include "benchmark/units.h"

enum { TRACK_LENGTH = 30 };

#define ANCHOR_REASONS(ROW)                                                                        \
	ROW(FIRST, "first run")                                                                    \
	ROW(IMPROVED, "repeated improvement")                                                      \
	ROW(ACCEPTED, "accepted change")                                                           \
	ROW(RESET, "reset")

#define ANCHOR_ENUM(id, name) ANCHOR_##id,
enum anchor_reason { ANCHOR_REASONS(ANCHOR_ENUM) ANCHOR_REASON_COUNT };

struct anchor {
	struct measure measure; /* a `count` of 0: there is none */
	enum anchor_reason reason;
	const char *commit; /* borrowed; may be NULL */
};

struct point {
	double value;
	bool moved; /* the anchor moved here, so the step to this run was no noise */
};

/* All zeros is an empty one. */
struct track {
	struct point points[TRACK_LENGTH]; /* oldest first */
	size_t count;
	struct anchor anchor;
	/* These two are kept for one run: */
	struct anchor candidate; /* the last run, if it beat the anchor */
	struct anchor former;    /* the anchor before a speed-up that the last run accepted */
};

/* One result to judge. */
struct trial {
	const struct measure *base, *head;
	const struct track *track; /* ends with base; NULL or empty without history */
	struct limits limits;
	enum better better;
};

enum yardstick { AGAINST_BASE, AGAINST_ANCHOR, AGAINST_RECENT };

struct ruling {
	enum movement movement;
	bool up; /* also for MOVEMENT_UNCLEAR */
	enum yardstick against;
	double reference; /* its value */
};

struct suite trials_suite(const struct trial *trials, size_t count);
/* With history, a loss counts against the anchor or the recent runs' median, and a gain only if
 * it is one against both the anchor and base. */
struct ruling trial_judge(const struct trial *trial, const struct suite *suite);

/* What a baseline run may do to anchors. */
struct consent {
	bool slower, faster; /* a merged pull request opted in to these */
	bool reset;
	const char *commit; /* of the run; borrowed, and may be NULL */
};

/* Adds the trial's head to `track`, which is the trial's own. Returns whether the anchor moved. */
bool track_extend(struct track *track, const struct trial *trial, const struct suite *suite,
		  const struct consent *consent);

const char *anchor_reason_name(enum anchor_reason reason);

#endif
