/* barriers.c - barriers between the warps of a block.
 *
 * A barrier instruction's operands are its result, number, thread count and predicate; those
 * that were not written are a sink or zero. A warp arrives when all of its live lanes have.
 *
 * The warps of a warpgroup also wait for each other at a wgmma, which orders nothing in memory.
 */
#include "cpu/run/hazards.h"
#include "cpu/run/strands.h"

#include <string.h>

enum barrier_operand { BARRIER_NUMBER, BARRIER_THREADS };

static inline uint32_t barrier_operand(struct warp *warp, const struct strand *strand,
				       enum barrier_operand which)
{
	const struct instruction *ins = segment_of(warp, strand)->control;
	return slot_at(warp, ins->op[HAS(ins, red) + which])[first_lane(strand->lanes)];
}

static bool leads_to(struct block *block, uint32_t from, uint32_t to)
{
	const struct program *program = block->program;
	uint32_t *seen = block->visited, *pending = seen + program->segments.count, count = 0;
	memset(seen, 0, program->segments.count * sizeof(*seen));
	seen[pending[count++] = from] = true;
	while (count && !seen[to]) {
		const struct segment *segment = &program->segments.items[pending[--count]];
		for (uint32_t i = 0; i < segment->target_count; i++)
			if (!seen[segment->targets[i]])
				seen[pending[count++] = segment->targets[i]] = true;
	}
	return seen[to];
}

/* PTX lets a barrier complete without the threads that have exited, and kernels rely on that when
 * they return early. A thread whose last store or barrier lies at or after this barrier did not
 * return early: it went around it, or left its loop before the others. */
static void check_absentees(struct block *block, const struct warp *waiter)
{
	const struct strand *waiting = &waiter->strands[0];
	uint32_t excused = 0;
	for (uint32_t index = 0; index < block->warp_count; index++) {
		struct warp *warp = block->warps[index];
		EACH_LANE (lane, warp->present & ~warp->live) {
			uint32_t mark = warp->mark[lane];
			if (!mark || mark == excused)
				continue;
			if (leads_to(block, waiting->segment, mark - 1))
				fault(warp, segment_of(waiter, waiting)->control, lane,
				      CUDA_ERROR_LAUNCH_FAILED,
				      "a barrier is not reached by all threads: this one went past it while thread %s waited",
				      thread_name(block->grid, waiter->index * LANES +
								       first_lane(waiting->lanes))
					      .text);
			excused = mark;
		}
	}
}

static __attribute__((noinline)) void announce_votes(struct warp *warp, const struct strand *strand,
						     const struct barrier *barrier)
{
	const struct instruction *ins = segment_of(warp, strand)->control;
	uint32_t result = HAS(ins, popc)  ? barrier->votes
			  : HAS(ins, and) ? barrier->votes == barrier->voters
					  : barrier->votes != 0;
	EACH_LANE (lane, HAS(ins, red) ? strand->lanes : 0)
		operand_set(warp, &ins->operands[0], lane, result);
}

static inline void resume(struct warp *warp, const struct barrier *barrier)
{
	for (struct strand *strand = warp->strands; strand < warp->strands + warp->strand_count;
	     strand++) {
		if (UNLIKELY(barrier->voters))
			announce_votes(warp, strand, barrier);
		strand->segment = segment_of(warp, strand)->next;
		strand->state = STRAND_READY;
	}
	warp->barrier = -1;
	warp->block->ready_warps |= 1u << warp->index;
}

void barrier_complete_if_full(struct block *block, int32_t number)
{
	struct barrier *barrier = &block->barriers[number];
	if (!barrier->warps || (barrier->expected ? lane_count(barrier->warps) < barrier->expected
						  : (block->live_warps & ~barrier->warps) != 0))
		return;
	if (block->hazards)
		hazards_barrier(block, (uint32_t)number);
	bool must_check = block->has_exits && !barrier->expected;
	EACH_LANE (index, barrier->warps) {
		struct warp *warp = block->warps[index];
		if (warp->barrier != number)
			continue;
		if (UNLIKELY(must_check))
			check_absentees(block, warp);
		must_check = false;
		resume(warp, barrier);
	}
	*barrier = (struct barrier){ 0 };
}

static void check_lanes_agree(struct warp *warp)
{
	const struct strand *first = &warp->strands[0];
	for (const struct strand *strand = first; strand < first + warp->strand_count; strand++) {
		const struct instruction *ins = segment_of(warp, strand)->control;
		if (segment_of(warp, strand)->end == END_MEET)
			fault(warp, ins, first_lane(strand->lanes), CUDA_ERROR_LAUNCH_FAILED,
			      "a warp-wide instruction is not reached by all of its threads: lanes 0x%08x never come",
			      meeting_members(warp, ins, strand->lanes) & ~strand->lanes);
	}
	for (const struct strand *strand = first + 1; strand < first + warp->strand_count;
	     strand++) {
		const struct instruction *ins = segment_of(warp, first)->control,
					 *other = segment_of(warp, strand)->control;
		if (HAS(ins, aligned) || HAS(other, aligned) ||
		    barrier_operand(warp, strand, BARRIER_NUMBER) !=
			    barrier_operand(warp, first, BARRIER_NUMBER))
			fault(warp, ins, first_lane(strand->lanes), CUDA_ERROR_LAUNCH_FAILED,
			      "a barrier is not reached by all threads: this one waits at another, on PTX line %u",
			      other->source->ptx_line);
	}
}

