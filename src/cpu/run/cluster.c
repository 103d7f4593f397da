#include "cpu/run/cluster.h"

#include <stdlib.h>

struct cluster *cluster_new(const struct grid *grid)
{
	struct cluster *cluster = calloc(1, sizeof(*cluster));
	while (cluster && cluster->count < cluster_size(grid)) {
		struct block *block = block_new(grid);
		if (!block) {
			cluster_free(cluster);
			return NULL;
		}
		block->cluster = cluster;
		block->rank = cluster->count++;
		cluster->blocks[block->rank] = block;
	}
	return cluster;
}

void cluster_free(struct cluster *cluster)
{
	for (uint32_t rank = 0; cluster && rank < cluster->count; rank++)
		block_free(cluster->blocks[rank]);
	free(cluster);
}

/* Divides, and returns the remainder. Mostly there is no need to. */
static inline uint32_t take_digit(uint64_t *number, uint32_t extent)
{
	uint64_t whole = *number;
	*number = !whole || whole < extent ? 0 : whole / extent;
	return (uint32_t)(whole - *number * extent);
}

enum block_status cluster_start(struct cluster *cluster, uint64_t number)
{
	for (uint32_t rank = 0; rank < cluster->count; rank++) {
		struct block *block = cluster->blocks[rank];
		const struct grid *grid = block->grid;
		uint64_t outer = number, inner = rank;
		for (int axis = 0; axis < 3; axis++) {
			uint32_t extent = grid->cluster[axis], blocks = grid->blocks[axis];
			block->id[axis] = cluster->count == 1
						  ? take_digit(&outer, blocks)
						  : take_digit(&outer, blocks / extent) * extent +
							    take_digit(&inner, extent);
		}
		block_start(block);
	}
	return cluster_resume(cluster);
}

enum block_status cluster_resume(struct cluster *cluster)
{
	cluster->status = BLOCK_DONE;
	cluster->steps = 0;
	for (uint32_t rank = 0; rank < cluster->count && cluster->status != BLOCK_FAILED; rank++) {
		struct block *block = cluster->blocks[rank];
		enum block_status status = block->live_warps ? block_resume(block) : BLOCK_DONE;
		cluster->status = status == BLOCK_DONE ? cluster->status : status;
		cluster->problem = &block->escape.problem;
		cluster->steps += block->steps;
	}
	return cluster->status;
}
