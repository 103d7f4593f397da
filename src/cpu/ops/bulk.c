/* bulk.c - cp.async.bulk and its kin: whole ranges that one thread copies. See run/pending.h. */
#include "cpu/ops/bulk.h"

#include "cpu/ops/atomic.h"
#include "cpu/ops/mbarrier.h"
#include "cpu/ops/row.h"
#include "cpu/run/async_proxy.h"
#include "cpu/run/cluster.h"
#include "cpu/run/global_races.h"
#include "cpu/run/pending.h"
#include "cpu/run/remote_races.h"

#include <string.h>

enum { MOST_PENDING_COPIES = 1 << 16, SECTOR_BYTES = 32 };

uint64_t bulk_operand(const struct bulk_copy *copy, unsigned index)
{
	const struct operand *operand = copy->ins->operands;
	for (unsigned i = 0; i < index; i++)
		operand += copy->ins->group[i];
	return operand_get(copy->warp, operand, copy->lane);
}

/* `stored` is NULL for a read. */
static uint8_t *locate_global(const struct bulk_copy *copy, uint64_t address, uint32_t size,
			      const uint8_t *stored)
{
	uint64_t *counts = copy->warp->block->counts;
	struct target target =
		access_locate(copy->warp, copy->ins, copy->lane, address,
			      (struct request){ SPACE_GLOBAL, size, PIECE_BYTES, stored });
	if (copy->warp->block->hazards && target.space == SPACE_GLOBAL)
		global_races_lane(copy->warp, copy->ins, copy->lane, address, size, stored,
				  copy->reduced ? NULL : stored);
	counts[CPU_COUNT_GLOBAL_BYTES] += size;
	counts[CPU_COUNT_GLOBAL_SECTORS] +=
		(address % SECTOR_BYTES + size + SECTOR_BYTES - 1) / SECTOR_BYTES;
	return target.host;
}

static void store(const struct bulk_copy *copy, uint8_t *to, const uint8_t *from, uint32_t size)
{
	if (!copy->reduced) {
		memmove(to, from, size);
		return;
	}
	for (uint32_t at = 0, element = type_bits(copy->reduced) / 8; at < size; at += element) {
		uint64_t old = 0, more = 0;
		memcpy(&old, to + at, element);
		memcpy(&more, from + at, element);
		old = atomic_combine(copy->ins, copy->reduced, copy->flushes,
				     type_extend(copy->reduced, old),
				     type_extend(copy->reduced, more));
		memcpy(to + at, &old, element);
	}
}

const uint8_t *bulk_load_global(const struct bulk_copy *copy, uint64_t address, uint32_t size)
{
	return locate_global(copy, address, size, NULL);
}

void bulk_store_global(const struct bulk_copy *copy, uint64_t address, const uint8_t *bytes,
		       uint32_t size)
{
	store(copy, locate_global(copy, address, size, bytes), bytes, size);
}

static struct target locate_shared(const struct bulk_copy *copy, uint32_t address, bool writes,
				   struct flight *flight)
{
	struct target target = access_locate(
		copy->warp, copy->ins, copy->lane, address,
		(struct request){ SPACE_SHARED, copy->size, copy->alignment, writes });
	*flight = (struct flight){ copy->ins, target.region, (uint32_t)target.address, copy->size,
				   writes };
	return target;
}

static void check_room(const struct bulk_copy *copy, size_t pending)
{
	if (pending >= MOST_PENDING_COPIES)
		fault(copy->warp, copy->ins, copy->lane, CUDA_ERROR_NOT_SUPPORTED,
		      "the CPU device holds at most %d bulk copies that nothing has waited for",
		      MOST_PENDING_COPIES);
}

