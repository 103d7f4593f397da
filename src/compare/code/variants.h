/* variants.h - other builds of a loose .cu file, which show what its usual build leaves out: device
 * functions that other files link to, and branches for other architectures. */
#ifndef KREPLAY_COMPARE_CODE_VARIANTS_H
#define KREPLAY_COMPARE_CODE_VARIANTS_H

#include "capture/capture.h"

struct variant {
	const char *label; /* as in "for sm_90a" */
	const struct kernel *sides[SIDES];
	bool may_not_build; /* it is for an older GPU, and no edit touches a test of the
			       architecture */
};

struct variants {
	struct variant *items;
	size_t count;
};

/* None unless the edit went beyond comments and spacing. All of it lives in `arena`. */
struct variants variants_make(const struct kernel *const sides[SIDES], struct arena *arena);

#endif
