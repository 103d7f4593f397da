/* variables.h - a module's __device__ and __constant__ variables, which the host finds by name.
 *
 * Each function returns one variable that differs in its way, or NULL.
 */
#ifndef KREPLAY_BINARY_VARIABLES_H
#define KREPLAY_BINARY_VARIABLES_H

#include "binary/summary.h"

/* Head's code uses it where base's used another, and it was not merely renamed. */
const struct cubin_variable *variables_find_exchanged(const struct code_summary *base,
						      const struct code_summary *head);
/* The code uses it, and its value differs. */
const struct cubin_variable *variables_find_edited(const struct code_summary *base,
						   const struct code_summary *head);
/* Both sides have it in their window, and a computed address would read other bytes from it. */
const struct cubin_variable *variables_find_in_window(const struct code_summary *base,
						      const struct code_summary *head);

/* The name of one whose value differs although no kernel names it, so that none answers for it.
 * The host may still hand its address to one. Either module may be NULL. */
const char *variables_find_changed(const struct cubin_variables *base,
				   const struct cubin_variables *head);

#endif
