#include "binary/occupancy.h"

#include "base/alloc.h"
#include "base/span.h"
#include "cuda/architectures.h"

enum {
	WARP = 32,
	MOST_THREADS = 1024,
	PARTITIONS = 4,
	PARTITION_REGISTERS = 16384,
	REGISTER_UNIT = 256, /* of a warp */
	FIRST_COUNTING_RESERVE = 90,
	RESERVE = 1024,
	WITH_TWO_PARTITIONS = 60,
};

static uint64_t round_up(uint64_t amount, uint64_t unit)
{
	return (amount + unit - 1) / unit * unit;
}

static uint64_t warps_with_registers(uint64_t registers, uint64_t partitions)
{
	return PARTITION_REGISTERS * (PARTITIONS / partitions) /
	       round_up(registers * WARP, REGISTER_UNIT) * partitions;
}

/* A block of too many threads has another fault than its registers. */
bool occupancy_block_fits(uint64_t registers, uint64_t threads)
{
	return !registers || threads > MOST_THREADS ||
	       threads <= WARP * warps_with_registers(MIN_OF(registers, PARTITION_REGISTERS),
						      PARTITIONS);
}

uint64_t occupancy_declared_shared(unsigned arch, const struct resources *resources)
{
	uint64_t shared = resources->amount[RESOURCE_SHARED];

	return arch >= FIRST_COUNTING_RESERVE && shared >= RESERVE ? shared - RESERVE : shared;
}

static uint64_t partitions_of(const struct architecture *sm)
{
	return sm->version == WITH_TWO_PARTITIONS ? 2 : PARTITIONS;
}

static uint64_t resident_warps(const struct architecture *sm, uint64_t registers, uint64_t shared,
			       uint64_t threads)
{
	uint64_t warps = round_up(threads, WARP) / WARP;
	uint64_t blocks = MIN_OF(sm->blocks, sm->warps / warps);

	if (!occupancy_block_fits(registers, threads))
		return 0;
	if (registers)
		blocks = MIN_OF(blocks, warps_with_registers(registers, partitions_of(sm)) / warps);
	if (shared)
		blocks = MIN_OF(blocks, ((uint64_t)sm->shared_kib << 10) /
						round_up(shared, sm->shared_unit));
	return blocks * warps;
}

static double occupancy_on(const struct architecture *sm, const struct resources *resources,
			   uint64_t threads, uint64_t dynamic_shared)
{
	uint64_t registers = MIN_OF(resources->amount[RESOURCE_REGISTERS], PARTITION_REGISTERS);
	uint64_t shared = resources->amount[RESOURCE_SHARED], most = 0;

	/* Newer cubins count the reserve in their own shared memory, if they have any. */
	if (sm->version < FIRST_COUNTING_RESERVE || !shared)
		shared += sm->reserved;
	shared += dynamic_shared;
	/* No size of block does better than the registers allow. */
	uint64_t bound =
		registers ? MIN_OF(sm->warps, warps_with_registers(registers, partitions_of(sm)))
			  : sm->warps;

	for (uint64_t size = threads ? threads : WARP; size <= MOST_THREADS && most < bound;
	     size += threads ? MOST_THREADS : WARP) {
		uint64_t warps = resident_warps(sm, registers, shared, size);

		most = MAX_OF(most, warps);
	}
	return (double)most / sm->warps;
}

double occupancy_of(const char *arch, const struct resources *resources, uint64_t threads,
		    uint64_t dynamic_shared)
{
	if (!arch || !span_starts(span_of(arch), "sm_") ||
	    resources->amount[RESOURCE_REGISTERS] < 0 || resources->amount[RESOURCE_SHARED] < 0)
		return -1;
	unsigned long version = strtoul(arch + strlen("sm_"), NULL, 10);
	const struct architecture *sm = architecture_nearest(version);

	return sm->version == version ? occupancy_on(sm, resources, threads, dynamic_shared) : -1;
}
