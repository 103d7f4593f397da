/* collective.c - instructions in which the lanes of a warp exchange values.
 *
 * When one runs, every live lane that its masks name is active. Each lane has a mask of its own,
 * the last operand, so several groups may run it at once.
 */
#include "cpu/ops/row.h"
#include "cpu/run/hazards.h"
#include "cpu/run/members.h"

#include <string.h>

static uint32_t group_of(struct warp *warp, const struct instruction *ins, unsigned lane)
{
	return (slot_at(warp, ins->op[ins->operand_count - 1])[lane] & warp->active) | 1u << lane;
}

WARPWIDE(bar_warp, CONTROL, "bar warp sync", "sw", .ends = END_MEET)
{
	members_check(warp, ins);
	hazards_sync_warp(warp);
}

WARPWIDE(activemask, OTHER, "activemask b32", "d0")
{
	operand_fill(warp, &ins->operands[0], warp->active);
}

static void vote(struct warp *warp, const struct instruction *ins)
{
	uint32_t votes = *slot_at(warp, ins->op[1]);
	members_check(warp, ins);
	EACH_LANE (lane, warp->active) {
		uint32_t group = group_of(warp, ins, lane), yes = votes & group;
		bool outcome = HAS(ins, all)   ? yes == group
			       : HAS(ins, any) ? yes != 0
					       : yes == group || !yes;
		operand_set(warp, &ins->operands[0], lane,
			    ins->form.type[0] == TYPE_PRED ? outcome : yes);
	}
	hazards_sync_warp(warp);
}

ROW(vote, OTHER, "vote sync all|any|uni pred", "dp sp sw", .ends = END_MEET, .run = vote);
ROW(ballot, OTHER, "vote sync ballot b32", "d0 sp sw", .ends = END_MEET, .run = vote);

WARPWIDE(match, OTHER, "match any|all sync b32|b64", "dw qp s0 sw", .ends = END_MEET)
{
	uint64_t values[LANES];
	members_check(warp, ins);
	EACH_LANE (lane, warp->active)
		values[lane] = operand_get(warp, &ins->operands[2], lane);
	EACH_LANE (lane, warp->active) {
		uint32_t group = group_of(warp, ins, lane), same = 0;
		EACH_LANE (other, group)
			same |= (uint32_t)(values[other] == values[lane]) << other;
		operand_set(warp, &ins->operands[0], lane,
			    HAS(ins, any) || same == group ? same : 0);
		operand_set(warp, &ins->operands[1], lane, same == group);
	}
	hazards_sync_warp(warp);
}

enum { F32_MAGNITUDE = INT32_MAX, F32_INFINITY = 0x7f800000, F32_NAN = INT32_MAX };

/* These are bits. Negative floats are ordered against theirs, so -0 comes before +0. */
static int64_t reduce_floats(const struct instruction *ins, int64_t a, int64_t b)
{
	bool a_is_nan = (a & F32_MAGNITUDE) > F32_INFINITY,
	     b_is_nan = (b & F32_MAGNITUDE) > F32_INFINITY;
	if (HAS(ins, NaN) ? a_is_nan || b_is_nan : a_is_nan && b_is_nan)
		return F32_NAN;
	if (a_is_nan || b_is_nan)
		return a_is_nan ? b : a;
	bool is_less = a > F32_MAGNITUDE || b > F32_MAGNITUDE ? a > b : a < b;
	return is_less == HAS(ins, min) ? a : b;
}

static int64_t reduce(const struct instruction *ins, int64_t a, int64_t b)
{
	if (ins->form.type[0] == TYPE_F32)
		return reduce_floats(ins, a, b);
	if (HAS(ins, min) || HAS(ins, max))
		return (a < b) == HAS(ins, min) ? a : b;
	return HAS(ins, add) ? a + b : HAS(ins, and) ? a & b : HAS(ins, or) ? a | b : a ^ b;
}

WARPWIDE(redux, INTEGER, "redux sync add|min|max|BOOL WORD", "d0 s0 sw", .ends = END_MEET)
{
	int64_t values[LANES];
	int64_t kept = ins->offset[0] ? F32_MAGNITUDE : -1;
	members_check(warp, ins);
	EACH_LANE (lane, warp->active)
		values[lane] = (int64_t)operand_get(warp, &ins->operands[1], lane) & kept;
	EACH_LANE (lane, warp->active) {
		int64_t total = values[lane];
		EACH_LANE (other, group_of(warp, ins, lane) & ~(1u << lane))
			total = reduce(ins, total, values[other]);
		operand_set(warp, &ins->operands[0], lane, (uint64_t)total);
	}
	hazards_sync_warp(warp);
}

/* It is kept in place of an offset. */
static const char *find_abs(struct instruction *ins)
{
	ins->offset[0] = strstr(ins->source->mnemonic, ".abs") != NULL;
	return NULL;
}

ROW(redux_float, FLOAT, "redux sync min|max abs? NaN? f32", "d0 s0 sw", .ends = END_MEET,
    .run = redux, .prepare = find_abs);

/* The lowest lane of each group is elected. */
WARPWIDE(elect, OTHER, "elect sync", "dw qp sw", .ends = END_MEET)
{
	EACH_LANE (lane, warp->active) {
		unsigned leader = first_lane(group_of(warp, ins, lane));
		operand_set(warp, &ins->operands[0], lane, leader);
		operand_set(warp, &ins->operands[1], lane, leader == lane);
	}
}
