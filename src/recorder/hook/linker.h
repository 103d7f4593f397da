/* linker.h - a cubin that nvJitLink or cuLink made from one piece of PTX is recorded as that PTX,
 * which can be read, traced to its NVRTC source, and run without a GPU. */
#ifndef KREPLAY_RECORDER_HOOK_LINKER_H
#define KREPLAY_RECORDER_HOOK_LINKER_H

#include "base/span.h"

struct link {
	struct span ptx; /* the journal's copy */
	size_t inputs;
	bool by_versioned_name; /* as callers in C and C++ reach nvJitLink */
	char options[256];
};

/* NULL unless this process made the image so. Needs the journal's lock. */
const struct link *linker_origin_of(struct span image);

/* Appends those of the driver's JIT options that change machine code, as ptxas spells them. */
void linker_describe_options(char *text, size_t room, unsigned count, const int *keys,
			     void **values);

#endif
