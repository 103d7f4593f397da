/* builds.h - from the device code of two captures' build outputs to findings. Nothing is compiled
 * or launched, so this needs neither NVRTC nor a device. */
#ifndef KREPLAY_COMPARE_BUILDS_BUILDS_H
#define KREPLAY_COMPARE_BUILDS_BUILDS_H

#include "compare/builds/pairing.h"
#include "compare/code/resource_rules.h"
#include "finding/outcome.h"

struct build_settings {
	const struct strings *ignore; /* patterns of names */
	const struct resource_rules *resource_rules;
	bool html_details;
	bool sharded; /* `merge` will count the kernels again */
};

/* Either side may be NULL. Adds findings, notes and totals. */
void builds_compare(const struct device_code *const sides[SIDES],
		    const struct build_settings *settings, struct outcome *outcome);

#endif
