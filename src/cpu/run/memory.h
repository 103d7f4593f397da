/* memory.h - the device's address space.
 *
 *   below 2^47        host memory that was made visible, at its own address
 *   0x9000 << 32 ...  the generic windows on shared, local and parameter memory; functions
 *   from 2^48         one allocation every 256 GiB, in the middle of its stretch
 *
 * So no 32-bit index, however wrong, reaches from one allocation into another. An allocation
 * takes the lowest free stretch, so the same calls give the same addresses on every run.
 */
#ifndef KREPLAY_CPU_RUN_MEMORY_H
#define KREPLAY_CPU_RUN_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WINDOW_SHARED (UINT64_C(0x9000) << 32)
#define WINDOW_LOCAL (UINT64_C(0xa000) << 32)
#define WINDOW_PARAM (UINT64_C(0xb000) << 32)
#define WINDOW_FUNCTION (UINT64_C(0xc000) << 32)
#define FIRST_STRETCH (UINT64_C(1) << 48)
#define LARGEST_ALLOCATION (UINT64_C(1) << 36)

enum {
	STRETCH_BITS = 38,
	FUNCTION_SPACING = 16,
	CACHE_LINE = 64, /* the host's */
	/* Bytes after an allocation that a vector load may touch without using them. */
	ALLOCATION_SLACK = 64,
};

enum allocation_kind {
	ALLOCATION_BUFFER,
	ALLOCATION_VARIABLE,
	ALLOCATION_CONSTANT,
	ALLOCATION_HEAP,
	ALLOCATION_HOST
};

struct allocation {
	uint64_t address, size;
	uint8_t *host; /* NULL if this stretch is free */
	enum allocation_kind kind;
	const char *name;     /* of a module's variable; borrowed */
	void *owned;          /* what holds `host` */
	struct line *lines;   /* during a launch that may store to it; see global_races.h */
	uint8_t device;       /* of a buffer */
	bool is_private;      /* other devices need peer access to use it */
	uint64_t hidden_size; /* while it is out of reach, when `size` is 0 */
};

/* Zeroed memory. Returns its address, or 0 if there is not enough. */
uint64_t memory_allocate(uint64_t size, enum allocation_kind kind, const char *name);
/* False unless `address` is the start of a live allocation of that kind. */
bool memory_free(uint64_t address, enum allocation_kind kind);
void memory_free_all(void);
/* Says which device a new buffer lies on; otherwise it is the first. */
void memory_give_to(uint64_t address, unsigned device, bool is_private);
void memory_free_device(unsigned device);
/* Empties the private buffers of devices that lack a bit, until a later call gives them one. So a
 * kernel that uses one fails its bounds check, and the others pay nothing. */
void memory_reach(uint32_t devices);
/* Lets kernels use the caller's memory at its host address (pinned or managed memory), until
 * memory_free with ALLOCATION_HOST. False if it overlaps another such range. */
bool memory_add_host(void *host, size_t size);

void memory_prefer_huge_pages(void *bytes, uint64_t size);

/* The allocation that holds the byte at `address`, or NULL. Valid until the next change. */
const struct allocation *memory_find(uint64_t address);
/* Where the bytes lie on the host; NULL unless one allocation holds them all. */
void *memory_host(uint64_t address, uint64_t size);
/* Bytes; host ranges are not counted. */
uint64_t memory_in_use(enum allocation_kind kind);

extern struct allocation_table {
	struct allocation *at;
	size_t count, capacity;
} memory_stretches;

/* The live allocation in whose stretch an address lies, inside it or not; or NULL. */
static inline const struct allocation *memory_nearest(uint64_t address)
{
	uint64_t index = (address - FIRST_STRETCH) >> STRETCH_BITS;
	return index < memory_stretches.count && memory_stretches.at[index].host
		       ? &memory_stretches.at[index]
		       : NULL;
}

/* Whether `size` bytes at `offset` lie within `total` bytes, with no overflow. */
static inline bool range_fits(uint64_t offset, uint64_t size, uint64_t total)
{
	return offset <= total && size <= total - offset;
}

#endif
