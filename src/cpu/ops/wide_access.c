/* wide_access.c - the loads and stores of 32 bytes that came with sm_100, one lane at a time. */
#include "cpu/ops/row.h"
#include "cpu/run/access.h"
#include "cpu/run/hazards.h"

#include <string.h>

enum { WIDE_BYTES = 32 };

static const char *check_elements(struct instruction *ins)
{
	return ins->group[(ins->form.row->flags & ROW_STORES) != 0] == ins->form.vector &&
			       ins->size == WIDE_BYTES
		       ? NULL
		       : "its vector does not have as many elements as it says";
}

#define ELEMENTS "L2::evict_normal|L2::evict_first|L2::evict_last? v4|v8 WORD|f32|LONG|f64 {wide}"

WARPWIDE(
	ld_wide, MEMORY,
	"ld|ldu weak|volatile|relaxed|acquire? SCOPE? global? ca|cg|cs|lu|cv? nc? EVICT? HINT? PREFETCH? " ELEMENTS,
	"D0 m0", .flags = ROW_ACCESSES | ROW_PATTERNED, .prepare = check_elements)
{
	const size_t element = WIDE_BYTES / ins->form.vector;
	struct target targets[LANES];
	access_locate_all(warp, ins, ins->form.vector, warp->active,
			  (struct request){ SPACE_GLOBAL, WIDE_BYTES, WIDE_BYTES, false }, targets);
	EACH_LANE (lane, warp->active) {
		uint8_t bytes[WIDE_BYTES] = { 0 };
		access_read(warp, ins, lane, &targets[lane], bytes,
			    WIDE_BYTES - targets[lane].overhang);
		for (unsigned i = 0; i < ins->form.vector; i++) {
			uint64_t value = 0;
			memcpy(&value, bytes + i * element, element);
			operand_set(warp, &ins->operands[i], lane, value);
		}
	}
	if (ins->form.is_strong)
		hazards_acquire(warp);
}

WARPWIDE(st_wide, MEMORY,
	 "st weak|volatile|relaxed|release? SCOPE? global? wb|cg|cs|wt? EVICT? HINT? " ELEMENTS,
	 "m0 S0", .flags = ROW_ACCESSES | ROW_PATTERNED | ROW_STORES, .prepare = check_elements)
{
	const size_t element = WIDE_BYTES / ins->form.vector;
	struct target targets[LANES];
	access_locate_all(warp, ins, 0, warp->active,
			  (struct request){ SPACE_GLOBAL, WIDE_BYTES, WIDE_BYTES, true }, targets);
	if (HAS(ins, release))
		hazards_release(warp);
	EACH_LANE (lane, warp->active) {
		uint8_t bytes[WIDE_BYTES];
		for (unsigned i = 0; i < ins->form.vector; i++) {
			uint64_t value = operand_get(warp, &ins->operands[1 + i], lane);
			memcpy(bytes + i * element, &value, element);
		}
		access_write(warp, ins, lane, &targets[lane], bytes, WIDE_BYTES);
	}
}
