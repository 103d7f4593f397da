/* async.c - cp.async and the barriers in shared memory that go with it.
 *
 * A copy lands as late as PTX allows, when its thread waits for it. So a kernel that forgets to
 * wait reads old or unwritten data every time, and not only on an unlucky day.
 */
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

/* What a barrier's eight bytes hold here. PTX leaves that open. */
struct mbarrier {
	uint32_t pending;
	uint32_t expected : 31, phase : 1;
};

static struct target locate_barrier(struct warp *warp, const struct instruction *ins, unsigned lane)
{
	unsigned index = ins->operands[0].role == ROLE_WRITE;
	struct target target =
		access_locate(warp, ins, lane, access_address(warp, ins, index, 0, lane),
			      (struct request){ ins->form.space, 8, 8, true });
	if (!target.region)
		fault(warp, ins, lane, CUDA_ERROR_INVALID_ADDRESS_SPACE,
		      "an mbarrier outside shared memory");
	return target;
}

/* Returns the state from before. The last arrival starts the next phase. */
static uint64_t arrive(struct warp *warp, const struct instruction *ins, unsigned lane,
		       uint32_t count)
{
	struct target target = locate_barrier(warp, ins, lane);
	struct mbarrier barrier;
	uint64_t before;
	access_read(warp, ins, lane, &target, &before, sizeof(before));
	memcpy(&barrier, &before, sizeof(barrier));
	if (count > barrier.pending)
		fault(warp, ins, lane, CUDA_ERROR_LAUNCH_FAILED,
		      "%u arrivals at an mbarrier that expects %u more", count, barrier.pending);
	barrier.expected -= HAS(ins, arrive_drop) ? count : 0;
	barrier.pending -= count;
	if (!barrier.pending)
		barrier = (struct mbarrier){ barrier.expected, barrier.expected, !barrier.phase };
	access_write(warp, ins, lane, &target, &barrier, sizeof(barrier));
	return before;
}

#define MBARRIER .flags = ROW_ACCESSES | ROW_ATOMIC

WARPWIDE(mbarrier_init, MEMORY, "mbarrier init|inval SHARED? b64", "m0 sw?", MBARRIER)
{
	EACH_LANE (lane, warp->active) {
		struct target target = locate_barrier(warp, ins, lane);
		uint32_t count = slot_at(warp, ins->op[1])[lane];
		access_write(warp, ins, lane, &target, &(struct mbarrier){ count, count, 0 },
			     sizeof(struct mbarrier));
	}
}

WARPWIDE(mbarrier_arrive, MEMORY,
	 "mbarrier arrive|arrive_drop noComplete? release|relaxed? cta? SHARED? b64", "d0 m0 sw?",
	 MBARRIER)
{
	hazards_release(warp);
	EACH_LANE (lane, warp->active)
		operand_set(warp, &ins->operands[0], lane,
			    arrive(warp, ins, lane,
				   ins->group[2] ? slot_at(warp, ins->op[2])[lane] : 1));
}

/* Without .noinc it also raises the count by one, so nothing is left but to land the copies. */
WARPWIDE(cp_arrive, MEMORY, "cp async mbarrier arrive noinc? SHARED? b64", "m0", MBARRIER)
{
	land(warp, warp->active, -1);
	hazards_release(warp);
	EACH_LANE (lane, HAS(ins, noinc) ? warp->active : 0)
		arrive(warp, ins, lane, 1);
}

static void test_phase(struct warp *warp, const struct instruction *ins)
{
	EACH_LANE (lane, warp->active) {
		struct target target = locate_barrier(warp, ins, lane);
		uint64_t given = operand_get(warp, &ins->operands[2], lane);
		struct mbarrier now, then;
		access_read(warp, ins, lane, &target, &now, sizeof(now));
		memcpy(&then, &given, sizeof(then));
		operand_set(warp, &ins->operands[0], lane,
			    now.phase != (HAS(ins, parity) ? given & 1 : then.phase));
	}
	hazards_acquire(warp);
}

ROW(mbarrier_wait, MEMORY, "mbarrier test_wait|try_wait acquire|relaxed? cta? SHARED? b64",
    "dp m0 s0 sw?", MBARRIER, .run = test_phase);
ROW(mbarrier_wait_parity, MEMORY,
    "mbarrier test_wait|try_wait parity acquire|relaxed? cta? SHARED? b64", "dp m0 sw sw?",
    MBARRIER, .run = test_phase);

SCALAR(mbarrier_pending, OTHER, "mbarrier pending_count b64", "dw s0")
{
	struct mbarrier state;
	memcpy(&state, &x->a, sizeof(state));
	return state.pending;
}
