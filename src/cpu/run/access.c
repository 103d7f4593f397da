#include "cpu/run/access.h"

#include "cpu/run/cluster.h"
#include "cpu/run/global_races.h"
#include "cpu/run/hazards.h"
#include "cpu/run/remote_races.h"
#include "cpu/run/undefined.h"

#include <stdio.h>
#include <string.h>

enum { SECTOR_BYTES = 32, BANKS = 32, BANK_BYTES = 4 };

struct attempt {
	struct warp *warp;
	const struct instruction *ins;
	unsigned lane;
	struct request request;
};

static const char *verb(const struct attempt *attempt)
{
	return attempt->request.writes ? "write" : "read";
}

/* Faults unless the access fits at `offset` in something of `size` bytes. Returns its overhang. */
static uint32_t check_range(const struct attempt *attempt, uint64_t offset, uint64_t size,
			    const char *what, const char *name)
{
	uint32_t wanted = attempt->request.size;
	bool fits = range_fits(offset, wanted - attempt->ins->unused_tail, size);
	if (LIKELY(fits && (offset & (attempt->request.alignment - 1)) == 0))
		return size - offset < wanted ? wanted - (uint32_t)(size - offset) : 0;
	char quoted[208] = "";
	if (name)
		snprintf(quoted, sizeof(quoted), " `%.200s`", name);
	fault(attempt->warp, attempt->ins, attempt->lane,
	      fits ? CUDA_ERROR_MISALIGNED_ADDRESS : CUDA_ERROR_ILLEGAL_ADDRESS,
	      "%s %s of %u byte%s at offset %lld of %s%s of %llu bytes",
	      fits ? "misaligned" : "out-of-bounds", verb(attempt), attempt->request.size,
	      attempt->request.size == 1 ? "" : "s", (long long)offset, what, quoted,
	      (unsigned long long)size);
}

static _Noreturn void report_stray(const struct attempt *attempt, uint64_t address,
				   const char *memory)
{
	fault(attempt->warp, attempt->ins, attempt->lane, CUDA_ERROR_ILLEGAL_ADDRESS,
	      "out-of-bounds %s at address 0x%llx, which is not allocated %s memory", verb(attempt),
	      (unsigned long long)address, memory);
}

static void check_writable(const struct attempt *attempt, const char *what)
{
	if (attempt->request.writes)
		fault(attempt->warp, attempt->ins, attempt->lane, CUDA_ERROR_INVALID_ADDRESS_SPACE,
		      "write to %s", what);
}

static struct target locate_global(const struct attempt *attempt, uint64_t address)
{
	const struct allocation *allocation = memory_nearest(address);
	if (!allocation && !(allocation = memory_find(address)))
		report_stray(attempt, address, "global");
	if (allocation->hidden_size)
		fault(attempt->warp, attempt->ins, attempt->lane, CUDA_ERROR_ILLEGAL_ADDRESS,
		      "%s of a buffer on device %u, to which this device has no peer access",
		      verb(attempt), allocation->device);
	/* Host memory need not start on an aligned address. */
	uint64_t skew = allocation->address & (attempt->request.alignment - 1);
	uint64_t offset = address - allocation->address;
	uint32_t overhang = check_range(attempt, offset + skew, allocation->size + skew,
					allocation->name ? "the variable" : "a global buffer",
					allocation->name);
	bool is_constant = allocation->kind == ALLOCATION_CONSTANT;
	if (is_constant)
		check_writable(attempt, "constant memory");
	return (struct target){ allocation->host + offset,
				is_constant ? SPACE_CONST : SPACE_GLOBAL,
				address,
				NULL,
				overhang,
				NULL };
}

/* The other block that a shared address names, or NULL. */
static struct block *owner_of(const struct attempt *attempt, uint32_t address)
{
	const struct block *user = attempt->warp->block;
	const struct instruction *ins = attempt->ins;
	uint32_t rank = address_rank(user, address);
	if (LIKELY(rank == user->rank))
		return NULL;
	if (rank >= user->cluster->count || (ins->form.space != SPACE_GENERIC &&
					     !strstr(ins->source->mnemonic, ".shared::cluster")))
		report_stray(attempt, address, "shared");
	struct block *owner = user->cluster->blocks[rank];
	if (!owner->live_warps)
		fault(attempt->warp, ins, attempt->lane, CUDA_ERROR_ILLEGAL_ADDRESS,
		      "%s of the shared memory of block (%u,%u,%u), which has exited",
		      verb(attempt), owner->id[0], owner->id[1], owner->id[2]);
	return owner;
}