static void cast_votes(struct warp *warp, struct barrier *barrier)
{
	for (const struct strand *strand = warp->strands;
	     strand < warp->strands + warp->strand_count; strand++) {
		const struct instruction *ins = segment_of(warp, strand)->control;
		if (HAS(ins, red))
			barrier->votes += lane_count(*slot_at(warp, ins->op[3]) & strand->lanes);
		barrier->voters += lane_count(strand->lanes);
	}
}

static void meet_warpgroup(struct warp *warp, const struct instruction *ins)
{
	struct block *block = warp->block;
	uint32_t number = BARRIERS + warp->index / WARPGROUP_WARPS;
	struct barrier *barrier = &block->barriers[number];
	if (warp->live != ALL_LANES)
		fault(warp, ins, first_lane(warp->live), CUDA_ERROR_LAUNCH_FAILED,
		      "a wgmma is not reached by all threads of its warpgroup: lanes 0x%08x are missing",
		      ~warp->live);
	const struct warp *first = barrier->warps ? block->warps[first_lane(barrier->warps)] : warp;
	if (first->strands[0].segment != warp->strands[0].segment)
		fault(warp, ins, 0, CUDA_ERROR_LAUNCH_FAILED,
		      "a wgmma is not reached by all threads of its warpgroup: others wait on PTX line %u",
		      segment_of(first, first->strands)->control->source->ptx_line);
	barrier->warps |= 1u << warp->index;
	barrier->expected = WARPGROUP_WARPS;
	warp->barrier = (int32_t)number;
	if (lane_count(barrier->warps) < WARPGROUP_WARPS)
		return;
	ins->run(warp, ins);
	EACH_LANE (index, barrier->warps)
		resume(block->warps[index], barrier);
	barrier->warps = 0;
}

static void arrive(struct warp *warp)
{
	struct block *block = warp->block;
	const struct segment *segment = segment_of(warp, &warp->strands[0]);
	if (UNLIKELY(warp->strand_count > 1 || segment->end == END_MEET))
		check_lanes_agree(warp);
	const struct instruction *ins = segment->control;
	if (UNLIKELY(ins->run)) {
		meet_warpgroup(warp, ins);
		return;
	}
	unsigned lane = first_lane(warp->strands[0].lanes);
	uint32_t number = barrier_operand(warp, &warp->strands[0], BARRIER_NUMBER);
	uint32_t threads = barrier_operand(warp, &warp->strands[0], BARRIER_THREADS);
	if (UNLIKELY(number >= BARRIERS || threads % LANES))
		fault(warp, ins, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "barrier %u for %u threads: numbers go to 15, and threads come in multiples of 32",
		      number, threads);
	struct barrier *barrier = &block->barriers[number];
	if (UNLIKELY(barrier->warps >> warp->index & 1))
		fault(warp, ins, lane, CUDA_ERROR_LAUNCH_FAILED,
		      "a warp arrives at barrier %u again before it has completed", number);
	barrier->warps |= 1u << warp->index;
	barrier->expected = threads / LANES;
	block->counts[CPU_COUNT_BARRIERS]++;
	warp->barrier = (int32_t)number;
	if (UNLIKELY(HAS(ins, red)))
		cast_votes(warp, barrier);
	if (UNLIKELY(HAS(ins, arrive))) {
		barrier->passed |= 1u << warp->index;
		hazards_arrive(warp, number);
		resume(warp, barrier);
	}
	barrier_complete_if_full(block, (int32_t)number);
}

void warp_stall(struct warp *warp)
{
	struct block *block = warp->block;
	block->ready_warps &= ~(1u << warp->index);
	if (warp->live) {
		arrive(warp);
		return;
	}
	block->live_warps &= ~(1u << warp->index);
	if (block->live_warps & ~block->ready_warps)
		for (int32_t number = 0; number < BARRIERS; number++)
			barrier_complete_if_full(block, number);
}

void barriers_report_deadlock(struct block *block)
{
	struct warp *warp = block->warps[first_lane(block->live_warps)];
	const struct barrier *barrier = &block->barriers[warp->barrier];
	if (warp->barrier >= BARRIERS)
		fault(warp, segment_of(warp, &warp->strands[0])->control, 0,
		      CUDA_ERROR_LAUNCH_FAILED,
		      "a wgmma is not reached by all threads of its warpgroup: %u of %d warps wait for ever",
		      lane_count(barrier->warps), WARPGROUP_WARPS);
	fault(warp, segment_of(warp, &warp->strands[0])->control, first_lane(warp->live),
	      CUDA_ERROR_LAUNCH_FAILED,
	      "a barrier is not reached by all threads: %u of %u warps wait at barrier %d for ever",
	      lane_count(barrier->warps),
	      barrier->expected ? barrier->expected : lane_count(block->live_warps), warp->barrier);
}
