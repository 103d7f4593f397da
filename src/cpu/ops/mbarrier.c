/* mbarrier.c - barriers in shared memory, which count arrivals and the bytes of bulk copies.
 *
 * A copy reports its bytes as late as PTX allows: when a thread waits for a phase that nothing
 * else holds up. So a kernel that waits for too few bytes finds the rest still in flight.
 */
#include "cpu/ops/mbarrier.h"

#include "cpu/ops/row.h"
#include "cpu/run/cluster.h"
#include "cpu/run/hazards.h"
#include "cpu/run/pending.h"
#include "cpu/run/remote_races.h"

#include <string.h>

enum { MOST_COUNT = (1 << 20) - 1 };

/* What a barrier's eight bytes hold here. PTX leaves that open. */
struct mbarrier {
	uint64_t pending : 20, expected : 20, phase : 1;
	int64_t bytes : 23; /* expected and not yet reported */
};

struct target mbarrier_locate(struct warp *warp, const struct instruction *ins, unsigned lane,
			      uint64_t address, enum space space)
{
	struct target target =
		access_locate(warp, ins, lane, address, (struct request){ space, 8, 8, true });
	if (!target.region)
		fault(warp, ins, lane, CUDA_ERROR_INVALID_ADDRESS_SPACE,
		      "an mbarrier outside shared memory");
	return target;
}

static uint64_t address_of(struct warp *warp, const struct instruction *ins, unsigned lane)
{
	return access_address(warp, ins, ins->operands[0].role == ROLE_WRITE, 0, lane);
}

static struct target locate(struct warp *warp, const struct instruction *ins, unsigned lane)
{
	return mbarrier_locate(warp, ins, lane, address_of(warp, ins, lane), ins->form.space);
}

