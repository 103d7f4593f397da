/* atomic.h - the arithmetic of atomics, for instructions that reduce whole ranges. */
#ifndef KREPLAY_CPU_OPS_ATOMIC_H
#define KREPLAY_CPU_OPS_ATOMIC_H

#include "cpu/run/program.h"

/* What the instruction's operation makes of two values, each extended as the type says. */
uint64_t atomic_combine(const struct instruction *ins, enum type type, bool flush, uint64_t old,
			uint64_t b);

#endif
