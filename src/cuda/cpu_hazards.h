/* cpu_hazards.h - faults after which a kernel can run on, and the call that lists them.
 *
 * A hazard makes a GPU's result depend on timing, or on what some memory happened to hold. It
 * involves up to two instructions.
 */
#ifndef KREPLAY_CUDA_CPU_HAZARDS_H
#define KREPLAY_CUDA_CPU_HAZARDS_H

#include <stdint.h>

enum cpu_hazard_kind {
	HAZARD_SHARED_RACE,
	HAZARD_GLOBAL_RACE,
	HAZARD_IN_FLIGHT, /* memory is touched before an asynchronous operation on it is waited for
			   */
	HAZARD_MASK,      /* of a shuffle, a vote or the like */
	HAZARD_ABSENT_LANE,
	HAZARD_UNWRITTEN_SHARED,
	HAZARD_UNWRITTEN_PRIVATE, /* a register or local memory */
	HAZARD_KINDS
};

struct cpu_hazard {
	uint32_t kind;
	/* Of the instruction at fault and of the other one; 0 if unknown, or if there is none. */
	uint32_t source_lines[2], ptx_lines[2];
	uint64_t block;    /* the lowest in which it was seen */
	uint64_t object;   /* a buffer's address, or a shared variable's number; else 0 */
	char other[32];    /* what to call the other instruction: "the write" */
	char message[768]; /* one line, like that of a cpu_report */
};

enum { MOST_HAZARDS = 32 };

/* One for each kind and pair of source lines, or of PTX lines if those are unknown. */
struct cpu_hazards {
	uint32_t count;
	uint32_t is_cut; /* there were more than fit, or memory ran out for checking */
	struct cpu_hazard items[MOST_HAZARDS];
};

/* Fills *out with the hazards of the last launch, and forgets them. Until it is first called, a
 * hazard ends its launch like any other fault; from then on the launch goes on. */
#define CPU_HAZARDS_SYMBOL "kreplayCpuHazards"
typedef int cpu_hazards_fn(struct cpu_hazards *out);

#endif
