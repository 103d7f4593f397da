#include "cpu/run/block.h"

#include "cpu/run/hazards.h"
#include "cpu/run/pending.h"
#include "cpu/run/strands.h"
#include "cpu/run/undefined.h"

#include <stdlib.h>
#include <string.h>

enum { SHARED_ALIGNMENT = 128, WARPS_PER_PROCESSOR = 64 };

static void *allocate_aligned(size_t size)
{
	void *bytes;
	return posix_memalign(&bytes, 64, size + 1) == 0 ? memset(bytes, 0, size) : NULL;
}

static uint32_t special_value(const struct warp *warp, enum special special, unsigned lane)
{
	const struct grid *grid = warp->block->grid;
	uint32_t thread = warp->index * LANES + lane, own = 1u << lane;
	switch (special) {
	case SPECIAL_TID_X:
		return thread % grid->threads[0];
	case SPECIAL_TID_Y:
		return thread / grid->threads[0] % grid->threads[1];
	case SPECIAL_TID_Z:
		return thread / grid->threads[0] / grid->threads[1];
	case SPECIAL_NTID_X:
	case SPECIAL_NTID_Y:
	case SPECIAL_NTID_Z:
		return grid->threads[special - SPECIAL_NTID_X];
	case SPECIAL_NCTAID_X:
	case SPECIAL_NCTAID_Y:
	case SPECIAL_NCTAID_Z:
		return grid->blocks[special - SPECIAL_NCTAID_X];
	case SPECIAL_NCLUSTERID_X:
	case SPECIAL_NCLUSTERID_Y:
	case SPECIAL_NCLUSTERID_Z:
		return grid->blocks[special - SPECIAL_NCLUSTERID_X] /
		       grid->cluster[special - SPECIAL_NCLUSTERID_X];
	case SPECIAL_CLUSTER_NCTAID_X:
	case SPECIAL_CLUSTER_NCTAID_Y:
	case SPECIAL_CLUSTER_NCTAID_Z:
		return grid->cluster[special - SPECIAL_CLUSTER_NCTAID_X];
	case SPECIAL_CLUSTER_NCTARANK:
		return cluster_size(grid);
	case SPECIAL_LANEID:
		return lane;
	case SPECIAL_WARPID:
		return warp->index;
	case SPECIAL_NWARPID:
		return WARPS_PER_PROCESSOR;
	case SPECIAL_NSMID:
		return 1;
	case SPECIAL_LANEMASK_EQ:
		return own;
	case SPECIAL_LANEMASK_LT:
		return own - 1;
	case SPECIAL_LANEMASK_LE:
		return own | (own - 1);
	case SPECIAL_LANEMASK_GT:
		return ~(own | (own - 1));
	case SPECIAL_LANEMASK_GE:
		return ~(own - 1);
	case SPECIAL_DYNAMIC_SMEM:
		return grid->dynamic_shared;
	case SPECIAL_TOTAL_SMEM:
		return grid->dynamic_shared + grid->program->static_shared;
	case SPECIAL_WORKSPACE_HIGH:
		return (uint32_t)(grid->workspace >> 32);
	case SPECIAL_WORKSPACE_LOW:
		return (uint32_t)grid->workspace;
	default:
		return 0;
	}
}

/* One of those that say where the block lies. */
static uint32_t block_value(const struct block *block, enum special special)
{
	unsigned axis = (special - SPECIAL_CTAID_X) % 3;
	if (special < SPECIAL_CLUSTERID_X)
		return block->id[axis];
	if (special < SPECIAL_CLUSTER_CTAID_X)
		return block->id[axis] / block->grid->cluster[axis];
	return special < SPECIAL_CLUSTER_CTARANK ? block->id[axis] % block->grid->cluster[axis]
						 : block->rank;
}

