/* settings.h - what a comparison does. */
#ifndef KREPLAY_COMPARE_SETTINGS_H
#define KREPLAY_COMPARE_SETTINGS_H

#include "capture/dtype.h"
#include "replay/settings.h"

enum launch_choice { LAUNCH_CHANGED, LAUNCH_ALL, LAUNCH_NONE };

/* The user's tolerances; a dtype without one keeps its default. */
struct tolerance {
	bool given[DTYPE_COUNT];
	double value[DTYPE_COUNT];
};

struct compare_settings {
	struct replay_settings replay;
	enum launch_choice launch;
	struct tolerance rtol, atol;
	double count_threshold; /* percent; 0 gates nothing */
};

#endif
