/* settings.h - what a comparison does. */
#ifndef KREPLAY_COMPARE_PAIRS_SETTINGS_H
#define KREPLAY_COMPARE_PAIRS_SETTINGS_H

#include "benchmark/settings.h"
#include "capture/dtype.h"
#include "compare/code/resource_rules.h"
#include "compile/settings.h"
#include "finding/sharding.h"

enum launch_choice { LAUNCH_CHANGED, LAUNCH_ALL, LAUNCH_NONE };

/* The user's tolerances; a dtype without one keeps its default. */
struct tolerance {
	bool given[DTYPE_COUNT];
	double value[DTYPE_COUNT];
};

/* What the configuration says about the kernels, or the schedules, whose names match. */
struct name_rule {
	const char *match;
	struct tolerance rtol, atol;
	bool has_count_threshold, has_skipped_families;
	unsigned skipped_families;
	double count_threshold;
};

struct name_settings {
	struct strings ignore;
	VEC(struct name_rule) rules;
};

struct compare_settings {
	struct replay_settings replay;
	enum launch_choice launch;
	struct partition shard;
	bool no_shortcuts;
	struct tolerance rtol, atol;
	double count_threshold;    /* percent; 0 gates nothing */
	unsigned skipped_families; /* of hard inputs; a bit for each */
	double edge_budget;        /* seconds of hard inputs for one schedule */
	const char *keep;          /* a folder for reproducers; or NULL */
	bool html_details;         /* keep listings and graphs for the HTML report */
	struct name_settings kernels, schedules;
	struct resource_rules resource_rules; /* in the arena of whoever read them */
	struct bench_settings bench;
};

#endif