/* Fills the slots that stay the same from block to block. Nothing in the prologue can fault. */
static void prepare_slots(struct warp *warp)
{
	const struct program *program = warp->block->program;
	for (uint32_t i = 0; i < program->constants.count; i++)
		operand_fill(warp, &program->constants.items[i].operand,
			     program->constants.items[i].bits);
	for (enum special special = 0; special < SPECIAL_CTAID_X; special++)
		for (unsigned lane = 0; program->special[special] && lane < LANES; lane++)
			slot_at(warp, program->special[special])[lane] =
				special_value(warp, special, lane);
	warp->active = warp->live = warp->present;
	for (uint32_t i = 0; i < program->prologue.count; i++)
		program->prologue.items[i].run(warp, &program->prologue.items[i]);
}

static bool add_warp(struct block *block, uint32_t threads)
{
	const struct program *program = block->program;
	struct warp *warp = allocate_aligned(program->warp_bytes);
	if (!warp)
		return false;
	warp->block = block;
	warp->index = block->warp_count++;
	warp->present = (uint32_t)low_bits(threads);
	block->warps[warp->index] = warp;
	warp->stack = malloc((size_t)program->stack_bytes * LANES + 1);
	warp->calls = calloc(LANES, sizeof(*warp->calls));
	warp->patterns[0] = block->patterns;
	warp->patterns[1] = allocate_aligned(program->warp_pattern_count * sizeof(struct pattern));
	if (!undefined_prepare(warp) || !warp->stack || !warp->calls || !warp->patterns[1])
		return false;
	prepare_slots(warp);
	return true;
}

static bool add_shared_memory(struct block *block)
{
	const struct program *program = block->program;
	block->regions = calloc(program->shared.count + 1, sizeof(*block->regions));
	if (!block->regions)
		return false;
	for (uint32_t i = 0; i < program->shared.count; i++) {
		const struct shared_variable *variable = &program->shared.items[i];
		uint32_t size =
			variable->symbol->is_extern ? block->grid->dynamic_shared : variable->size;
		block->regions[i] = (struct shared_region){ .start = block->shared_bytes,
							    .size = size,
							    .address = variable->address };
		block->shared_bytes += (uint32_t)align_up(size + 1, SHARED_ALIGNMENT);
	}
	block->shared = allocate_aligned(block->shared_bytes + ALLOCATION_SLACK);
	if (!block->grid->check_hazards)
		return block->shared != NULL;
	block->hazards = hazards_new(block);
	return block->shared && block->hazards;
}

struct block *block_new(const struct grid *grid)
{
	const struct program *program = grid->program;
	struct block *block = calloc(1, sizeof(*block));
	if (!block)
		return NULL;
	block->grid = grid;
	block->step_budget = grid->step_budget;
	block->program = program;
	for (unsigned special = SPECIAL_CTAID_X, count = 0; special < SPECIAL_COUNT; special++)
		if (program->special[special])
			block->varying[count++] = (uint8_t)special;
	block->tallies = calloc(program->segments.count, sizeof(*block->tallies));
	block->visited = calloc(program->segments.count, 2 * sizeof(*block->visited));
	block->patterns = allocate_aligned(program->pattern_count * sizeof(*block->patterns));
	block->pending = calloc(1, sizeof(*block->pending));
	bool ready = block->pending && block->tallies && block->visited && block->patterns &&
		     add_shared_memory(block);
	uint32_t threads = grid->threads[0] * grid->threads[1] * grid->threads[2];
	for (uint32_t first = 0; ready && first < threads; first += LANES)
		ready = add_warp(block, threads - first < LANES ? threads - first : LANES);
	if (ready)
		return block;
	block_free(block);
	return NULL;
}

void block_free(struct block *block)
{
	if (!block)
		return;
	for (uint32_t i = 0; i < block->warp_count; i++) {
		struct warp *warp = block->warps[i];
		for (unsigned lane = 0; warp->calls && lane < LANES; lane++)
			free(warp->calls[lane].bytes);
		undefined_release(warp);
		free(warp->calls);
		free(warp->patterns[1]);
		free(warp->copies.at);
		free(warp->stack);
		free(warp);
	}
	hazards_free(block->hazards);
	pending_free(block->pending);
	free(block->shared);
	free(block->regions);
	free(block->patterns);
	free(block->visited);
	free(block->tallies);
	free(block);
}

