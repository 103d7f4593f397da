/* meetings.c - lanes that wait for each other at a shuffle, a vote or the like.
 *
 * Since sm_70 they may wait at different instructions, if these have the same modifiers. The
 * last operand is the mask of members, except for .aligned instructions, which take the warp.
 */
#include "cpu/run/strands.h"
#include "cpu/run/undefined.h"

enum { MOST_OPERANDS = SCRATCH_SLOTS / 2 };

uint32_t meeting_members(struct warp *warp, const struct instruction *ins, uint32_t lanes)
{
	if (HAS(ins, aligned))
		return warp->live;
	const uint32_t *masks = slot_at(warp, ins->operands[ins->operand_count - 1].slot);
	uint32_t members = 0;
	EACH_LANE (lane, lanes)
		members |= masks[lane];
	return members & warp->live;
}

static const struct instruction *meeting_of(const struct warp *warp, const struct strand *strand)
{
	const struct segment *segment = segment_of(warp, strand);
	return strand->state == STRAND_WAITING && segment->end == END_MEET ? segment->control
									   : NULL;
}

static bool can_meet(const struct instruction *a, const struct instruction *b)
{
	return a == b ||
	       (b && !HAS(a, aligned) && a->form.row == b->form.row &&
		a->form.modifiers == b->form.modifiers && a->form.type[0] == b->form.type[0]);
}

/* The lanes that wait at instructions like `ins` and miss nobody, directly or through others. */
static uint32_t complete_lanes(struct warp *warp, const struct instruction *ins)
{
	uint32_t members[LANES], complete = 0;
	for (uint32_t i = 0; i < warp->strand_count; i++) {
		const struct instruction *other = meeting_of(warp, &warp->strands[i]);
		if (!can_meet(ins, other))
			continue;
		complete |= warp->strands[i].lanes;
		EACH_LANE (lane, warp->strands[i].lanes)
			members[lane] = meeting_members(warp, other, 1u << lane);
	}
	for (uint32_t before = 0; before != complete;) {
		before = complete;
		EACH_LANE (lane, before)
			if (members[lane] & ~complete)
				complete &= ~(1u << lane);
	}
	return complete;
}

/* Copies the operands of one role between each lane's own instruction and the joint one. */
static void transfer(struct warp *warp, const struct instruction *joint, uint32_t lanes,
		     enum role role)
{
	for (uint32_t i = 0; i < warp->strand_count; i++) {
		EACH_LANE (lane, warp->strands[i].lanes & lanes) {
			const struct instruction *own = meeting_of(warp, &warp->strands[i]);
			const struct instruction *from = role == ROLE_READ ? own : joint,
						 *to = role == ROLE_READ ? joint : own;
			for (unsigned k = 0; k < own->operand_count; k++) {
				if (own->operands[k].role != role)
					continue;
				operand_set(warp, &to->operands[k], lane,
					    operand_get(warp, &from->operands[k], lane));
				if (warp->has_undefined)
					undefined_copy(warp, &to->operands[k], &from->operands[k],
						       lane);
			}
		}
	}
}

static void run_jointly(struct warp *warp, const struct instruction *ins, uint32_t lanes)
{
	struct operand operands[MOST_OPERANDS];
	struct instruction joint = *ins;
	joint.operands = operands;
	joint.step[0] = joint.step[1] = ins->run;
	for (unsigned k = 0; k < ins->operand_count; k++) {
		operands[k] = ins->operands[k];
		operands[k].is_uniform = false;
		joint.op[k] = operands[k].slot = scratch_slot(2 * k);
	}
	transfer(warp, &joint, lanes, ROLE_READ);
	undefined_meet(warp, &joint, true);
	transfer(warp, &joint, lanes, ROLE_WRITE);
}

static void release(struct warp *warp, uint32_t lanes)
{
	struct strand before[LANES];
	uint32_t count = warp->strand_count;
	for (uint32_t i = 0; i < count; i++)
		before[i] = warp->strands[i];
	warp->strand_count = 0;
	for (const struct strand *strand = before; strand < before + count; strand++) {
		if (strand->lanes & lanes)
			strand_add(warp, segment_of(warp, strand)->next, strand->lanes & lanes,
				   STRAND_READY);
		if (strand->lanes & ~lanes)
			strand_add(warp, strand->segment, strand->lanes & ~lanes, strand->state);
	}
}

bool meetings_resolve(struct warp *warp)
{
	for (uint32_t i = 0; i < warp->strand_count; i++) {
		const struct instruction *ins = meeting_of(warp, &warp->strands[i]);
		uint32_t lanes = ins ? complete_lanes(warp, ins) : 0;
		if (!lanes)
			continue;
		warp->active = lanes;
		if (lanes & ~warp->strands[i].lanes)
			run_jointly(warp, ins, lanes);
		else
			undefined_meet(warp, ins, true);
		release(warp, lanes);
		return true;
	}
	return false;
}
