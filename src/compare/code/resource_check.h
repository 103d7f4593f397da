/* resource_check.h - whether a kernel's resources crossed a line, in any sort of capture. */
#ifndef KREPLAY_COMPARE_CODE_RESOURCE_CHECK_H
#define KREPLAY_COMPARE_CODE_RESOURCE_CHECK_H

#include "compare/code/resource_rules.h"
#include "cuda/entry.h"
#include "finding/outcome.h"

/* A kernel that changed, or that is new. */
struct resource_case {
	const char *label;                /* its name in the capture, or its file's; or NULL */
	const struct entry *sides[SIDES]; /* base's is NULL if it is new */
	const struct op *launches[SIDES]; /* both NULL if nothing launches it */
};

/* All zeros says that no line was crossed. */
struct resource_verdict {
	enum reason reason;  /* the first of those that apply */
	const char *message; /* all of those; with no reason, what could not be known */
	const struct resources *resources[SIDES];
	double occupancy[SIDES]; /* negative if it is not known */
};

/* Head's entry is NULL, or lacks code, for a new kernel that has no machine code. The verdict's
 * pointers lead into `arena`. */
struct resource_verdict resources_judge(const struct resource_rules *rules,
					const struct resource_case *kernel, struct arena *arena);

/* Adds `resources`, or `unclear`, for a verdict that has a message and lives in the outcome's
 * arena. `where` starts the message. */
struct finding *resources_add_finding(struct outcome *outcome, const char *name, const char *where,
				      const struct resource_verdict *verdict);

/* Why no GPU has the registers for a block of this launch, or NULL. Accepts NULL for the entry. */
const char *launch_lacks_registers(const struct entry *entry, const struct op *launch,
				   struct arena *arena);

static inline uint64_t launch_threads(const struct op *launch)
{
	return (uint64_t)launch->block[0] * launch->block[1] * launch->block[2];
}

#endif
