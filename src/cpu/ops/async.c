/* async.c - cp.async, the copy of a few bytes by each thread.
 *
 * A copy lands as late as PTX allows, when its thread waits for it. So a kernel that forgets to
 * wait reads old or unwritten data every time, and not only on an unlucky day.
 */
#include "cpu/ops/mbarrier.h"
#include "cpu/ops/row.h"
#include "cpu/run/access.h"
#include "cpu/run/hazards.h"
#include "cpu/run/in_flight.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COPIES = 1024 };

/* One cp.async of a warp. */
struct copy {
	const struct instruction *ins;
	uint32_t lanes, size; /* the lanes whose bytes have yet to land */
	uint32_t group[LANES];
	struct target to[LANES];
	uint8_t bytes[LANES][16];
};

static struct flight flight_of(const struct copy *copy, unsigned lane)
{
	return (struct flight){ copy->ins, copy->to[lane].region, (uint32_t)copy->to[lane].address,
				copy->size, true };
}

/* Lands the copies of `lanes`, except those of the `kept` newest groups; with -1, all. */
static void land(struct warp *warp, uint32_t lanes, int64_t kept)
{
	struct copy_queue *queue = &warp->copies;
	uint32_t left = 0;
	for (struct copy *copy = queue->at; copy && copy < queue->at + queue->count; copy++) {
		EACH_LANE (lane, copy->lanes & lanes) {
			if (queue->committed[lane] - copy->group[lane] <= kept)
				continue;
			const struct flight flight = flight_of(copy, lane);
			in_flight_end(warp, lane, &flight);
			memcpy(copy->to[lane].host, copy->bytes[lane], copy->size);
			copy->lanes &= ~(1u << lane);
		}
		if (copy->lanes && copy != &queue->at[left++])
			queue->at[left - 1] = *copy;
	}
	queue->count = left;
}

static struct copy *add_copy(struct warp *warp, const struct instruction *ins)
{
	struct copy_queue *queue = &warp->copies;
	if (queue->count == MOST_COPIES)
		land(warp, ALL_LANES, -1);
	if (queue->count == queue->capacity) {
		struct copy *larger =
			realloc(queue->at, (2 * queue->capacity + 4) * sizeof(*larger));
		if (!larger)
			fault(warp, ins, first_lane(warp->active), CUDA_ERROR_OUT_OF_MEMORY,
			      "the CPU device has no memory for a copy");
		queue->at = larger;
		queue->capacity = 2 * queue->capacity + 4;
	}
	return &queue->at[queue->count++];
}

/* The fourth operand is a number of bytes to read, or a predicate that says to read none. */
static uint32_t bytes_to_read(struct warp *warp, const struct instruction *ins, unsigned lane,
			      uint32_t size)
{
	uint64_t given = ins->group[3] ? operand_get(warp, &ins->operands[3], lane) : size;
	if (ins->operands[3].type == TYPE_PRED)
		return given ? 0 : size;
	if (given > size)
		fault(warp, ins, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a copy of %u bytes is told to read %u", size, (uint32_t)given);
	return (uint32_t)given;
}

WARPWIDE(cp_async, MEMORY, "cp async ca|cg SHARED global HINT? PREFETCH?", "m0 m0 sw s*?",
	 .flags = ROW_ACCESSES | ROW_STORES)
{
	uint32_t size = slot_at(warp, ins->op[2])[first_lane(warp->active)], reading = 0;
	if (size != 16 && (HAS(ins, cg) || (size != 4 && size != 8)))
		fault(warp, ins, first_lane(warp->active), CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a copy cannot have %u bytes", size);
	struct copy *copy = add_copy(warp, ins);
	struct target from[LANES];
	*copy = (struct copy){ .ins = ins, .lanes = warp->active, .size = size };
	access_locate_all(warp, ins, 0, warp->active,
			  (struct request){ SPACE_SHARED, size, size, true }, copy->to);
	EACH_LANE (lane, warp->active) {
		uint32_t count = bytes_to_read(warp, ins, lane, size);
		copy->group[lane] = warp->copies.committed[lane];
		const struct flight flight = flight_of(copy, lane);
		in_flight_begin(warp, lane, &flight);
		if (!count)
			continue;
		from[lane] = access_locate(warp, ins, lane, access_address(warp, ins, 1, 1, lane),
					   (struct request){ SPACE_GLOBAL, count, size, false });
		memcpy(copy->bytes[lane], from[lane].host, count);
		reading |= 1u << lane;
	}
	access_count(warp, from, reading, size);
}

WARPWIDE(cp_commit, MEMORY, "cp async commit_group", "")
{
	(void)ins;
	EACH_LANE (lane, warp->active)
		warp->copies.committed[lane]++;
}

WARPWIDE(cp_wait_group, MEMORY, "cp async wait_group", "sw")
{
	land(warp, warp->active, slot_at(warp, ins->op[0])[first_lane(warp->active)]);
}

WARPWIDE(cp_wait_all, MEMORY, "cp async wait_all", "")
{
	(void)ins;
	land(warp, warp->active, -1);
}

/* Without .noinc it also raises the count by one, so nothing is left but to land the copies. */
WARPWIDE(cp_arrive, MEMORY, "cp async mbarrier arrive noinc? SHARED? b64", "m0",
	 .flags = ROW_ACCESSES | ROW_ATOMIC)
{
	land(warp, warp->active, -1);
	hazards_release(warp);
	EACH_LANE (lane, HAS(ins, noinc) ? warp->active : 0)
		mbarrier_arrive_once(warp, ins, lane);
}
