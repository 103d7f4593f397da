/* disassembler.h - a cubin's machine code as text, by NVIDIA's nvdisasm where it is installed. */
#ifndef KREPLAY_BINARY_DISASSEMBLER_H
#define KREPLAY_BINARY_DISASSEMBLER_H

#include "base/arena.h"
#include "base/strbuf.h"

/* Looks in $PATH, $CUDA_HOME/bin, $CUDA_PATH/bin and /usr/local/cuda/bin. NULL if it is nowhere. */
const char *disassembler_find(struct arena *arena);
/* The same, but asks the action's installer for one if there is none. */
const char *disassembler_provide(struct arena *arena);

/* Adds the labels and instructions of one function, or of all if `symbol` is NULL. Addresses are
 * left out, since they would make every line after a change differ. */
bool disassembler_run(const char *program, struct span cubin, const char *symbol,
		      struct strbuf *out, struct error *error);

#endif
