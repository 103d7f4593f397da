/* link.h - joins the PTX of separately compiled units into one module.
 *
 * The hook uses it, so it needs only the C library and never aborts.
 */
#ifndef KREPLAY_PTX_LINK_H
#define KREPLAY_PTX_LINK_H

#include "base/span.h"

/* Returns text for the caller to free, or NULL if memory ran out. A name that no unit defines stays
 * .extern. Of several weak definitions the first is kept. NVIDIA's linker drops the entries that no
 * host code uses, so only those of `entries` are kept, or all if it is NULL. */
char *ptx_link(const struct span *units, size_t count, const struct span *entries,
	       size_t entry_count);

#endif
