/* resource_rules.h - what the configuration allows the kernels whose names match to occupy. */
#ifndef KREPLAY_COMPARE_CODE_RESOURCE_RULES_H
#define KREPLAY_COMPARE_CODE_RESOURCE_RULES_H

#include <stdbool.h>
#include <stddef.h>

#include "finding/names.h"

struct resource_bound {
	bool given;
	double value;
};

/* Each array is indexed by the reason of the finding that it governs. */
struct resource_rule {
	const char *match;
	struct resource_bound limit[REASON_COUNT];  /* registers, or bytes */
	struct resource_bound growth[REASON_COUNT]; /* percent */
	bool has_allowed, allowed[REASON_COUNT];
};

struct resource_rules {
	struct resource_rule *items;
	size_t count, capacity;
};

#endif
