/* cluster.h - blocks that exist together and may use each other's shared memory.
 *
 * A launch without clusters has clusters of one block. A cluster belongs to one host thread, on
 * which its blocks take turns.
 *
 * A shared address names a byte of the block that uses it, unless its top bit is set. The four
 * bits below that one then give the rank of another block.
 */
#ifndef KREPLAY_CPU_RUN_CLUSTER_H
#define KREPLAY_CPU_RUN_CLUSTER_H

#include "cpu/run/block.h"

enum { RANK_SHIFT = 27 };
#define REMOTE_ADDRESS (UINT32_C(1) << 31)

struct cluster {
	struct block *blocks[MOST_CLUSTER_BLOCKS]; /* by rank */
	uint32_t count;
	uint64_t steps;                /* of all its blocks */
	uint64_t signals;              /* it grows whenever something happens that may end a wait */
	const struct problem *problem; /* after BLOCK_FAILED */
	enum block_status status;
};

/* NULL if there is not enough memory. The grid must outlive it. */
struct cluster *cluster_new(const struct grid *grid);
/* Accepts NULL. */
void cluster_free(struct cluster *cluster);

/* Clusters are numbered with x changing fastest, and so are the ranks within one. */
enum block_status cluster_start(struct cluster *cluster, uint64_t number);
enum block_status cluster_resume(struct cluster *cluster);

static inline uint32_t address_rank(const struct block *user, uint32_t address)
{
	return address & REMOTE_ADDRESS ? (address & ~REMOTE_ADDRESS) >> RANK_SHIFT : user->rank;
}

/* What its owner calls the same byte. */
static inline uint32_t address_at_home(uint32_t address)
{
	return address & REMOTE_ADDRESS ? address & (uint32_t)low_bits(RANK_SHIFT) : address;
}

/* What `user` calls the byte at the same place in the block of that rank. */
static inline uint32_t address_in_block(const struct block *user, uint32_t address, uint32_t rank)
{
	return address_at_home(address) |
	       (rank == user->rank ? 0 : REMOTE_ADDRESS | rank << RANK_SHIFT);
}

#endif
