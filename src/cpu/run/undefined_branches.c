#include "cpu/run/undefined_branches.h"

#include "cpu/run/row_fields.h"
#include "cpu/run/strands.h"

#include <string.h>

enum { MOST_SEGMENTS = 96 };

/* The segments between a branch and `join`, through which every way out of them leads. */
struct arms {
	const struct segment *inside[MOST_SEGMENTS], *join;
	unsigned count;
	bool stores_locally, loads_globally;
};

/* Functions of the maths library that are too long to be inlined. */
static bool calls_maths(struct warp *warp, const struct instruction *call)
{
	const struct function *callee =
		call->operands[0].is_uniform ? call_target(warp, call, 0) : NULL;
	return callee && strncmp(callee->source->symbol->name, "__internal_", 11) == 0;
}

static bool only_computes(struct warp *warp, const struct segment *segment, struct arms *arms)
{
	for (const struct instruction *ins = segment->first; ins < segment->last; ins++) {
		unsigned flags = ins->form.row->flags;
		if (flags & ROW_PURE || ins->form.space == SPACE_PARAM)
			continue;
		if (ins->form.is_strong)
			return false;
		if (shadow_is_load(ins))
			arms->loads_globally |= ins->form.space == SPACE_GLOBAL;
		else if (flags & ROW_STORES && ins->form.space == SPACE_LOCAL)
			arms->stores_locally = true;
		else if (ins->form.row->counted_as != CPU_COUNT_INTEGER) /* those with a carry */
			return false;
	}
	return segment->end == END_JUMP || segment->end == END_BRANCH ||
	       (segment->end == END_CALL && calls_maths(warp, segment->control));
}

/* `inside` holds, after `count`, the segments that the arms reach but do not include yet. */
static bool add_successors(const struct program *program, const struct segment *segment,
			   struct arms *arms, unsigned *reached)
{
	for (uint32_t i = 0; i < segment->target_count; i++) {
		const struct segment *next = &program->segments.items[segment->targets[i]];
		unsigned at = 0;
		while (at < *reached && arms->inside[at] != next)
			at++;
		if (at == MOST_SEGMENTS)
			return false;
		if (at == *reached)
			arms->inside[(*reached)++] = next;
	}
	return true;
}

/* Takes in the lowest segment first, as diverged lanes do, until only one is left. */
static bool find_arms(struct warp *warp, const struct segment *branch, struct arms *arms)
{
	const struct program *program = warp->block->program;
	unsigned reached = 0;
	*arms = (struct arms){ 0 };
	if (!add_successors(program, branch, arms, &reached))
		return false;
	while (arms->count + 1 < reached) {
		unsigned lowest = arms->count;
		for (unsigned i = lowest; i < reached; i++)
			lowest = arms->inside[i] < arms->inside[lowest] ? i : lowest;
		const struct segment *segment = arms->inside[lowest];
		arms->inside[lowest] = arms->inside[arms->count];
		arms->inside[arms->count++] = segment;
		if (!only_computes(warp, segment, arms) ||
		    !add_successors(program, segment, arms, &reached))
			return false;
	}
	arms->join = arms->inside[arms->count];
	/* sinf reduces a large angle with a table, in a local array that nothing else reads. */
	return arms->join && (!arms->stores_locally || arms->loads_globally);
}

bool undefined_branch_enter(struct warp *warp, const struct segment *branch, uint32_t lanes,
			    uint8_t origin)
{
	struct arms arms;
	if (!find_arms(warp, branch, &arms))
		return false;
	EACH_LANE (lane, lanes)
		warp->shadow->branches[lane] = (struct open_branch){ branch, arms.join, origin };
	warp->shadow->in_arms |= lanes;
	return true;
}

static void poison_results(struct warp *warp, const struct segment *segment, uint32_t lanes,
			   uint8_t origin)
{
	for (const struct instruction *ins = segment->first; ins < segment->last; ins++)
		for (unsigned i = 0; i < ins->operand_count; i++)
			if (ins->operands[i].role == ROLE_WRITE)
				shadow_poison_operand(warp, &ins->operands[i], lanes, origin);
}

void undefined_branch_rejoin(struct warp *warp, const struct segment *segment)
{
	struct shadow *shadow = warp->shadow;
	EACH_LANE (first, shadow->in_arms & warp->active) {
		const struct open_branch *open = &shadow->branches[first];
		if (open->join != segment || !(shadow->in_arms >> first & 1))
			continue;
		uint32_t lanes = 0;
		EACH_LANE (lane, shadow->in_arms & warp->active)
			lanes |= (uint32_t)(shadow->branches[lane].branch == open->branch) << lane;
		shadow->in_arms &= ~lanes;
		struct arms arms;
		find_arms(warp, open->branch, &arms);
		for (unsigned i = 0; i < arms.count; i++)
			poison_results(warp, arms.inside[i], lanes, open->origin);
	}
}
