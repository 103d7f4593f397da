/* warp.c - the interpreter's inner loop: running one warp until it has to wait.
 *
 * The lanes that are furthest behind always run first, and join any others that they catch up
 * with. A strand that keeps polling memory steps aside now and then, so that threads which wait
 * for each other make progress.
 */
#include "cpu/ops/vector/simd.h"

#include "cpu/run/strands.h"
#include "cpu/run/undefined.h"

enum { MOST_DESTINATIONS = 8, POLLS_PER_TURN = 16 };

INLINE void restore_inactive(uint32_t *words, const uint32_t *before, uint32_t active)
{
	EVERY_VECTOR (i)
		vec_store(words + i, vec_select(vec_from_bits(active, i), vec_load(words + i),
						vec_load(before + i)));
}

INLINE void copy_plane(uint32_t *to, const uint32_t *from)
{
	EVERY_VECTOR (i)
		vec_store(to + i, vec_load(from + i));
}

static void run_masked(struct warp *warp, const struct instruction *ins)
{
	_Alignas(64) uint32_t before[MOST_DESTINATIONS][2][LANES];
	unsigned count = 0;
	for (; count < ins->operand_count && ins->operands[count].role == ROLE_WRITE; count++) {
		const uint32_t *words = slot_at(warp, ins->operands[count].slot);
		before[count][0][0] = *words;
		for (unsigned plane = 0; plane < type_planes(ins->operands[count].type); plane++)
			copy_plane(before[count][plane], words + plane * LANES);
	}
	ins->run(warp, ins);
	while (count--) {
		uint32_t *words = slot_at(warp, ins->operands[count].slot);
		if (ins->operands[count].type == TYPE_PRED)
			*words = (*words & warp->active) | (before[count][0][0] & ~warp->active);
		for (unsigned plane = 0; plane < type_planes(ins->operands[count].type); plane++)
			restore_inactive(words + plane * LANES, before[count][plane], warp->active);
	}
}

OUT_OF_LINE void run_partly(struct warp *warp, const struct instruction *ins, uint32_t lanes)
{
	uint32_t outer = warp->active;
	for (const struct operand *d = ins->operands; ins->fills && d->role == ROLE_WRITE; d++)
		restore_inactive(slot_at(warp, d->slot), slot_at(warp, d->otherwise), ~outer);
	if (!lanes)
		return;
	warp->active = lanes;
	run_masked(warp, ins);
	warp->active = outer;
}

static void run_guarded(struct warp *warp, const struct instruction *ins)
{
	uint32_t lanes =
		warp->active & (*slot_at(warp, ins->guard) ^ -(uint32_t)ins->guard_negated);
	if (lanes == warp->live)
		ins->run(warp, ins);
	else if (lanes || ins->fills)
		run_partly(warp, ins, lanes);
}

/* The lowest segment that another strand is ready to run. */
INLINE uint32_t lowest_ready(const struct warp *warp, uint32_t *index)
{
	uint32_t lowest = UINT32_MAX;
	for (uint32_t i = 0; i < warp->strand_count; i++) {
		if (warp->strands[i].state == STRAND_READY && warp->strands[i].segment < lowest) {
			lowest = warp->strands[i].segment;
			*index = i;
		}
	}
	return lowest;
}

INLINE void run_segment(struct warp *warp, struct block *block, const struct segment *segment,
			uint32_t at, bool diverged)
{
	block->tallies[at].runs++;
	if (UNLIKELY(warp->active != ALL_LANES))
		block->tallies[at].idle_lanes += lane_count(~warp->active);
	block->steps += segment->weight;
	if (UNLIKELY(block->steps > block->step_budget))
		fault_out_of_steps(warp, segment);
	const struct instruction *ins = segment->first;
	warp->stop = warp->has_doubts ? ins : segment->last;
	/* Unrolled, so that the processor has several calls to tell apart when it predicts them. */
	_Pragma("GCC unroll 4") for (; (uintptr_t)ins < (uintptr_t)warp->stop; ins++)
		ins->step[diverged](warp, ins);
	if (UNLIKELY(warp->has_doubts))
		undefined_run(warp, segment, ins);
	if (segment->leaves_mark)
		EVERY_VECTOR (i)
			vec_store(warp->mark + i,
				  vec_select(vec_from_bits(warp->active, i), vec_all(at + 1),
					     vec_load(warp->mark + i)));
}

