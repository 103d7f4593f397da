/* atomic.c - atom and red. Lanes take their turns from the lowest.
 *
 * No lock is needed: a kernel with atomics on global memory runs its blocks on one core.
 */
#include "cpu/ops/atomic.h"

#include "cpu/ops/formats.h"
#include "cpu/ops/row.h"
#include "cpu/run/access.h"
#include "cpu/run/hazards.h"

#include <math.h>
#include <string.h>

static uint64_t update_float(const struct instruction *ins, enum type type, bool flush,
			     uint64_t old, uint64_t b)
{
	enum type element = type_info[type].element;
	uint64_t result = 0;
	for (unsigned at = 0; at < type_bits(type); at += type_bits(element)) {
		double x = format_read(element, old >> at, flush),
		       y = format_read(element, b >> at, flush);
		double value = HAS(ins, min)      ? fmin(x, y)
			       : HAS(ins, max)    ? fmax(x, y)
			       : type == TYPE_F64 ? x + y
						  : sum_for_narrowing(x, y);
		result |= format_write(element, value, ROUND_NEAREST, flush ? MOD(ftz) : 0) << at;
	}
	return result;
}

static uint64_t update_integer(const struct instruction *ins, enum type type, uint64_t old,
			       uint64_t b)
{
	if (HAS(ins, min) || HAS(ins, max))
		return (type_is_signed(type) ? (int64_t)old < (int64_t)b : old < b) == HAS(ins, min)
			       ? old
			       : b;
	if (HAS(ins, inc))
		return old >= b ? 0 : old + 1;
	if (HAS(ins, dec))
		return old == 0 || old > b ? b : old - 1;

	return HAS(ins, add)   ? old + b
	       : HAS(ins, and) ? old & b
	       : HAS(ins, or)  ? old | b
	       : HAS(ins, xor) ? old ^ b
			       : b;
}

uint64_t atomic_combine(const struct instruction *ins, enum type type, bool flush, uint64_t old,
			uint64_t b)
{
	return type_is_float(type) ? update_float(ins, type, flush, old, b)
				   : update_integer(ins, type, old, b);
}

static unsigned result_count(const struct instruction *ins)
{
	return ins->operands[0].role == ROLE_WRITE ? ins->form.vector : 0;
}

static uint64_t element_at(const struct instruction *ins, const uint8_t *bytes, unsigned index)
{
	uint64_t bits = 0, size = type_bits(ins->form.type[0]) / 8;
	memcpy(&bits, bytes + index * size, size);
	return type_extend(ins->form.type[0], bits);
}

static void update(struct warp *warp, const struct instruction *ins, unsigned lane,
		   enum space space, const uint8_t *before, uint8_t *after)
{
	const struct operand *sources = &ins->operands[result_count(ins) + 1];
	unsigned count = ins->form.vector, size = ins->size / count;
	/* An f32 addition in global memory flushes subnormal numbers. */
	bool swaps = true, flush = ins->form.type[0] == TYPE_F32 && space == SPACE_GLOBAL;
	for (unsigned i = 0; i < count; i++)
		swaps &= element_at(ins, before, i) == operand_get(warp, &sources[i], lane);
	for (unsigned i = 0; i < count; i++) {
		uint64_t value = element_at(ins, before, i),
			 b = operand_get(warp, &sources[i], lane);
		if (HAS(ins, cas))
			value = swaps ? operand_get(warp, &sources[count + i], lane) : value;
		else
			value = atomic_combine(ins, ins->form.type[0], flush, value, b);
		memcpy(after + i * size, &value, size);
	}
}

