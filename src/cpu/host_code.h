/* host_code.h - the function by which a cuTile kernel makes its hidden parameters.
 *
 * cuTile passes no tensor maps. Its cubin holds a function in the host's machine code, which the
 * driver calls at each launch to make them from the other parameters. A capture may come from
 * anyone, so that code is interpreted here, and can reach only the parameters and its own stack.
 */
#ifndef KREPLAY_CPU_HOST_CODE_H
#define KREPLAY_CPU_HOST_CODE_H

#include "ptx/syntax.h"

/* `params` holds the kernel's parameters, of which the hidden ones are filled in. Returns 0, or
 * fills *problem if there is no such code or it goes beyond integer x86-64 instructions. */
CUresult host_code_run(const struct ptx_module *module, const struct ptx_function *kernel,
		       uint8_t *params, struct problem *problem);

#endif
