/* block.h - running the blocks of a grid, one after another, in one piece of memory. */
#ifndef KREPLAY_CPU_RUN_BLOCK_H
#define KREPLAY_CPU_RUN_BLOCK_H

#include "cpu/run/machine.h"

enum block_status {
	BLOCK_DONE,
	BLOCK_POLLING, /* it may be waiting for another block; resume it later */
	BLOCK_FAILED,  /* see block->escape.problem */
};

/* NULL if there is not enough memory. The grid must outlive it. */
struct block *block_new(const struct grid *grid);
/* Accepts NULL. */
void block_free(struct block *block);

/* Makes it ready to run from the start, as the block that its `id` names. */
void block_start(struct block *block);
enum block_status block_resume(struct block *block);

/* Adds what all the blocks that ran here have cost. */
void block_add_counts(const struct block *block, uint64_t counts[CPU_COUNT_KINDS]);

#endif
