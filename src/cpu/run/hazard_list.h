/* hazard_list.h - where every check reports a hazard. See "cuda/cpu_hazards.h". */
#ifndef KREPLAY_CPU_RUN_HAZARD_LIST_H
#define KREPLAY_CPU_RUN_HAZARD_LIST_H

#include "cpu/run/machine.h"
#include "cuda/cpu_hazards.h"

/* A site names an instruction in 32 bits, so that it can be kept for every word of memory. It is
 * the low half of its statement's address, whose last bits are free for these. 0 is no site. */
enum { SITE_VOLATILE = 1, SITE_ASYNC = 2, SITE_WRITE = 4, SITE_FLAGS = 7 };

static inline uint32_t site_of(const struct instruction *ins)
{
	return (uint32_t)(uintptr_t)ins->source;
}

struct hazard {
	enum cpu_hazard_kind kind;
	uint32_t site, other_site;
	const char *other; /* what to call the instruction at other_site */
	uint64_t object;
	unsigned lane;
};

/* Whether reporting it would add nothing. A kernel may repeat a hazard millions of times, so ask
 * before putting words together. */
bool hazard_is_known(const struct block *block, const struct hazard *hazard);
/* Lists it and returns, or ends the launch if nobody has asked for the list. */
void hazard_report(struct warp *warp, const struct hazard *hazard, const char *format, ...)
	PRINTF_LIKE(3);

void hazard_list_clear(void);
/* Some hazards of this launch may have gone unseen. */
void hazard_list_cut(void);
/* What kreplayCpuHazards does. */
void hazard_list_take(struct cpu_hazards *out);

#endif
