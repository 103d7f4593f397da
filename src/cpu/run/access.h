/* access.h - checked and counted memory accesses, one lane at a time.
 *
 * This is the general way, for every state space and any mixture of them. The common loads and
 * stores have a faster one, which comes here for all but the plain cases.
 */
#ifndef KREPLAY_CPU_RUN_ACCESS_H
#define KREPLAY_CPU_RUN_ACCESS_H

#include "cpu/run/machine.h"

#include <string.h>

/* Bytes that a lane may access. */
struct target {
	uint8_t *host;
	enum space space;
	uint64_t address; /* in global memory, or an offset in the block's shared memory */
	struct shared_region *region; /* if shared */
	uint32_t overhang;   /* last bytes of a load that are out of bounds, and never used */
	struct block *owner; /* if it is shared memory of another block of the cluster */
};

/* The address in operand `index`, with the instruction's `which`-th offset. */
static inline uint64_t access_address(struct warp *warp, const struct instruction *ins,
				      unsigned index, unsigned which, unsigned lane)
{
	uint64_t address = operand_get(warp, &ins->operands[index], lane);
	if (ins->index.slot && !which)
		address += (uint64_t)(slot_at(warp, ins->index.slot)[lane] + ins->index.offset) *
			   ins->index.scale;
	return address + (uint64_t)ins->offset[which];
}

struct request {
	enum space space;
	uint32_t size, alignment;
	bool writes;
};

/* Faults if the bytes are misaligned, read-only for a write, or out of bounds by more than the
 * instruction's unused tail. */
struct target access_locate(struct warp *warp, const struct instruction *ins, unsigned lane,
			    uint64_t address, struct request request);
/* Locates the address in operand `index` for each of `lanes`, and counts the access. */
void access_locate_all(struct warp *warp, const struct instruction *ins, unsigned index,
		       uint32_t lanes, struct request request, struct target targets[LANES]);
/* Counts bytes, sectors and bank conflicts of one access by a warp. */
void access_count(struct warp *warp, const struct target targets[LANES], uint32_t lanes,
		  uint32_t size);

/* memcpy, with no call for a word. */
static inline void copy_bytes(void *to, const void *from, uint32_t size)
{
	if (size == 4)
		memcpy(to, from, 4);
	else
		memcpy(to, from, size);
}

/* Copy, with the checks for hazards. */
void access_read(struct warp *warp, const struct instruction *ins, unsigned lane,
		 const struct target *target, void *bytes, uint32_t size);
void access_write(struct warp *warp, const struct instruction *ins, unsigned lane,
		  const struct target *target, const void *bytes, uint32_t size);

/* For naturally aligned accesses of at most 32 bytes. */
unsigned count_sectors(const uint64_t addresses[LANES], uint32_t lanes);
unsigned count_bank_conflicts(const uint64_t addresses[LANES], uint32_t lanes, uint32_t size);

#endif
