/* runnable.h - the CPU device runs no machine code, so the hook finds it PTX instead. */
#ifndef KREPLAY_RECORDER_HOOK_RUNNABLE_H
#define KREPLAY_RECORDER_HOOK_RUNNABLE_H

#include "base/span.h"

/* For a cubin or fat binary: the PTX that NVRTC made it from or that it carries, or, if nothing is
 * to be executed, its entries without bodies. Else NULL. The caller frees it. Needs the lock. */
char *runnable_ptx(struct span image);

#endif
