/* ptx_places.h - the source lines of the PTX that a cubin holds, as Triton's and cuTile's do. */
#ifndef KREPLAY_BINARY_PTX_PLACES_H
#define KREPLAY_BINARY_PTX_PLACES_H

#include "ptx/line_table.h"

/* That PTX lacks .loc, so only an instruction that gave machine code has a place. The rows live in
 * `arena`; there are none if the cubin is damaged or holds no PTX. */
struct ptx_rows ptx_places_of_cubin(struct span cubin, struct arena *arena);

#endif
