/* reverse.h - rewrites PTX so that blocks, and the warps of each, take their work in reverse order.
 *
 * The CPU device runs them in order. Results that change under this rewriting are therefore ones
 * that change from run to run on a GPU, such as a list that threads append to.
 */
#ifndef KREPLAY_PTX_REVERSE_H
#define KREPLAY_PTX_REVERSE_H

#include "base/strbuf.h"

/* Copies the text as it is if the hardware's own numbering may matter to it, as in a cluster. */
void ptx_reverse(struct span ptx, struct strbuf *out);

#endif
