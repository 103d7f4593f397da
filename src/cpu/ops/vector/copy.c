/* copy.c - cp.async.
 *
 * A copy lands as late as PTX allows, when its thread waits for it. So a kernel that forgets to
 * wait reads old or unwritten data every time, and not only on an unlucky day.
 */
#include "cpu/ops/vector/pattern.h"
#include "cpu/ops/vector/watch.h"
#include "cpu/run/global_races.h"

#include "cpu/ops/mbarrier.h"

#include <stdlib.h>

enum { MOST_COPIES = 1024 };
enum copy_operand { TO, FROM, SIZE, BYTES_TO_READ };

/* One cp.async of a warp, to one variable. */
struct copy {
	struct warp_flight flight; /* of the lanes whose bytes have yet to land */
	uint32_t group[LANES];
	quad bytes[LANES];
	uint32_t watched;     /* lanes whose source the launch may write */
	uint64_t from[LANES]; /* of those */
	uint32_t in_turn;     /* at[i].in_turn is the place of the i-th oldest copy */
};

/* The places of landed copies follow those in use, so no copy ever has to move. */
static struct copy *copy_in_turn(const struct copy_queue *queue, uint32_t turn)
{
	return &queue->at[queue->at[turn].in_turn];
}

/* The lanes whose copy is not in one of their `kept` newest groups. */
static uint32_t due_lanes(const struct copy_queue *queue, const struct copy *copy, uint32_t lanes,
			  int64_t kept)
{
	uint32_t due = 0;
	EACH_LANE (lane, lanes) {
		bool is_due = queue->committed[lane] - copy->group[lane] > kept;
		if (!queue->is_uneven)
			return is_due ? lanes : 0;
		due |= (uint32_t)is_due << lane;
	}
	return due;
}

/* Copies to one place land in any order, which is harmless only if they hold the same bytes. */
OUT_OF_LINE void land_and_compare(struct warp *warp, const struct copy *copy, uint32_t lanes,
				  uint32_t repeated)
{
	const struct warp_flight *flight = &copy->flight;
	EACH_LANE (lane, lanes) {
		uint8_t *place = warp->block->shared + flight->offset[lane];
		const struct hazard hazard = { .kind = HAZARD_IN_FLIGHT,
					       .site = site_of(flight->ins),
					       .lane = lane };
		if (repeated >> lane & 1 && memcmp(place, &copy->bytes[lane], flight->size) != 0 &&
		    !hazard_is_known(warp->block, &hazard))
			hazard_report(
				warp, &hazard,
				"a copy to shared memory, at %s, while a copy of other bytes to it is in flight",
				hazards_name_place(warp->block, flight->offset[lane]).text);
		memcpy(place, &copy->bytes[lane], flight->size);
	}
}

static void land_lanes(struct warp *warp, struct copy *copy, uint32_t lanes)
{
	struct warp_flight *flight = &copy->flight;
	uint8_t *shared = warp->block->shared;
	uint32_t repeated = warp->block->hazards ? watch_landing(warp, flight, lanes) : 0;
	EACH_LANE (lane, lanes & copy->watched)
		global_races_check_source(warp, flight->ins, lane, copy->from[lane],
					  (const uint8_t *)&copy->bytes[lane], flight->size);
	if (UNLIKELY(repeated))
		land_and_compare(warp, copy, lanes, repeated);
	else if (lanes == ALL_LANES && flight->size == sizeof(quad))
		FOR_UNROLLED (unsigned lane = 0; lane < LANES; lane++)
			memcpy(shared + flight->offset[lane], &copy->bytes[lane], sizeof(quad));
	else
		EACH_LANE (lane, lanes)
			memcpy(shared + flight->offset[lane], &copy->bytes[lane], flight->size);
	flight->lanes &= ~lanes;
}

