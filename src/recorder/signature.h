/* signature.h - what a kernel's CUDA source adds to what its PTX tells of its parameters. */
#ifndef KREPLAY_RECORDER_SIGNATURE_H
#define KREPLAY_RECORDER_SIGNATURE_H

#include "ptx/effects.h"

/* After effects_read(): adds what the CUDA declaration of the entry `symbol` says in plain types.
 */
void signature_read_source(struct signature *signature, struct span source, const char *symbol);

#endif
