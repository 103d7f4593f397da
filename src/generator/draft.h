/* draft.h - the capture that is being regenerated, and the distinct inputs that it waits for.
 *
 * It starts as a copy of base in which every kernel is marked as not regenerated, so that whatever
 * is never answered says so. It borrows from base, which must outlive it.
 */
#ifndef KREPLAY_GENERATOR_DRAFT_H
#define KREPLAY_GENERATOR_DRAFT_H

#include "capture/capture.h"

/* Launches that the generator cannot tell apart. */
struct launch_group {
	const char *json; /* as it stands in a request */
	VEC(struct op *) ops;
};

/* One input, and all that base made from it. */
struct task {
	const char *json; /* the members of its request, but for "id" and "launches" */
	VEC(struct kernel *) kernels;
	VEC(struct launch_group *) groups;
	bool changed; /* the answer differs from base */
};

struct draft {
	struct capture head;  /* owns only its arena, which holds every list here */
	struct capture *made; /* owns the kernels that the generator gave */
	VEC(struct task *) tasks;
	size_t without_input; /* kernels */
};

void draft_init(struct draft *draft, const struct capture *base);
void draft_release(struct draft *draft);

/* Marks the task's kernels, and copies the words. `log` may be NULL. */
void draft_charge(struct draft *draft, struct task *task, enum shortfall_kind kind,
		  const char *message, const char *log);

#endif
