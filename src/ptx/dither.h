/* dither.h - rewrites PTX so that its float arithmetic rounds up or down at random.
 *
 * The nearer neighbour is the likelier, so errors cancel on average, even in a long sum that
 * rounding to nearest drags one way. How far results then move shows how much of them is rounding.
 */
#ifndef KREPLAY_PTX_DITHER_H
#define KREPLAY_PTX_DITHER_H

#include <stdint.h>

#include "base/strbuf.h"

/* The choice depends on the seed and the exact result alone, so a value that is computed twice
 * stays equal to itself. Instructions that ask for a direction are kept, and so are exact results,
 * but for those of approximations and tensor cores. */
void ptx_dither(struct span ptx, uint64_t seed, struct strbuf *out);

#endif
