/* shuffle.c - shfl: each lane reads another's register. */
#include "cpu/ops/vector/watch.h"

#include "cpu/run/hazards.h"
#include "cpu/run/members.h"

/* What reductions use: all lanes exchange with those at one distance, over the whole warp. */
static void exchange(struct warp *warp, const struct instruction *ins)
{
	if (UNLIKELY((warp->active & *OPERAND(5)) != ALL_LANES || !ins->operands[5].is_uniform ||
		     (*OPERAND(4) & 0x1f1f) != 31)) {
		ins->form.row->run(warp, ins);
		return;
	}
	uint32_t *d = OPERAND(0), distance = *OPERAND(3) % LANES;
	const uint32_t *a = OPERAND(2);
	vec from = vec_counting(0) ^ distance, results[LANES / WIDTH];
	EVERY_VECTOR (i)
		results[i / WIDTH] = vec_pick(a + ((i ^ distance) & -WIDTH), from);
	EVERY_VECTOR (i)
		vec_store(d + i, results[i / WIDTH]);
	*OPERAND(1) = ALL_LANES;
	sync_lanes(warp);
}

static const char *choose_shuffle(struct instruction *ins)
{
	const struct operand *operands = ins->operands;
	if (HAS(ins, bfly) && operands[3].is_uniform && operands[4].is_uniform &&
	    operands[5].is_uniform)
		ins->run = exchange;
	return NULL;
}

/* c holds a clamp in its low byte, and above it the lane bits that a shuffle must not change.
 * Reading an inactive lane is undefined; here it gives zero. */
WARPWIDE(shfl, OTHER, "shfl sync up|down|bfly|idx b32", "d0 qp s0 sw sw sw", .ends = END_MEET,
	 .prepare = choose_shuffle)
{
	uint32_t a[LANES], sources[LANES], results[LANES], in_range = 0;
	vec unnamed = { 0 };
	EVERY_VECTOR (i)
		vec_store(a + i, vec_load(OPERAND(2) + i) & vec_from_bits(warp->active, i));
	for (unsigned i = 0; i < LANES; i += WIDTH) {
		vec lane = vec_counting(i), step = vec_load(OPERAND(3) + i) & 31,
		    c = vec_load(OPERAND(4) + i);
		vec fixed = c >> 8 & 31, bound = (lane & fixed) | (c & 31 & ~fixed), result = { 0 };
		vec from = HAS(ins, up)     ? lane - step
			   : HAS(ins, down) ? lane + step
			   : HAS(ins, bfly) ? lane ^ step
					    : (lane & fixed) | (step & ~fixed);
		signed_vec valid = HAS(ins, up) ? (signed_vec)from >= (signed_vec)bound
						: (signed_vec)from <= (signed_vec)bound;
		from = vec_select((vec)valid, from, lane);
		EVERY_VECTOR (part)
			result |= vec_pick(a + part, from) & (vec)((from & -WIDTH) == part);
		vec_store(results + i, result);
		vec_store(sources + i, from);
		unnamed |= ~vec_load(OPERAND(5) + i);
		in_range |= vec_to_bits(valid, i);
	}
	if (UNLIKELY(warp->active != ALL_LANES || !vec_is_zero(unnamed)))
		members_check_shuffle(warp, ins, sources);
	EVERY_VECTOR (i)
		vec_store(OPERAND(0) + i, vec_load(results + i));
	*OPERAND(1) = in_range;
	hazards_sync_warp(warp);
}
