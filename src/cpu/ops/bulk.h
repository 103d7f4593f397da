/* bulk.h - the two ends of a bulk copy, which the copies of tensors share with the plain ones. */
#ifndef KREPLAY_CPU_OPS_BULK_H
#define KREPLAY_CPU_OPS_BULK_H

#include "cpu/run/access.h"

/* One thread's copy. */
struct bulk_copy {
	struct warp *warp;
	const struct instruction *ins;
	unsigned lane;
	uint32_t size, alignment; /* in shared memory */
	enum type reduced;        /* of its elements, if it combines them with what is there */
	bool flushes;             /* subnormal numbers, when it does */
};

/* Operand `index`, counted in the signature's entries; the first register if it has several. */
uint64_t bulk_operand(const struct bulk_copy *copy, unsigned index);

/* Checked and counted. A load gives where the bytes lie, and a store may reduce. */
const uint8_t *bulk_load_global(const struct bulk_copy *copy, uint64_t address, uint32_t size);
void bulk_store_global(const struct bulk_copy *copy, uint64_t address, const uint8_t *bytes,
		       uint32_t size);

/* Puts bytes at the shared address in the first operand, to be reported to the mbarrier in operand
 * `barrier`. If there is an operand `mask`, it names the blocks that get them. */
void bulk_deliver(const struct bulk_copy *copy, const uint8_t *bytes, unsigned barrier,
		  unsigned mask);
/* The shared memory in the second operand, which is in flight until the thread waits for its
 * current bulk group. */
const uint8_t *bulk_send(const struct bulk_copy *copy);

#endif