/* Ends a segment after which the lanes do not simply go on together. */
static void end_strand(struct warp *warp, const struct segment *segment, uint32_t at)
{
	switch (segment->end) {
	case END_EXIT:
		warp->live &= ~warp->active;
		warp->block->has_exits = true;
		break;
	case END_RETURN:
		strand_return(warp);
		break;
	case END_CALL:
		strand_call(warp, segment);
		break;
	case END_SWITCH:
		strand_switch(warp, segment);
		break;
	default:
		strand_add(warp, at, warp->active, STRAND_WAITING);
	}
}

/* Runs the active lanes from segment `at` until they wait, exit, or are no longer the last. */
INLINE void run_strand(struct warp *warp, uint32_t at)
{
	struct block *block = warp->block;
	const struct segment *segments = block->program->segments.items;
	uint32_t unused, others = lowest_ready(warp, &unused);
	for (;;) {
		const struct segment *segment = &segments[at];
		bool diverged = warp->active != warp->live;
		uint32_t next = segment->next;
		run_segment(warp, block, segment, at, diverged);
		if (segment->end == END_BRANCH) {
			uint32_t taken = *slot_at(warp, segment->condition) & warp->active;
			if (taken == warp->active) {
				next = segment->taken;
			} else if (taken) {
				block->counts[CPU_COUNT_DIVERGENT_BRANCHES]++;
				strand_add(warp, segment->taken, taken, STRAND_READY);
				others = segment->taken < others ? segment->taken : others;
				warp->active &= ~taken;
			}
		} else if (segment->end == END_MEET &&
			   (!diverged || !(meeting_members(warp, segment->control, warp->active) &
					   ~warp->active))) {
			undefined_meet(warp, segment->control, diverged);
		} else if (segment->end != END_JUMP) {
			end_strand(warp, segment, at);
			return;
		}
		bool yields = UNLIKELY(segment->polls) && ++warp->polls % POLLS_PER_TURN == 0;
		if (yields || next >= others) {
			strand_add(warp, next, warp->active,
				   yields ? STRAND_YIELDED : STRAND_READY);
			return;
		}
		at = next;
	}
}

/* Makes the strands that stepped aside ready for the warp's next turn. */
static bool wake_yielded(struct warp *warp)
{
	bool any = false;
	for (uint32_t i = 0; i < warp->strand_count; i++) {
		if (warp->strands[i].state == STRAND_YIELDED) {
			warp->strands[i].state = STRAND_READY;
			any = true;
		}
	}
	return any;
}

static void run_warp(struct warp *warp)
{
	for (;;) {
		uint32_t index = 0, at = lowest_ready(warp, &index);
		if (at != UINT32_MAX) {
			warp->active = warp->strands[index].lanes;
			warp->strands[index] = warp->strands[--warp->strand_count];
			run_strand(warp, at);
		} else if (warp->strand_count < 2 &&
			   (!warp->strand_count ||
			    (warp->strands[0].state == STRAND_WAITING &&
			     segment_of(warp, warp->strands)->end == END_BARRIER))) {
			break;
		} else if (!meetings_resolve(warp)) {
			if (!wake_yielded(warp))
				break;
			warp->block->has_yielded = true;
			return;
		}
	}
	warp_stall(warp);
}

extern const struct vector_unit FOR_THIS_ISA(unit);
const struct vector_unit FOR_THIS_ISA(unit) = { THIS_NAME, run_guarded, run_masked, run_warp };
