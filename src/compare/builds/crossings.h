/* crossings.h - the lines that a built kernel's resources crossed, over all its architectures. */
#ifndef KREPLAY_COMPARE_BUILDS_CROSSINGS_H
#define KREPLAY_COMPARE_BUILDS_CROSSINGS_H

#include "compare/builds/pairing.h"
#include "compare/code/resource_check.h"

/* `changed` are the kernel's instances on head that differ or have no partner, in the order of
 * architectures. Returns the one finding, which the caller names, or NULL. */
struct finding *crossings_report(const struct resource_rules *rules,
				 const struct instances *changed, struct outcome *outcome);

#endif
