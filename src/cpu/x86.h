/* x86.h - an interpreter for the integer x86-64 instructions of a function that calls no other. */
#ifndef KREPLAY_CPU_X86_H
#define KREPLAY_CPU_X86_H

#include "base/span.h"

#include <stdint.h>

/* Calls the function with the address of `memory` as its fourth argument, and zeros as the others.
 * With `has_state`, the second is instead the address of some zeroed bytes.
 * Returns whether it returned 0. If not, *stopped is the offset of its last instruction, which may
 * be unknown, reach outside `memory` and a stack, or be one too many. */
bool x86_call(struct span code, uint8_t *memory, size_t size, bool has_state, size_t *stopped);

#endif
