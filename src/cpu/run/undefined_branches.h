/* undefined_branches.h - branches on undefined values that only choose how to compute.
 *
 * sinf, powf and their kin branch on their argument, though they do nothing but return a value. If
 * the arms of a branch meet again and have no effect before that, the branch is no use of its
 * condition. Instead, all that either arm may write is undefined from where they meet.
 */
#ifndef KREPLAY_CPU_RUN_UNDEFINED_BRANCHES_H
#define KREPLAY_CPU_RUN_UNDEFINED_BRANCHES_H

#include "cpu/run/shadow.h"

/* The lanes' condition is undefined. Returns false if the branch has effects, and so is a use. */
bool undefined_branch_enter(struct warp *warp, const struct segment *branch, uint32_t lanes,
			    uint8_t origin);
/* Before the active lanes run a segment, while some lanes are in such arms. */
void undefined_branch_rejoin(struct warp *warp, const struct segment *segment);

#endif