/* Lands the copies of `lanes`, except those of the `kept` newest groups; with -1, all. */
static void land(struct warp *warp, uint32_t lanes, int64_t kept)
{
	struct copy_queue *queue = &warp->copies;
	uint32_t left = 0;
	for (uint32_t i = 0; i < queue->count; i++) {
		struct copy *copy = copy_in_turn(queue, i);
		uint32_t due = due_lanes(queue, copy, copy->flight.lanes & lanes, kept);
		if (due)
			land_lanes(warp, copy, due);
		if (!copy->flight.lanes)
			continue;
		queue->at[i].in_turn = queue->at[left].in_turn;
		queue->at[left++].in_turn = (uint32_t)(copy - queue->at);
	}
	queue->count = left;
}

OUT_OF_LINE void make_room(struct warp *warp, const struct instruction *ins)
{
	struct copy_queue *queue = &warp->copies;
	if (queue->count >= MOST_COPIES) {
		land(warp, ALL_LANES, -1);
		return;
	}
	struct copy *larger = realloc(queue->at, (2 * queue->capacity + 4) * sizeof(*larger));
	if (!larger)
		fault(warp, ins, first_lane(warp->active), CUDA_ERROR_OUT_OF_MEMORY,
		      "the CPU device has no memory for a copy");
	queue->at = larger;
	queue->capacity = 2 * queue->capacity + 4;
	for (uint32_t i = queue->count; i < queue->capacity; i++)
		larger[i].in_turn = i;
}

static struct copy *add_copy(struct warp *warp, const struct instruction *ins, uint32_t lanes,
			     uint32_t size, struct shared_region *region)
{
	struct copy_queue *queue = &warp->copies;
	if (queue->count == queue->capacity)
		make_room(warp, ins);
	struct copy *copy = copy_in_turn(queue, queue->count++);
	copy->flight.ins = ins;
	copy->flight.region = region;
	copy->flight.lanes = lanes;
	copy->flight.size = size;
	copy->watched = 0;
	memcpy(copy->group, queue->committed, sizeof(copy->group));
	return copy;
}