static struct target locate_shared(const struct attempt *attempt, uint32_t address)
{
	struct block *owner = owner_of(attempt, address),
		     *block = owner ? owner : attempt->warp->block;
	address = owner ? address_at_home(address) : address;
	uint32_t index = address >> SHARED_SPACING_BITS;
	if (index >= block->program->shared.count)
		report_stray(attempt, address, "shared");
	struct shared_region *region = &block->regions[index];
	uint64_t offset = (uint64_t)address - region->address;
	uint32_t overhang = check_range(attempt, offset, region->size, "the shared variable",
					block->program->shared.items[index].symbol->name);
	return (struct target){ block->shared + region->start + offset,
				SPACE_SHARED,
				region->start + offset,
				region,
				overhang,
				owner };
}

static struct target locate_local(const struct attempt *attempt, uint32_t address)
{
	struct warp *warp = attempt->warp;
	uint32_t overhang =
		check_range(attempt, (uint64_t)(int32_t)address, warp->stack_top[attempt->lane],
			    "the thread's local memory", NULL);
	return (struct target){ .host = warp->stack +
					(size_t)attempt->lane * warp->block->program->stack_bytes +
					address,
				.space = SPACE_LOCAL,
				.overhang = overhang };
}

static struct target locate_param(const struct attempt *attempt, uint64_t offset)
{
	const struct grid *grid = attempt->warp->block->grid;
	uint32_t overhang = check_range(attempt, offset, grid->program->kernel->param_bytes,
					"the kernel's parameters", NULL);
	check_writable(attempt, "a kernel's parameter");
	return (struct target){ .host = (uint8_t *)grid->params + offset,
				.space = SPACE_PARAM,
				.overhang = overhang };
}

static bool in_window(uint64_t address, uint64_t window)
{
	return address - window + INT32_MAX < 2 * (uint64_t)UINT32_MAX;
}

struct target access_locate(struct warp *warp, const struct instruction *ins, unsigned lane,
			    uint64_t address, struct request request)
{
	const struct attempt attempt = { warp, ins, lane, request };
	enum space space = request.space;
	if ((space == SPACE_GENERIC || space == SPACE_PARAM) && in_window(address, WINDOW_PARAM))
		return locate_param(&attempt, address - WINDOW_PARAM);
	if (space == SPACE_SHARED || (space == SPACE_GENERIC && in_window(address, WINDOW_SHARED)))
		return locate_shared(&attempt, (uint32_t)address);
	if (space == SPACE_LOCAL || space == SPACE_PARAM ||
	    (space == SPACE_GENERIC && in_window(address, WINDOW_LOCAL)))
		return locate_local(&attempt, (uint32_t)address);
	return locate_global(&attempt, address);
}

/* Where a target's neighbours may lie: from `before` bytes ahead of it, in `size` bytes. */
struct surroundings {
	uint64_t before, size;
};

static struct surroundings surroundings_of(const struct warp *warp, const struct target *target,
					   unsigned lane)
{
	const struct allocation *allocation = memory_nearest(target->address);
	if (target->region)
		return (struct surroundings){ target->address - target->region->start,
					      target->region->size };
	if (target->space == SPACE_GLOBAL && allocation)
		return (struct surroundings){ target->address - allocation->address,
					      allocation->size };
	if (target->space != SPACE_LOCAL)
		return (struct surroundings){ 0 };
	size_t stack = (size_t)lane * warp->block->program->stack_bytes;
	return (struct surroundings){ (uint64_t)(target->host - warp->stack) - stack, 0 };
}

/* A lane that lies in the same variable or buffer as the first needs no search of its own. */
void access_locate_all(struct warp *warp, const struct instruction *ins, unsigned index,
		       uint32_t lanes, struct request request, struct target targets[LANES])
{
	if (!lanes)
		return;
	unsigned first = first_lane(lanes);
	uint64_t origin = access_address(warp, ins, index, 0, first);
	struct target near = targets[first] = access_locate(warp, ins, first, origin, request);
	struct surroundings around = surroundings_of(warp, &near, first);
	bool is_local = near.space == SPACE_LOCAL;
	size_t lane_step = is_local ? warp->block->program->stack_bytes : 0;
	near.overhang = 0;
	EACH_LANE (lane, lanes & (lanes - 1)) {
		uint64_t address = access_address(warp, ins, index, 0, lane),
			 distance = address - origin;
		if (UNLIKELY(distance & (request.alignment - 1) ||
			     !range_fits(around.before + distance, request.size,
					 is_local ? warp->stack_top[lane] : around.size))) {
			targets[lane] = access_locate(warp, ins, lane, address, request);
			continue;
		}
		targets[lane] = near;
		targets[lane].host += (ptrdiff_t)(distance + (lane - first) * lane_step);
		targets[lane].address += distance;
	}
	if (request.space != SPACE_LOCAL && request.space != SPACE_PARAM)
		access_count(warp, targets, lanes, request.size);
}

