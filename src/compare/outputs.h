/* outputs.h - what the buffers of two schedules that have run say of each other. */
#ifndef KREPLAY_COMPARE_OUTPUTS_H
#define KREPLAY_COMPARE_OUTPUTS_H

#include "compare/comparison.h"
#include "compare/plan.h"
#include "replay/instance.h"

/* Both sides of one schedule on the device. */
struct trial_run {
	const struct schedule_pair *pair;
	const struct compare_settings *settings;
	struct plan plan;
	struct instance sides[SIDES];
	struct arena arena;
};

enum output_verdict { OUTPUTS_SAME, OUTPUTS_DIFFER, OUTPUTS_PROVE_NOTHING, OUTPUTS_UNREADABLE };

struct output_report {
	enum output_verdict verdict;
	const char *message; /* in the run's arena, for a difference or what proves nothing */
	size_t op;           /* of head: the first whose result differs, or UNPAIRED */
};

/* Where results differ it may run both sides again, step by step, to find the first launch. */
struct output_report outputs_compare(struct trial_run *run);

#endif
