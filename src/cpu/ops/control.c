/* control.c - branches, calls, barriers, fences, and instructions with nothing to do here.
 *
 * Rows that end a segment get their meaning from the scheduler, in run/.
 */
#include "cpu/ops/row.h"
#include "cpu/run/block_order.h"
#include "cpu/run/cluster.h"

#include <string.h>

ROW(bra, CONTROL, "bra uni?", "l0", .ends = END_BRANCH);
ROW(brx, CONTROL, "brx idx uni?", "sw l0", .ends = END_SWITCH);
ROW(call, CONTROL, "call uni?", "", .ends = END_CALL);
ROW(ret, CONTROL, "ret uni?", "", .ends = END_RETURN);
ROW(exit, CONTROL, "exit", "", .ends = END_EXIT);
ROW(bar_sync, CONTROL, "bar|barrier cta? sync aligned?", "sw sw?", .ends = END_BARRIER);
ROW(bar_arrive, CONTROL, "bar|barrier cta? arrive aligned?", "sw sw", .ends = END_BARRIER);
ROW(bar_count, CONTROL, "bar|barrier cta? red popc aligned? u32", "dw sw sw? sp",
    .ends = END_BARRIER);
ROW(bar_vote, CONTROL, "bar|barrier cta? red and|or aligned? pred", "dp sw sw? sp",
    .ends = END_BARRIER);

WARPWIDE(trap, CONTROL, "trap|brkpt", "")
{
	fault_abort(warp, ins, first_lane(warp->active), CUDA_ERROR_LAUNCH_FAILED,
		    "the kernel trapped");
}

/* Memory is always in order here, so a fence only tells the check for races what is meant. */
static void order_memory(struct warp *warp, const struct instruction *ins)
{
	hazards_fence(warp);
	hazards_acquire(warp);
	block_order_fence(warp, ins);
}

ROW(membar, MEMORY, "membar cta|gl|sys", "", .run = order_memory);
ROW(fence, MEMORY, "fence sc|acq_rel|acquire|release? SCOPE RESTRICTED?", "", .run = order_memory);

static void do_nothing(struct warp *warp, const struct instruction *ins)
{
	(void)warp, (void)ins;
}

ROW(nanosleep, CONTROL, "nanosleep u32", "s0", .flags = ROW_POLLS, .run = do_nothing);
ROW(prefetch, MEMORY, "prefetch|prefetchu global|local? L1|L2|L2::evict_last|L2::evict_normal",
    "m0", .run = do_nothing);
ROW(prefetch_map, MEMORY, "prefetch const|param? tensormap", "m0", .run = do_nothing);
ROW(prefetch_bulk, MEMORY, "cp async bulk prefetch L2 global HINT?", "m0 sw", .run = do_nothing);
ROW(prefetch_box, MEMORY,
    "cp async bulk prefetch tensor 1d|2d|3d|4d|5d L2 global tile|tile::gather4? HINT?", "tg",
    .run = do_nothing);
ROW(prefetch_pixels, MEMORY, "cp async bulk prefetch tensor 3d|4d|5d L2 global im2col HINT?",
    "tg S*", .run = do_nothing);
ROW(fence_alias, MEMORY, "fence proxy alias", "", .run = do_nothing);
ROW(fence_global, MEMORY, "fence proxy async global", "", .run = do_nothing);
ROW(fence_map, MEMORY, "fence proxy tensormap::generic release SCOPE", "", .run = do_nothing);
ROW(fence_one_map, MEMORY, "fence proxy tensormap::generic acquire SCOPE", "m0 sw",
    .run = do_nothing);
ROW(fence_init, MEMORY, "fence mbarrier_init release cluster", "", .run = do_nothing);
/* Registers are not shared out here. */
ROW(setmaxnreg, CONTROL, "setmaxnreg inc|dec sync aligned u32", "sw", .run = do_nothing);
/* A launch starts only when the one before it has ended. */
ROW(griddepcontrol, CONTROL, "griddepcontrol wait|launch_dependents", "", .run = do_nothing);

#define EVICTION "L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged"
SCALAR(createpolicy, OTHER, "createpolicy fractional " EVICTION " " EVICTION "? b64", "d0 sf?")
{
	(void)x;
	return 0;
}

ROW(policy_of_range, OTHER, "createpolicy range global? " EVICTION " " EVICTION "? b64",
    "d0 ag sw sw", .flags = ROW_PURE, .run = run_lane_by_lane, .meaning = createpolicy);
ROW(policy_of_property, OTHER, "createpolicy cvt L2 b64", "d0 s0", .flags = ROW_PURE,
    .run = run_lane_by_lane, .meaning = createpolicy);
ROW(apply_priority, MEMORY, "applypriority global? L2::evict_normal", "m0 sw", .run = do_nothing);

/* Time is the block's count of warp instructions, which is the same on every run. */
WARPWIDE(read_clock, OTHER, "mov {clock}", "dl", .flags = ROW_POLLS)
{
	operand_fill(warp, &ins->operands[0], warp->block->steps);
}

WARPWIDE(read_block_memory, OTHER, "mov {block_memory}", "dl")
{
	const struct grid *grid = warp->block->grid;
	const uint32_t *id = warp->block->id;
	uint64_t number = ((uint64_t)id[2] * grid->blocks[1] + id[1]) * grid->blocks[0] + id[0];
	operand_fill(warp, &ins->operands[0],
		     grid->block_memory + number * grid->block_memory_stride);
}

SCALAR(isspacep, OTHER, "isspacep global|const|local|SHARED|param|param::entry", "dp sl")
{
	uint64_t window = x->a & ~low_bits(32);
	const struct allocation *allocation = memory_nearest(x->a);
	switch (x->ins->form.space) {
	case SPACE_SHARED:
		return window == WINDOW_SHARED &&
		       (!(x->a & REMOTE_ADDRESS) || strstr(x->ins->source->mnemonic, "::cluster"));
	case SPACE_LOCAL:
		return window == WINDOW_LOCAL;
	case SPACE_PARAM:
		return window == WINDOW_PARAM;
	case SPACE_CONST:
		return allocation && allocation->kind == ALLOCATION_CONSTANT;
	default:
		return window != WINDOW_SHARED && window != WINDOW_LOCAL &&
		       !(allocation && allocation->kind == ALLOCATION_CONSTANT);
	}
}
