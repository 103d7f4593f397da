/* cluster.c - the barrier of a cluster, and addresses in the shared memory of its blocks. */
#include "cpu/run/cluster.h"
#include "cpu/ops/row.h"
#include "cpu/run/pending.h"
#include "cpu/run/remote_races.h"

/* Threads that have exited count as having arrived. */
static void end_phase_if_complete(struct cluster *cluster)
{
	for (uint32_t rank = 0; rank < cluster->count; rank++) {
		struct block *block = cluster->blocks[rank];
		EACH_LANE (index, block->live_warps)
			if (block->warps[index]->live &
			    ~pending_of(block)->warps[index].at_cluster_barrier)
				return;
	}
	for (uint32_t rank = 0; rank < cluster->count; rank++) {
		EACH_LANE (index, cluster->blocks[rank]->live_warps) {
			struct warp *warp = cluster->blocks[rank]->warps[index];
			pending_of_warp(warp)->at_cluster_barrier = 0;
			/* By the time that it waits, others may have released more. */
			remote_races_acquire(warp);
		}
	}
	cluster->signals++;
}

WARPWIDE(cluster_arrive, CONTROL, "barrier cluster arrive release|relaxed? aligned?", "")
{
	uint32_t *arrived = &pending_of_warp(warp)->at_cluster_barrier;
	if (*arrived & warp->active)
		fault(warp, ins, first_lane(*arrived & warp->active), CUDA_ERROR_LAUNCH_FAILED,
		      "a thread arrives at the cluster's barrier again before it has completed");
	*arrived |= warp->active;
	warp->block->counts[CPU_COUNT_BARRIERS]++;
	remote_races_release(warp, ins);
	end_phase_if_complete(warp->block->cluster);
}

WARPWIDE(cluster_wait, CONTROL, "barrier cluster wait acquire? aligned?", "dp?",
	 .flags = ROW_POLLS | ROW_REPEATS)
{
	const uint32_t *arrived = &pending_of_warp(warp)->at_cluster_barrier;
	if (*arrived & warp->active)
		end_phase_if_complete(warp->block->cluster);
	uint32_t waiting = *arrived & warp->active;
	*slot_at(warp, ins->op[0]) = waiting;
	if (waiting && pending_note_failed_wait(warp))
		fault(warp, ins, first_lane(waiting), CUDA_ERROR_LAUNCH_FAILED,
		      "the cluster's barrier is not reached by all threads: this one waits for ever");
}

/* A generic address keeps its upper half, which is that of the window. */
WARPWIDE(mapa, OTHER, "mapa shared::cluster? u32|u64", "d0 s0 sw")
{
	const struct block *block = warp->block;
	if (block->program->shared.count > 1u << (RANK_SHIFT - SHARED_SPACING_BITS))
		fault(warp, ins, first_lane(warp->active), CUDA_ERROR_NOT_SUPPORTED,
		      "the CPU device cannot address so many shared variables across a cluster");
	EACH_LANE (lane, warp->active) {
		uint64_t address = operand_get(warp, &ins->operands[1], lane);
		/* Compilers compute the address before they know whether it is used. */
		uint32_t rank = MIN_OF(slot_at(warp, ins->op[2])[lane], MOST_CLUSTER_BLOCKS - 1u);
		operand_set(warp, &ins->operands[0], lane,
			    (address & ~low_bits(32)) |
				    address_in_block(block, (uint32_t)address, rank));
	}
}

WARPWIDE(getctarank, OTHER, "getctarank shared::cluster? u32|u64", "dw s0")
{
	EACH_LANE (lane, warp->active)
		operand_set(warp, &ins->operands[0], lane,
			    address_rank(warp->block, slot_at(warp, ins->op[1])[lane]));
}

WARPWIDE(read_explicit_cluster, OTHER, "mov {explicit_cluster}", "dp")
{
	operand_fill(warp, &ins->operands[0], warp->block->grid->has_explicit_cluster);
}
