/* machine_code.h - what became of a kernel whose inputs changed, once both sides are built. */
#ifndef KREPLAY_COMPARE_CODE_MACHINE_CODE_H
#define KREPLAY_COMPARE_CODE_MACHINE_CODE_H

#include "capture/capture.h"
#include "finding/changed_entry.h"
#include "finding/names.h"

struct build;
struct builder;
struct outcome;

/* A kernel in several pairs counts as the last of these that applies. */
enum kernel_change {
	KERNEL_REMOVED,
	KERNEL_ADDED,
	KERNEL_IDENTICAL,
	KERNEL_UNJUDGED, /* a generator did not remake it, or the time budget ran out */
	KERNEL_SOURCE,
	KERNEL_CODE,
	KERNEL_BROKEN
};

/* The outcome's count of such kernels. */
size_t *kernel_total(struct outcome *outcome, enum kernel_change change);

/* Pointers are NULL where they do not apply. */
struct kernel_verdict {
	enum kernel_change change;
	const char *message;  /* for `code`, `broken`, and what the time budget left */
	enum reason reason;   /* for `broken` */
	bool uncompared;      /* for `code` */
	bool has_other_masks; /* for `source`; see ptx/member_masks.h */
	const char *log;      /* the compiler's words, if it refused */
	const struct resources *resources[SIDES];
	const struct changed_entry *entries; /* of a loose file */
	size_t entry_count;
	const struct build *builds[SIDES]; /* whose cubins were compared */
};

/* The verdict's strings and resources live in `arena`. Code that cannot be compared is `code`. */
struct kernel_verdict machine_code_compare(const struct builder *builder,
					   const struct kernel *const sides[SIDES],
					   struct arena *arena);

/* Once both sides are built: asks for the further builds that machine_code_compare() needs of a
 * loose file that looks the same so far. `arena` must outlive the builder. */
void machine_code_want_variants(struct builder *builder, const struct kernel *const sides[SIDES],
				struct arena *arena);

/* For a kernel that base lacks: added, or broken. */
struct kernel_verdict machine_code_judge_new(const struct builder *builder,
					     const struct kernel *head, bool launched,
					     struct arena *arena);

/* Why a built kernel has no entry to compare or launch, in words to follow "it"; else NULL. */
const char *machine_code_trouble(const struct builder *builder, const struct kernel *kernel,
				 struct arena *arena);

#endif