static void deliver_to(const struct bulk_copy *copy, const uint8_t *bytes, uint32_t address,
		       uint32_t barrier_address)
{
	struct warp *warp = copy->warp;
	struct incoming_copy incoming;
	struct target to = locate_shared(copy, address, true, &incoming.flight),
		      barrier = mbarrier_locate(warp, copy->ins, copy->lane, barrier_address,
						SPACE_SHARED);
	if (barrier.owner != to.owner)
		fault(warp, copy->ins, copy->lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a copy's destination and its mbarrier lie in different blocks");
	struct pending *pending = pending_of(to.owner ? to.owner : warp->block);
	check_room(copy, pending->incoming.count);
	if (to.owner)
		remote_races_check(warp, copy->lane, to.owner, &incoming.flight, true);
	else
		in_flight_begin(warp, copy->lane, &incoming.flight);
	/* Whoever sees it complete has its reading of the source behind them. */
	remote_races_release(warp, copy->ins);
	store(copy, to.host, bytes, copy->size);
	incoming.barrier = barrier.host;
	VEC_PUSH(pending->incoming, incoming);
	warp->block->cluster->signals++;
}

void bulk_deliver(const struct bulk_copy *copy, const uint8_t *bytes, unsigned barrier,
		  unsigned mask)
{
	const struct block *block = copy->warp->block;
	uint32_t to = (uint32_t)bulk_operand(copy, 0), gate = (uint32_t)bulk_operand(copy, barrier);
	if (!copy->ins->group[mask]) {
		deliver_to(copy, bytes, to, gate);
		return;
	}
	EACH_LANE (rank, (uint16_t)bulk_operand(copy, mask))
		deliver_to(copy, bytes, address_in_block(block, to, rank),
			   address_in_block(block, gate, rank));
}

static const uint8_t *begin_reading(const struct bulk_copy *copy, struct flight *flight)
{
	struct target from = locate_shared(copy, (uint32_t)bulk_operand(copy, 1), false, flight);
	if (from.owner)
		fault(copy->warp, copy->ins, copy->lane, CUDA_ERROR_ILLEGAL_ADDRESS,
		      "a bulk copy cannot read the shared memory of another block");
	in_flight_begin(copy->warp, copy->lane, flight);
	async_proxy_check(copy->warp, copy->lane, flight);
	return from.host;
}

const uint8_t *bulk_send(const struct bulk_copy *copy)
{
	struct warp *warp = copy->warp;
	struct pending *pending = pending_of(warp->block);
	struct outgoing_copy outgoing = { .thread = warp->index * LANES + copy->lane,
					  .group = pending_of_warp(warp)->bulk_groups[copy->lane] };
	check_room(copy, pending->outgoing.count);
	const uint8_t *bytes = begin_reading(copy, &outgoing.flight);
	VEC_PUSH(pending->outgoing, outgoing);
	return bytes;
}

/* The size is the third operand. Only a reduction names a type. */
static struct bulk_copy plain_copy(struct warp *warp, const struct instruction *ins, unsigned lane)
{
	uint32_t size = slot_at(warp, ins->op[2])[lane];
	if (size % PIECE_BYTES)
		fault(warp, ins, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a bulk copy of %u bytes: its size must be a multiple of %d", size,
		      PIECE_BYTES);
	return (struct bulk_copy){ warp, ins, lane, size, PIECE_BYTES, ins->form.type[0], false };
}

static void copy_from_global(struct warp *warp, const struct instruction *ins)
{
	EACH_LANE (lane, warp->active) {
		struct bulk_copy copy = plain_copy(warp, ins, lane);
		if (copy.size)
			bulk_deliver(&copy,
				     bulk_load_global(&copy, bulk_operand(&copy, 1), copy.size), 3,
				     4);
	}
}

static void copy_to_global(struct warp *warp, const struct instruction *ins)
{
	EACH_LANE (lane, warp->active) {
		struct bulk_copy copy = plain_copy(warp, ins, lane);
		if (copy.size)
			bulk_store_global(&copy, bulk_operand(&copy, 0), bulk_send(&copy),
					  copy.size);
	}
}

/* Only the receiver learns when it has ended, so its source is not watched. */
static void copy_between_blocks(struct warp *warp, const struct instruction *ins)
{
	EACH_LANE (lane, warp->active) {
		struct bulk_copy copy = plain_copy(warp, ins, lane);
		struct flight source;
		const uint8_t *bytes = begin_reading(&copy, &source);
		in_flight_end(warp, lane, &source);
		bulk_deliver(&copy, bytes, 3, 4);
	}
}

#define REPORTS " mbarrier::complete_tx::bytes "
#define COMBINES " add|min|max|inc|dec|BOOL "

ROW(bulk_load, MEMORY, "cp async bulk SHARED global" REPORTS "HINT?", "as ag sw as",
    .run = copy_from_global);
ROW(bulk_multicast, MEMORY, "cp async bulk SHARED global" REPORTS "multicast::cluster HINT?",
    "as ag sw as s*", .run = copy_from_global);
ROW(bulk_store, MEMORY, "cp async bulk global SHARED bulk_group HINT?", "ag as sw",
    .flags = ROW_STORES, .run = copy_to_global);
ROW(bulk_between, MEMORY, "cp async bulk SHARED SHARED" REPORTS "HINT?", "as as sw as",
    .run = copy_between_blocks);
ROW(bulk_reduce, MEMORY,
    "cp reduce async bulk global SHARED bulk_group HINT?" COMBINES "noftz? WORD|LONG|FLOAT",
    "ag as sw", .flags = ROW_ACCESSES | ROW_STORES | ROW_ATOMIC, .run = copy_to_global);
ROW(bulk_reduce_between, MEMORY,
    "cp reduce async bulk SHARED SHARED" REPORTS "WORD|LONG" COMBINES "HINT?", "as as sw as",
    .flags = ROW_ATOMIC, .run = copy_between_blocks);

/* st.async and red.async: the registers' values are the bytes to copy. */
static void copy_registers(struct warp *warp, const struct instruction *ins)
{
	uint32_t element = type_bits(ins->form.type[0]) / 8, size = element * ins->group[1];
	enum type reduced = ins->form.row->flags & ROW_ATOMIC ? ins->form.type[0] : TYPE_NONE;
	EACH_LANE (lane, warp->active) {
		uint8_t bytes[PIECE_BYTES];
		for (unsigned i = 0; i < ins->group[1]; i++) {
			uint64_t value = operand_get(warp, &ins->operands[1 + i], lane);
			memcpy(bytes + i * element, &value, element);
		}
		bulk_deliver(&(struct bulk_copy){ warp, ins, lane, size, size, reduced, false },
			     bytes, 2, 3);
	}
}

static const char *check_registers(struct instruction *ins)
{
	return ins->group[1] == ins->form.vector &&
			       type_bits(ins->form.type[0]) * ins->form.vector <= 8 * PIECE_BYTES
		       ? NULL
		       : "its vector does not have the elements that it says, or has too many";
}

/* The low half of a generic address in shared memory is the shared address. */
ROW(store_async, MEMORY, "st async weak? cluster? SHARED?" REPORTS "v2|v4? WORD|LONG|f32|f64",
    "as S0 as", .run = copy_registers, .prepare = check_registers);
ROW(reduce_async, MEMORY, "red async relaxed cluster SHARED?" REPORTS "WORD|LONG" COMBINES "HINT?",
    "as S0 as", .flags = ROW_ATOMIC, .run = copy_registers, .prepare = check_registers);

WARPWIDE(bulk_commit, MEMORY, "cp async bulk commit_group", "")
{
	(void)ins;
	EACH_LANE (lane, warp->active)
		pending_of_warp(warp)->bulk_groups[lane]++;
}

WARPWIDE(bulk_wait, MEMORY, "cp async bulk wait_group read?", "sw")
{
	struct pending *pending = pending_of(warp->block);
	const uint32_t *committed = pending_of_warp(warp)->bulk_groups;
	size_t kept = 0;
	for (size_t i = 0; i < pending->outgoing.count; i++) {
		const struct outgoing_copy *copy = &pending->outgoing.items[i];
		unsigned lane = copy->thread % LANES;
		if (copy->thread / LANES == warp->index && warp->active >> lane & 1 &&
		    committed[lane] - copy->group > slot_at(warp, ins->op[0])[lane])
			in_flight_end(warp, lane, &copy->flight);
		else
			pending->outgoing.items[kept++] = *copy;
	}
	pending->outgoing.count = kept;
}

WARPWIDE(fence_proxy_async, MEMORY, "fence proxy async SHARED?", "")
{
	(void)ins;
	async_proxy_fence(warp);
}

ROW(fence_proxy_restricted, MEMORY, "fence proxy async::generic acquire|release RESTRICTED cluster",
    "", .run = fence_proxy_async);

/* Despite its name, an ordinary store. It clears a range. */
WARPWIDE(store_zeros, MEMORY, "st bulk weak? shared::cta?", "as s* s*")
{
	static const uint64_t zero;
	EACH_LANE (lane, warp->active) {
		uint32_t size = slot_at(warp, ins->op[1])[lane];
		if (size % sizeof(zero))
			fault(warp, ins, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
			      "a bulk store of %u bytes: its size must be a multiple of 8", size);
		for (uint32_t at = 0; at < size; at += sizeof(zero)) {
			struct target to = access_locate(
				warp, ins, lane, slot_at(warp, ins->op[0])[lane] + at,
				(struct request){ SPACE_SHARED, sizeof(zero), sizeof(zero), true });
			access_write(warp, ins, lane, &to, &zero, sizeof(zero));
		}
	}
}
