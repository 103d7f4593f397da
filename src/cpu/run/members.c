#include "cpu/run/members.h"

#include "cpu/run/undefined.h"

#include <stdio.h>

static const uint32_t *masks_of(struct warp *warp, const struct instruction *ins)
{
	return slot_at(warp, ins->operands[ins->operand_count - 1].slot);
}

void members_check(struct warp *warp, const struct instruction *ins)
{
	const uint32_t *masks = masks_of(warp, ins);
	for (uint32_t left = warp->shadow ? warp->active : 0; left;) {
		unsigned first = first_lane(left);
		uint32_t mask = masks[first];
		struct hazard hazard = { .kind = HAZARD_MASK, .site = site_of(ins), .lane = first };
		if (!(mask >> first & 1)) {
			hazard_report(
				warp, &hazard,
				"wrong mask: lane %u takes part, but its mask 0x%08x leaves it out",
				first, mask);
			return;
		}
		EACH_LANE (lane, mask & warp->active) {
			if ((masks[lane] ^ mask) & warp->live) {
				hazard_report(
					warp, &hazard,
					"wrong mask: lane %u gives 0x%08x, but lane %u, which that names, gives 0x%08x",
					first, mask, lane, masks[lane]);
				return;
			}
		}
		left &= ~mask;
	}
}

void members_check_shuffle(struct warp *warp, const struct instruction *ins,
			   const uint32_t from[LANES])
{
	const uint32_t *masks = masks_of(warp, ins);
	members_check(warp, ins);
	EACH_LANE (lane, warp->shadow ? warp->active : 0) {
		if ((masks[lane] & warp->active) >> from[lane] & 1 || !(masks[lane] >> lane & 1))
			continue;
		const struct hazard hazard = { .kind = HAZARD_ABSENT_LANE, .site = site_of(ins) };
		struct value_origin now, *origin = undefined_origin(warp, ins, &hazard, &now);
		if (origin->is_immediate)
			return; /* most are dropped */
		if (!*origin->cause)
			snprintf(
				origin->cause, sizeof(origin->cause),
				"a shuffle's value from an absent lane is used: lane %u reads lane %u, which %s",
				lane, from[lane],
				!(warp->present >> from[lane] & 1) ? "does not exist"
				: !(warp->live >> from[lane] & 1)  ? "has exited"
								   : "is not in its mask");
		undefined_result(warp, ins, lane, origin, 0, sizeof(uint32_t), NULL);
	}
}
