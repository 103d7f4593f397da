/* scan.h - a module's target, entries and parameters, found without parsing it.
 *
 * The hook uses these, so they allocate nothing. They stay inside the text, whatever it holds.
 */
#ifndef KREPLAY_PTX_SCAN_H
#define KREPLAY_PTX_SCAN_H

#include "base/span.h"

struct image_param {
	uint32_t offset, size;
};

/* The first word after .target; empty if there is none. */
struct span ptx_target(struct span ptx);
/* Moves *rest to the name of its next entry, and returns that name; empty if there is none. */
struct span ptx_next_entry(struct span *rest);
/* The text from the name in an entry's definition on; absent if there is none. */
struct span ptx_find_entry(struct span ptx, const char *name);
/* Reads what ptx_find_entry() gave. Returns the count, or -1 if it is unknown or above `room`. */
int ptx_scan_params(struct span entry, struct image_param *params, int room);

/* Starts the text of an entry's .pragma that holds, in hexadecimal, the host code which makes its
 * hidden parameters. kreplay adds it to the PTX of a cuTile cubin; see cpu/host_code.h. */
#define PTX_HOST_CODE "kreplay_host_code "

#endif
