/* buffer_names.h - what a kernel's author calls a buffer that `kreplay capture` only numbered. */
#ifndef KREPLAY_COMPARE_RUN_BUFFER_NAMES_H
#define KREPLAY_COMPARE_RUN_BUFFER_NAMES_H

#include "capture/capture.h"

/* Adds the name of the parameter that takes the buffer: "x" in the launch `focus`, which may be
 * NULL, or "softmax's x" in another. Where the source does not settle it, adds the buffer's label.
 */
void buffer_name_add(const struct schedule *schedule, size_t buffer, const struct op *focus,
		     struct strbuf *out);

#endif
