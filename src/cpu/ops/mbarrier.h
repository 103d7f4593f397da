/* mbarrier.h - what copies need from the barriers in shared memory. */
#ifndef KREPLAY_CPU_OPS_MBARRIER_H
#define KREPLAY_CPU_OPS_MBARRIER_H

#include "cpu/run/access.h"

/* Faults unless the address is that of eight aligned bytes of shared memory. */
struct target mbarrier_locate(struct warp *warp, const struct instruction *ins, unsigned lane,
			      uint64_t address, enum space space);
/* One arrival at the barrier in the instruction's first operand. */
void mbarrier_arrive_once(struct warp *warp, const struct instruction *ins, unsigned lane);

#endif