unsigned count_sectors(const uint64_t addresses[LANES], uint32_t lanes)
{
	uint64_t seen[LANES], hashes[4] = { 0 }; /* a sector with a new hash is a new one */
	unsigned count = 0;
	EACH_LANE (lane, lanes) {
		uint64_t sector = addresses[lane] / SECTOR_BYTES;
		unsigned hash = (uint32_t)sector * 0x9e3779b9 >> 24;
		unsigned i = hashes[hash / 64] >> hash % 64 & 1 ? count : 0;
		while (i && seen[i - 1] != sector)
			i--;
		if (!i)
			seen[count++] = sector;
		hashes[hash / 64] |= UINT64_C(1) << hash % 64;
	}
	return count;
}

/* The hardware serves 128 bytes at a time: a whole warp, or half or a quarter of it for accesses
 * of 8 or 16 bytes. Each further word wanted from one bank costs one more round. */
unsigned count_bank_conflicts(const uint64_t addresses[LANES], uint32_t lanes, uint32_t size)
{
	unsigned width = size <= BANK_BYTES ? LANES : BANKS * BANK_BYTES / size, conflicts = 0;
	for (unsigned first = 0; first < LANES; first += width) {
		uint32_t words[BANKS][LANES];
		uint8_t depth[BANKS] = { 0 }, deepest = 1;
		EACH_LANE (lane, lanes & (uint32_t)(low_bits(width) << first)) {
			uint32_t word = (uint32_t)(addresses[lane] / BANK_BYTES),
				 bank = word % BANKS, i = 0;
			while (i < depth[bank] && words[bank][i] != word)
				i++;
			if (i == depth[bank])
				words[bank][depth[bank]++] = word;
			deepest = depth[bank] > deepest ? depth[bank] : deepest;
		}
		conflicts += deepest - 1u;
	}
	return conflicts;
}

void access_count(struct warp *warp, const struct target targets[LANES], uint32_t lanes,
		  uint32_t size)
{
	uint64_t addresses[LANES] = { 0 }, *counts = warp->block->counts;
	uint32_t global = 0, shared = 0;
	EACH_LANE (lane, lanes) {
		addresses[lane] = targets[lane].address;
		global |= (uint32_t)(targets[lane].space == SPACE_GLOBAL) << lane;
		shared |= (uint32_t)(targets[lane].space == SPACE_SHARED) << lane;
	}
	counts[CPU_COUNT_GLOBAL_BYTES] += (uint64_t)lane_count(global) * size;
	counts[CPU_COUNT_GLOBAL_SECTORS] += count_sectors(addresses, global);
	if (shared)
		counts[CPU_COUNT_BANK_CONFLICTS] += count_bank_conflicts(addresses, shared, size);
}

static void check_remote(struct warp *warp, const struct instruction *ins, unsigned lane,
			 const struct target *target, uint32_t size, bool writes)
{
	const struct flight access = { ins, target->region, (uint32_t)target->address, size,
				       writes };
	remote_races_check(warp, lane, target->owner, &access, false);
}

void access_read(struct warp *warp, const struct instruction *ins, unsigned lane,
		 const struct target *target, void *bytes, uint32_t size)
{
	if (UNLIKELY(target->owner))
		check_remote(warp, ins, lane, target, size, false);
	else if (target->region && warp->block->hazards)
		hazards_read(warp, ins, lane, (uint32_t)target->address, size);
	else if (target->space == SPACE_GLOBAL && warp->block->hazards)
		global_races_lane(warp, ins, lane, target->address, size, false, NULL);
	else if (target->space == SPACE_LOCAL && warp->shadow)
		undefined_access_local(warp, ins, lane, target->host, size, false);
	copy_bytes(bytes, target->host, size);
}

void access_write(struct warp *warp, const struct instruction *ins, unsigned lane,
		  const struct target *target, const void *bytes, uint32_t size)
{
	if (ins->form.is_strong && warp->block->hazards)
		hazards_release_fences(warp->block->hazards);
	if (UNLIKELY(target->owner))
		check_remote(warp, ins, lane, target, size, true);
	else if (target->region && warp->block->hazards)
		hazards_write(warp, ins, lane, target->region, (uint32_t)target->address, size,
			      bytes);
	else if (target->space == SPACE_GLOBAL && warp->block->hazards)
		global_races_lane(warp, ins, lane, target->address, size, true, bytes);
	else if (target->space == SPACE_LOCAL && warp->shadow)
		undefined_access_local(warp, ins, lane, target->host, size, true);
	copy_bytes(target->host, bytes, size);
}
