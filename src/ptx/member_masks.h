/* member_masks.h - the constant masks of a kernel's shuffles, votes and their like.
 *
 * The assembler drops such a mask where it knows that the whole warp is together, so equal machine
 * code does not show that the masks are still right.
 */
#ifndef KREPLAY_PTX_MEMBER_MASKS_H
#define KREPLAY_PTX_MEMBER_MASKS_H

#include "base/span.h"

/* A hash of them in the order of the entry's text; 0 if it has no such instruction. */
uint64_t ptx_member_masks(struct span ptx, const char *entry);

#endif