/* The last operand is a number of bytes to read, or a predicate that says to read none. */
static uint32_t bytes_to_read(struct warp *warp, const struct instruction *ins, unsigned lane,
			      uint32_t size)
{
	const struct operand *operand = &ins->operands[BYTES_TO_READ];
	uint64_t given = ins->group[BYTES_TO_READ] ? operand_get(warp, operand, lane) : size;
	if (operand->type == TYPE_PRED)
		return given ? 0 : size;
	if (given > size)
		fault(warp, ins, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a copy of %u bytes is told to read %u", size, (uint32_t)given);
	return (uint32_t)given;
}

OUT_OF_LINE void read_generally(struct warp *warp, const struct instruction *ins, uint32_t size,
				quad bytes[LANES])
{
	struct target from[LANES];
	uint32_t reading = 0;
	EACH_LANE (lane, warp->active) {
		uint32_t count = bytes_to_read(warp, ins, lane, size);
		bytes[lane] = (quad){ 0 };
		if (!count)
			continue;
		from[lane] =
			access_locate(warp, ins, lane, access_address(warp, ins, FROM, 1, lane),
				      (struct request){ SPACE_GLOBAL, count, size, false });
		access_read(warp, ins, lane, &from[lane], &bytes[lane], count);
		reading |= 1u << lane;
	}
	access_count(warp, from, reading, size);
}

/* Sets *lanes to those that read all of their bytes. False if another reads any. */
static bool find_readers(struct warp *warp, const struct instruction *ins, uint32_t size,
			 uint32_t *lanes)
{
	enum type type = ins->operands[BYTES_TO_READ].type;
	const uint32_t *given = OPERAND(BYTES_TO_READ);
	if (!ins->group[BYTES_TO_READ] || type == TYPE_PRED) {
		*lanes = warp->active & (type == TYPE_PRED ? ~*given : ALL_LANES);
		return true;
	}
	uint32_t all = 0, none = 0;
	EVERY_VECTOR (i) {
		all |= vec_to_bits(vec_load(given + i) == size, i);
		none |= vec_to_bits(vec_load(given + i) == 0, i);
	}
	*lanes = warp->active & all;
	return type_bits(type) == 32 && !(warp->active & ~(all | none));
}

/* Returns the lanes that read all of their bytes from memory that is watched. */
static uint32_t read_sources(struct warp *warp, const struct instruction *ins, uint32_t size,
			     quad bytes[LANES])
{
	struct warp_access access = { .pattern = pattern_of(warp, ins) + 1,
				      .size = size,
				      .operand = FROM,
				      .which = 1,
				      .space = SPACE_GLOBAL };
	const uint8_t *origin = NULL;
	if (!find_readers(warp, ins, size, &access.lanes) ||
	    (access.lanes && !(origin = pattern_locate_again(warp, ins, &access, KEYS_WIDE)))) {
		read_generally(warp, ins, size, bytes);
		return 0;
	}
	if (origin && access.pattern->is_watched)
		watch_read(warp, ins, access.pattern, origin);
	if (origin)
		prefetch_lanes(access.pattern, origin);
	const int32_t *delta = access.pattern->delta;
	if (origin)
		FOR_UNROLLED (unsigned lane = 0; lane < LANES; lane++)
			memcpy(&bytes[lane], origin + delta[lane], sizeof(quad));
	EACH_LANE (lane, warp->active & ~access.lanes)
		bytes[lane] = (quad){ 0 };
	return origin && access.pattern->is_watched ? access.lanes : 0;
}

/* Each lane gets a copy of its own, since they may go to different variables. */
OUT_OF_LINE void copy_generally(struct warp *warp, const struct instruction *ins, uint32_t size)
{
	struct target to[LANES];
	quad bytes[LANES];
	access_locate_all(warp, ins, TO, warp->active,
			  (struct request){ SPACE_SHARED, size, size, true }, to);
	read_sources(warp, ins, size, bytes);
	EACH_LANE (lane, warp->active) {
		struct copy *copy = add_copy(warp, ins, 1u << lane, size, to[lane].region);
		copy->flight.offset[lane] = (uint32_t)to[lane].address;
		copy->bytes[lane] = bytes[lane];
		if (warp->block->hazards)
			watch_departure(warp, &copy->flight, NULL);
	}
}

WARPWIDE(cp_async, MEMORY, "cp async ca|cg SHARED global HINT? PREFETCH?", "m0 m0 sw s*?",
	 .flags = ROW_ACCESSES | ROW_OWN_PATTERNS | ROW_STORES)
{
	uint32_t size = OPERAND(SIZE)[first_lane(warp->active)];
	if (size != 16 && (HAS(ins, cg) || (size != 4 && size != 8)))
		fault(warp, ins, first_lane(warp->active), CUDA_ERROR_ILLEGAL_INSTRUCTION,
		      "a copy cannot have %u bytes", size);
	struct pattern *pattern = pattern_of(warp, ins);
	const uint8_t *origin = pattern_locate_again(
		warp, ins,
		&(struct warp_access){ pattern, warp->active, size, TO, 0, SPACE_SHARED, true },
		KEYS_SHARED);
	if (!origin) {
		copy_generally(warp, ins, size);
		return;
	}
	struct copy *copy = add_copy(warp, ins, warp->active, size, pattern->region);
	uint32_t start = (uint32_t)(origin - warp->block->shared);
	EVERY_VECTOR (i)
		vec_store(copy->flight.offset + i, vec_load(pattern->delta + i) + start);
	if (pattern->is_watched)
		watch_departure(warp, &copy->flight, pattern);
	copy->watched = read_sources(warp, ins, size, copy->bytes);
	EACH_LANE (lane, copy->watched)
		copy->from[lane] = access_address(warp, ins, FROM, 1, lane);
}

WARPWIDE(cp_commit, MEMORY, "cp async commit_group", "")
{
	(void)ins;
	uint32_t *committed = warp->copies.committed;
	warp->copies.is_uneven |= warp->active != warp->live;
	EVERY_VECTOR (i)
		vec_store(committed + i, vec_load(committed + i) - vec_from_bits(warp->active, i));
}

WARPWIDE(cp_wait_group, MEMORY, "cp async wait_group", "sw")
{
	land(warp, warp->active, OPERAND(0)[first_lane(warp->active)]);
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