static struct target locate_own(struct warp *warp, const struct instruction *ins, unsigned lane)
{
	struct target target = locate(warp, ins, lane);
	if (target.owner)
		fault(warp, ins, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a thread may only arrive at the mbarrier of another block");
	return target;
}

static void end_phase_if_complete(struct mbarrier *barrier)
{
	if (barrier->pending || barrier->bytes)
		return;
	barrier->pending = barrier->expected;
	barrier->phase = !barrier->phase;
}

/* Lets the barrier's copies report, oldest first, until its phase ends. */
static void complete_copies(struct warp *warp, unsigned lane, uint8_t *host,
			    struct mbarrier *barrier)
{
	struct pending *pending = pending_of(warp->block);
	size_t kept = 0, count = pending->incoming.count;
	for (size_t i = 0; i < count; i++) {
		const struct incoming_copy *copy = &pending->incoming.items[i];
		if (copy->barrier != host || barrier->pending) {
			pending->incoming.items[kept++] = *copy;
			continue;
		}
		in_flight_end(warp, lane, &copy->flight);
		barrier->bytes -= copy->flight.size;
		end_phase_if_complete(barrier);
	}
	pending->incoming.count = kept;
	if (kept == count)
		return;
	memcpy(host, barrier, sizeof(*barrier));
	warp->block->cluster->signals++;
	hazards_release(warp);
}

/* Returns the state from before. */
static uint64_t update(struct warp *warp, const struct instruction *ins, unsigned lane,
		       uint32_t arrivals, int64_t bytes)
{
	struct target target = locate(warp, ins, lane);
	struct mbarrier barrier;
	uint64_t before;
	access_read(warp, ins, lane, &target, &barrier, sizeof(barrier));
	if (arrivals && !barrier.pending && !target.owner)
		complete_copies(warp, lane, target.host, &barrier);
	if (arrivals > barrier.pending)
		fault(warp, ins, lane, CUDA_ERROR_LAUNCH_FAILED,
		      "%u arrivals at an mbarrier that expects %u more", arrivals,
		      (unsigned)barrier.pending);
	bytes += barrier.bytes;
	if (bytes < -MOST_COUNT || bytes > MOST_COUNT)
		fault(warp, ins, lane, CUDA_ERROR_LAUNCH_FAILED,
		      "an mbarrier cannot count %lld bytes", (long long)bytes);
	memcpy(&before, &barrier, sizeof(before));
	barrier.expected -= HAS(ins, arrive_drop) ? arrivals : 0;
	barrier.pending -= arrivals;
	barrier.bytes = bytes;
	end_phase_if_complete(&barrier);
	access_write(warp, ins, lane, &target, &barrier, sizeof(barrier));
	warp->block->cluster->signals++;
	return before;
}

void mbarrier_arrive_once(struct warp *warp, const struct instruction *ins, unsigned lane)
{
	update(warp, ins, lane, 1, 0);
}

#define MBARRIER .flags = ROW_ACCESSES | ROW_ATOMIC
#define WHERE " cta|cluster? SHARED? b64"

/* Copies that have not reported to the old barrier stay in flight for good. */
WARPWIDE(mbarrier_init, MEMORY, "mbarrier init|inval SHARED? b64", "m0 sw?", MBARRIER)
{
	const struct pending *pending = warp->block->pending;
	EACH_LANE (lane, warp->active) {
		struct target target = locate_own(warp, ins, lane);
		uint32_t count = slot_at(warp, ins->op[1])[lane];
		if (ins->group[1] && count - 1 >= MOST_COUNT)
			fault(warp, ins, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
			      "an mbarrier cannot expect %u arrivals", count);
		struct mbarrier barrier = { .pending = count, .expected = count };
		access_write(warp, ins, lane, &target, &barrier, sizeof(barrier));
		for (size_t i = 0; i < pending->incoming.count; i++)
			if (pending->incoming.items[i].barrier == target.host)
				pending->incoming.items[i].barrier = NULL;
	}
}

WARPWIDE(mbarrier_arrive, MEMORY, "mbarrier arrive|arrive_drop noComplete? release|relaxed?" WHERE,
	 "d0 m0 sw?", MBARRIER)
{
	remote_races_release(warp, ins);
	EACH_LANE (lane, warp->active)
		operand_set(warp, &ins->operands[0], lane,
			    update(warp, ins, lane,
				   ins->group[2] ? slot_at(warp, ins->op[2])[lane] : 1, 0));
}

WARPWIDE(mbarrier_arrive_expect, MEMORY,
	 "mbarrier arrive|arrive_drop expect_tx release|relaxed?" WHERE, "d0 m0 sw", MBARRIER)
{
	remote_races_release(warp, ins);
	EACH_LANE (lane, warp->active)
		operand_set(warp, &ins->operands[0], lane,
			    update(warp, ins, lane, 1, slot_at(warp, ins->op[2])[lane]));
}

WARPWIDE(mbarrier_expect, MEMORY, "mbarrier expect_tx relaxed?" WHERE, "m0 sw", MBARRIER)
{
	EACH_LANE (lane, warp->active)
		update(warp, ins, lane, 0, slot_at(warp, ins->op[1])[lane]);
}

WARPWIDE(mbarrier_complete, MEMORY, "mbarrier complete_tx relaxed?" WHERE, "m0 sw", MBARRIER)
{
	EACH_LANE (lane, warp->active)
		update(warp, ins, lane, 0, -(int64_t)slot_at(warp, ins->op[1])[lane]);
}

static bool has_ended(struct warp *warp, const struct instruction *ins, unsigned lane,
		      uint64_t given, struct mbarrier *now)
{
	struct target target = locate_own(warp, ins, lane);
	struct mbarrier then;
	memcpy(&then, &given, sizeof(then));
	bool phase = HAS(ins, parity) ? given & 1 : then.phase;
	access_read(warp, ins, lane, &target, now, sizeof(*now));
	if (now->phase == phase && !now->pending)
		complete_copies(warp, lane, target.host, now);
	return now->phase != phase;
}

/* Most often the whole warp asks the same, and one lane answers for the others. */
static void test_phase(struct warp *warp, const struct instruction *ins)
{
	struct mbarrier now, unfinished = { 0 };
	uint64_t asked[2] = { 0 };
	uint32_t ended = 0;
	bool answer = false;
	EACH_LANE (lane, warp->active) {
		const uint64_t asks[2] = { address_of(warp, ins, lane),
					   operand_get(warp, &ins->operands[2], lane) };
		if (lane == first_lane(warp->active) || memcmp(asks, asked, sizeof(asks)) != 0) {
			answer = has_ended(warp, ins, lane, asks[1], &now);
			unfinished = answer ? unfinished : now;
			memcpy(asked, asks, sizeof(asks));
		}
		ended |= (uint32_t)answer << lane;
	}
	*slot_at(warp, ins->op[0]) = ended;
	if (ended)
		remote_races_acquire(warp);
	if (ended != warp->active && pending_note_failed_wait(warp))
		fault(warp, ins, first_lane(warp->active & ~ended), CUDA_ERROR_LAUNCH_FAILED,
		      "a wait can never end: its mbarrier expects %u more arrivals and %d more bytes",
		      (unsigned)unfinished.pending, (int)unfinished.bytes);
}

ROW(mbarrier_wait, MEMORY, "mbarrier test_wait|try_wait acquire|relaxed?" WHERE, "dp m0 s0 sw?",
    MBARRIER, .run = test_phase);
ROW(mbarrier_wait_parity, MEMORY, "mbarrier test_wait|try_wait parity acquire|relaxed?" WHERE,
    "dp m0 sw sw?", MBARRIER, .run = test_phase);

SCALAR(mbarrier_pending, OTHER, "mbarrier pending_count b64", "dw s0")
{
	struct mbarrier state;
	memcpy(&state, &x->a, sizeof(state));
	return state.pending;
}