/* Whatever a kernel can read before writing it is zeroed, or results would depend on which
 * block ran here before. */
static __attribute__((noinline)) void clear_warp(struct warp *warp, const struct function *entry)
{
	const struct program *program = warp->block->program;
	for (uint32_t i = 0; i < entry->undefined.count; i++)
		operand_fill(warp, &entry->undefined.items[i], 0);
	for (unsigned lane = 0; program->has_stack && lane < LANES; lane++) {
		memset(warp->stack + (size_t)lane * program->stack_bytes, 0, entry->frame_bytes);
		warp->frame[0][lane] = 0;
		warp->stack_top[lane] = entry->frame_bytes;
		warp->calls[lane].used = warp->calls[lane].depth = 0;
	}
}

static inline void start_warp(struct warp *warp, const struct function *entry, bool must_clear)
{
	if (must_clear)
		clear_warp(warp, entry);
	/* The first warp also clears the block's shadow. */
	if (warp->shadow && (must_clear || warp->has_undefined || !warp->index))
		undefined_start_warp(warp);
	warp->live = warp->present;
	warp->polls = warp->copies.count = 0;
	warp->copies.is_uneven = false;
	warp->barrier = -1;
	warp->strands[0] = (struct strand){ entry->entry, warp->live, STRAND_READY };
	warp->strand_count = 1;
}

void block_start(struct block *block)
{
	const struct program *program = block->program;
	pending_clear(block->pending);
	block->steps = 0;
	block->has_exits = false;
	block->live_warps = block->ready_warps = (uint32_t)low_bits(block->warp_count);
	if (program->has_barriers) {
		memset(block->barriers, 0, sizeof(block->barriers));
		program->unit->fill(block, offsetof(struct warp, mark), 0);
	}
	if (block->shared_bytes)
		memset(block->shared, 0, block->shared_bytes);
	if (block->hazards)
		hazards_start_block(block);
	for (const uint8_t *special = block->varying; *special; special++)
		program->unit->fill(block, program->special[*special],
				    block_value(block, *special));
	const struct function *entry = program_entry(program);
	bool must_clear = entry->undefined.count || program->has_stack;
	for (uint32_t i = 0, count = block->warp_count; i < count; i++)
		start_warp(block->warps[i], entry, must_clear);
}

static enum block_status run_warps(struct block *block)
{
	for (block->has_yielded = false; block->live_warps && !block->has_yielded;) {
		if (!block->ready_warps)
			barriers_report_deadlock(block);
		block->program->unit->run_ready_warps(block);
	}
	return block->live_warps ? BLOCK_POLLING : BLOCK_DONE;
}

enum block_status block_resume(struct block *block)
{
	if (setjmp(block->escape.jump))
		return BLOCK_FAILED;
	return run_warps(block);
}

void block_add_counts(const struct block *block, uint64_t counts[CPU_COUNT_KINDS])
{
	for (int kind = 0; kind < CPU_COUNT_KINDS; kind++)
		counts[kind] += block->counts[kind];
	for (uint32_t i = 0; i < block->program->segments.count; i++) {
		const struct segment *segment = &block->program->segments.items[i];
		block->program->coverage.items[i].has_run |= block->tallies[i].runs != 0;
		for (int group = 0; group < CLASSES; group++) {
			counts[CPU_COUNT_INTEGER + group] +=
				block->tallies[i].runs * segment->by_class[group];
			counts[CPU_COUNT_INSTRUCTIONS] +=
				block->tallies[i].runs * segment->by_class[group];
			counts[CPU_COUNT_THREAD_INSTRUCTIONS] +=
				(block->tallies[i].runs * LANES - block->tallies[i].idle_lanes) *
				segment->by_class[group];
		}
	}
}
