/* truncate.h - rewrites PTX so that its conversions to 16-bit floats cut bits off.
 *
 * A head that gives the results of base so rewritten has stopped rounding them.
 */
#ifndef KREPLAY_PTX_TRUNCATE_H
#define KREPLAY_PTX_TRUNCATE_H

#include "base/strbuf.h"

void ptx_truncate(struct span ptx, struct strbuf *out);
/* How many conversions that would change. */
size_t ptx_count_roundings(struct span ptx);

#endif