static float word_as_float(uint32_t bits, bool flush)
{
	float value;
	bits &= flush && !(bits & 0x7f800000) ? 0x80000000 : UINT32_MAX;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* Most atomics are additions of one word, which need no general arithmetic. A sum too small for a
 * normal f32 is exact, so flushing it afterwards is right. */
static void add_word(struct warp *warp, const struct instruction *ins, unsigned lane,
		     const struct target *target, bool has_result)
{
	uint32_t before, b = slot_at(warp, ins->op[has_result + 1])[lane];
	if (target->region)
		access_read(warp, ins, lane, target, &before, sizeof(before));
	else
		memcpy(&before, target->host, sizeof(before));
	uint32_t after = before + b;
	if (ins->form.type[0] == TYPE_F32) {
		bool flush = target->space == SPACE_GLOBAL;
		float sum = word_as_float(before, flush) + word_as_float(b, flush);
		memcpy(&after, &sum, sizeof(after));
		after = isnan(sum)                       ? 0x7fffffff
			: flush && !(after & 0x7f800000) ? after & 0x80000000
							 : after;
	}
	access_write(warp, ins, lane, target, &after, sizeof(after));
	if (has_result)
		slot_at(warp, ins->op[0])[lane] = before;
}

/* Exchanges are what locks are made of, with or without a fence. A compare-and-swap of a lock has
 * a fixed value for "free" on one side; one that updates a number has none. */
static bool may_be_lock(const struct instruction *ins, unsigned address)
{
	return HAS(ins, exch) || (HAS(ins, cas) && (ins->operands[address + 1].is_uniform ||
						    ins->operands[address + 2].is_uniform));
}

static void run_atomic(struct warp *warp, const struct instruction *ins)
{
	unsigned results = result_count(ins);
	struct target targets[LANES];
	access_locate_all(warp, ins, results, warp->active,
			  (struct request){ ins->form.space, ins->size, ins->size, true }, targets);
	if (HAS(ins, release) || HAS(ins, acq_rel) || may_be_lock(ins, results))
		hazards_release(warp);
	hazards_acquire(warp);
	bool adds_word = HAS(ins, add) && ins->size == 4 && ins->form.vector == 1 &&
			 type_info[ins->form.type[0]].kind != KIND_PAIR;
	EACH_LANE (lane, warp->active) {
		uint8_t before[16] = { 0 }, after[16];
		if (targets[lane].space == SPACE_LOCAL)
			fault(warp, ins, lane, CUDA_ERROR_INVALID_ADDRESS_SPACE,
			      "an atomic operation on local memory");
		if (adds_word) {
			add_word(warp, ins, lane, &targets[lane], results);
			continue;
		}
		/* An exchange may be the first write, and global memory is checked by the write. */
		if (HAS(ins, exch) || !targets[lane].region)
			memcpy(before, targets[lane].host, ins->size);
		else
			access_read(warp, ins, lane, &targets[lane], before, ins->size);
		update(warp, ins, lane, targets[lane].space, before, after);
		access_write(warp, ins, lane, &targets[lane], after, ins->size);
		for (unsigned i = 0; i < results; i++)
			operand_set(warp, &ins->operands[i], lane, element_at(ins, before, i));
	}
}

static const char *check_vectors(struct instruction *ins)
{
	unsigned address = ins->operands[0].role == ROLE_WRITE;
	for (unsigned i = 0; i < address + 2 + HAS(ins, cas); i++)
		if (i != address && ins->group[i] != ins->form.vector)
			return "its vectors do not have as many elements as it says";
	return ins->size > 16 ? "accesses of more than 16 bytes are unknown" : NULL;
}

#define WHERE " ORDER? SCOPE? global|SHARED? HINT? "
#define ATOMIC                                                                                     \
	.flags = ROW_ACCESSES | ROW_STORES | ROW_ATOMIC, .run = run_atomic, .prepare = check_vectors
ROW(atom_int, MEMORY, "atom" WHERE "add|min|max|inc|dec|exch|BOOL WORD|LONG", "D0 m0 S0", ATOMIC);
ROW(atom_cas, MEMORY, "atom" WHERE "cas BITS|b128", "D0 m0 S0 S0", ATOMIC);
ROW(atom_exch_128, MEMORY, "atom" WHERE "exch b128", "D0 m0 S0", ATOMIC);
ROW(atom_float, MEMORY, "atom" WHERE "add|min|max noftz? v2|v4|v8? HALF|f32|f64", "D0 m0 S0",
    ATOMIC);
ROW(red_int, MEMORY, "red" WHERE "add|min|max|inc|dec|BOOL WORD|LONG", "m0 S0", ATOMIC);
ROW(red_float, MEMORY, "red" WHERE "add|min|max noftz? v2|v4|v8? HALF|f32|f64", "m0 S0", ATOMIC);
