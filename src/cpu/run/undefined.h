/* undefined.h - values that a GPU leaves to chance, and whether the kernel uses them.
 *
 * Correct kernels often read a register, a byte or a lane that holds nothing, and then drop it. So
 * such a value gets a second one, which it might have had just as well. Whatever is computed from
 * it is computed twice. Only if the two differ in an address, a branch with effects, or what goes
 * to global memory is that a hazard. A warp that holds no such value pays nothing.
 *
 * What is kept is the XOR of the two values, called their shadow, and the origin that it came from.
 */
#ifndef KREPLAY_CPU_RUN_UNDEFINED_H
#define KREPLAY_CPU_RUN_UNDEFINED_H

#include "cpu/run/hazard_list.h"

/* Gives warp->shadow, which stays NULL when hazards are not checked. False if there is no memory.
 */
bool undefined_prepare(struct warp *warp);
void undefined_release(struct warp *warp);
/* These three need warp->shadow. */
void undefined_start_warp(struct warp *warp);
void undefined_enter(struct warp *warp, unsigned lane, const struct function *callee);
void undefined_access_local(struct warp *warp, const struct instruction *ins, unsigned lane,
			    const uint8_t *host, uint32_t size, bool writes);

/* While warp->has_undefined, these run its instructions: the rest of a segment from `ins`, with a
 * look at how it ends, and the instruction at which lanes meet. */
void undefined_run(struct warp *warp, const struct segment *segment, const struct instruction *ins);
void undefined_step(struct warp *warp, const struct instruction *ins);

static inline void undefined_meet(struct warp *warp, const struct instruction *ins, bool diverged)
{
	if (UNLIKELY(warp->has_undefined))
		undefined_step(warp, ins);
	else
		ins->step[diverged](warp, ins);
}

/* Follows a lane's value from one operand to another. */
void undefined_copy(struct warp *warp, const struct operand *to, const struct operand *from,
		    unsigned lane);

/* Why a value is undefined. Its hazard is reported once such a value is used. */
struct value_origin {
	struct hazard hazard;
	bool is_immediate; /* its values cannot be followed, so their read counts as their use */
	char cause[400];   /* empty until the caller has put it into words */
};

/* Fills and returns `spare` if the results of this instruction cannot be followed. */
struct value_origin *undefined_origin(struct warp *warp, const struct instruction *ins,
				      const struct hazard *hazard, struct value_origin *spare);
/* The running instruction's results are undefined for a lane: `size` bytes from `first`, counting
 * through its elements. `bytes` is what they will be, or NULL for zeros. */
void undefined_result(struct warp *warp, const struct instruction *ins, unsigned lane,
		      const struct value_origin *origin, uint32_t first, uint32_t size,
		      const uint8_t *bytes);

#endif
