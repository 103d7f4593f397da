/* toolkit.h - finding NVRTC and CUDA's headers, in a toolkit, a conda prefix or NVIDIA's wheels. */
#ifndef KREPLAY_COMPILE_TOOLKIT_H
#define KREPLAY_COMPILE_TOOLKIT_H

#include "base/alloc.h"
#include "base/arena.h"

/* All zeros: nothing found. */
struct toolkit {
	struct arena arena;
	const char *nvrtc;              /* absolute paths, as all here are */
	const char *builtins, *jitlink; /* NULL if absent */
	struct strings include_folders; /* empty if no headers came with it */
};

/* `where` is a library, a folder, or NULL for $KREPLAY_NVRTC, then the action's installer, and
 * then the machine's usual places. Among those, the first with headers wins over any without. */
bool toolkit_find(struct toolkit *toolkit, const char *where, struct error *error);
void toolkit_release(struct toolkit *toolkit);

#endif
