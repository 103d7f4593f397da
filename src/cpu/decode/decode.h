/* decode.h - from a kernel's syntax to a program that can run. */
#ifndef KREPLAY_CPU_DECODE_DECODE_H
#define KREPLAY_CPU_DECODE_DECODE_H

#include "cpu/ops/row.h"

/* Decodes the kernel and all that it can call. The module's globals and functions must have their
 * addresses. The program is allocated from `arena` and borrows from the module. Returns NULL and
 * fills *problem if anything in them is unknown or malformed. */
const struct program *decode_kernel(struct arena *arena, const struct ptx_module *module,
				    const struct ptx_function *kernel, enum isa isa,
				    struct problem *problem);

#endif
