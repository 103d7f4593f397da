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

INLINE void run_steps(struct warp *warp, struct block *block, const struct segment *segment,
		      bool diverged)
{
	block->steps += segment->weight;
	if (UNLIKELY(block->steps > block->step_budget))
		fault_out_of_steps(warp, segment);
	const struct instruction *ins = segment->first;
	warp->stop = warp->has_undefined ? ins : segment->last;
	for (; (uintptr_t)ins < (uintptr_t)warp->stop; ins++)
		ins->step[diverged](warp, ins);
	if (UNLIKELY(warp->has_undefined))
		undefined_run(warp, segment, ins);
}

INLINE void run_segment(struct warp *warp, struct block *block, const struct segment *segment,
			uint32_t at, bool diverged)
{
	block->tallies[at].runs++;
	if (UNLIKELY(warp->active != ALL_LANES))
		block->tallies[at].idle_lanes += lane_count(~warp->active);
	run_steps(warp, block, segment, diverged);
	if (segment->leaves_mark)
		EVERY_VECTOR (i)
			vec_store(warp->mark + i,
				  vec_select(vec_from_bits(warp->active, i), vec_all(at + 1),
					     vec_load(warp->mark + i)));
}

/* Ends a segment after which the lanes do not simply go on together. */
INLINE void end_strand(struct warp *warp, const struct segment *segment, uint32_t at)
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

/* Returns true if that has ended the warp's turn, and false if its lanes have all met again. */
OUT_OF_LINE bool run_strands(struct warp *warp)
{
	for (;;) {
		uint32_t index = 0, at = lowest_ready(warp, &index);
		if (at != UINT32_MAX) {
			if (warp->strands[index].lanes == ALL_LANES)
				return false;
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
			return true;
		}
	}
	warp_stall(warp);
	return true;
}

OUT_OF_LINE void split_whole(struct warp *warp, const struct segment *segment)
{
	uint32_t taken = *slot_at(warp, segment->condition);
	bool yields = segment->polls && ++warp->polls % POLLS_PER_TURN == 0;
	warp->block->counts[CPU_COUNT_DIVERGENT_BRANCHES]++;
	strand_add(warp, segment->taken, taken, STRAND_READY);
	strand_add(warp, segment->next, ~taken, yields ? STRAND_YIELDED : STRAND_READY);
}

/* Arrives at the barrier of __syncthreads(), unless that needs a closer look. */
INLINE bool arrive_plainly(struct warp *warp, struct block *block, const struct segment *segment)
{
	const struct instruction *ins = segment->control;
	struct barrier *barrier = &block->barriers[0];
	uint32_t own = 1u << warp->index;
	if (ins->run || ins->form.modifiers & (MOD(red) | MOD(arrive)) ||
	    *OPERAND(0) | *OPERAND(1) || barrier->warps & own)
		return false;
	barrier->warps |= own;
	barrier->expected = 0;
	block->counts[CPU_COUNT_BARRIERS]++;
	block->ready_warps &= ~own;
	warp->barrier = 0;
	if (!(block->live_warps & ~barrier->warps))
		barrier_complete_if_full(block, 0);
	return true;
}

/* As run_strand for all 32 lanes, which is the usual case. Returns true if that has also ended the
 * warp's turn. */
INLINE bool run_whole(struct warp *warp, struct block *block)
{
	const struct segment *segment = segment_of(warp, warp->strands);
	warp->active = ALL_LANES;
	warp->strand_count = 0;
	for (const struct segment *next;; segment = next) {
		block->tallies[segment->number].runs++;
		run_steps(warp, block, segment, false);
		if (segment->leaves_mark) {
			vec mark = vec_all(segment->number + 1);
			EVERY_VECTOR (i)
				vec_store(warp->mark + i, mark);
		}
		next = segment->successors[0];
		if (segment->end == END_BRANCH) {
			uint32_t taken = *slot_at(warp, segment->condition);
			if (taken == ALL_LANES)
				next = segment->successors[1];
			else if (taken)
				break;
		} else if (segment->end == END_MEET) {
			undefined_meet(warp, segment->control, false);
		} else if (segment->end != END_JUMP) {
			break;
		}
		if (UNLIKELY(segment->polls) && ++warp->polls % POLLS_PER_TURN == 0) {
			strand_add(warp, next->number, ALL_LANES, STRAND_YIELDED);
			return false;
		}
	}
	if (segment->end == END_BARRIER) {
		warp->strands[0].segment = segment->number;
		warp->strands[0].state = STRAND_WAITING;
		warp->strand_count = 1;
		return arrive_plainly(warp, block, segment);
	}
	if (segment->end == END_BRANCH) {
		split_whole(warp, segment);
		return false;
	}
	if (segment->end != END_EXIT) {
		end_strand(warp, segment, segment->number);
		return false;
	}
	warp->live = 0;
	block->has_exits = true;
	if (block->live_warps != block->ready_warps)
		return false;
	block->live_warps = block->ready_warps &= ~(1u << warp->index);
	return true;
}

static void run_ready_warps(struct block *block)
{
	EACH_LANE (index, block->ready_warps) {
		struct warp *warp = block->warps[index];
		while (!(warp->strands[0].lanes == ALL_LANES && run_whole(warp, block)) &&
		       !run_strands(warp))
			;
	}
}

static void fill(struct block *block, uint32_t slot, uint32_t value)
{
	for (uint32_t index = 0, count = block->warp_count; index < count; index++) {
		uint32_t *words = slot_at(block->warps[index], slot);
		EVERY_VECTOR (i)
			vec_store(words + i, vec_all(value));
	}
}

extern const struct vector_unit FOR_THIS_ISA(unit);
const struct vector_unit FOR_THIS_ISA(unit) = { THIS_NAME, run_guarded, run_masked, fill,
						run_ready_warps };
