/* plain.h - kernels in which the assembler can find no fault that the compiler's front end missed.
 */
#ifndef KREPLAY_SHORTCUT_PLAIN_H
#define KREPLAY_SHORTCUT_PLAIN_H

#include "cuda/entry.h"
#include "shortcut/wrappers.h"

/* A plain kernel has no assembly but in *wrappers, calls nothing that may be undefined or that only
 * some GPUs have, and fits into shared memory. Its parameters are put in *signature. */
bool plain_kernel(const struct kernel *kernel, const struct outline *outline, struct arena *arena,
		  struct wrappers *wrappers, struct entry *signature);

#endif
