/* undefined.c - running a warp that holds undefined values, one instruction at a time. */
#include "cpu/run/shadow.h"

#include "cpu/run/access.h"
#include "cpu/run/hazards.h"
#include "cpu/run/row_fields.h"
#include "cpu/run/undefined_branches.h"

#include <stdlib.h>
#include <string.h>

static struct operand predicate_at(uint32_t slot)
{
	return (struct operand){ .slot = slot, .type = TYPE_PRED };
}

/* What a value that nothing wrote is first read by, other than to be copied, names it. */
static uint8_t named(struct warp *warp, const struct instruction *ins, uint8_t origin)
{
	return origin == UNWRITTEN ? shadow_unwritten_origin(warp, ins, "a register") : origin;
}

static void report_use(struct warp *warp, const struct instruction *ins, unsigned lane,
		       uint8_t number)
{
	const struct value_origin *origin = &warp->shadow->block->origins[named(warp, ins, number)];
	struct hazard hazard = origin->hazard;
	hazard.lane = lane;
	if (!hazard.other_site && hazard.site != site_of(ins)) {
		hazard.other_site = site_of(ins);
		hazard.other = "its use";
	}
	hazard_report(warp, &hazard, "%s", origin->cause);
}

static void check_defined(struct warp *warp, const struct instruction *ins,
			  const struct operand *operand, uint32_t lanes)
{
	uint8_t origin = shadow_origin(warp->shadow, operand);
	EACH_LANE (lane, origin ? lanes : 0) {
		if (operand_get(warp->shadow->bits, operand, lane)) {
			report_use(warp, ins, lane, origin);
			return;
		}
	}
}

static void clear_results(struct warp *warp, const struct instruction *ins, uint32_t lanes)
{
	for (unsigned i = 0; i < ins->operand_count; i++)
		if (ins->operands[i].role == ROLE_WRITE)
			shadow_clear(warp, &ins->operands[i], lanes);
}

static unsigned word_count(const struct operand *operand)
{
	return operand->type == TYPE_PRED ? 1 : planes_of(operand) * LANES;
}

static void set_second_value(struct warp *warp, const struct operand *operand)
{
	uint32_t *restrict second = slot_at(warp->shadow->second_run, operand->slot);
	const uint32_t *first = slot_at(warp, operand->slot),
		       *bits = slot_at(warp->shadow->bits, operand->slot);
	for (unsigned i = 0, count = word_count(operand); i < count; i++)
		second[i] = first[i] ^ bits[i];
}

/* Returns whether the values differ in an active lane. */
static bool compare_values(struct warp *warp, const struct operand *operand)
{
	uint32_t *restrict bits = slot_at(warp->shadow->bits, operand->slot);
	const uint32_t *first = slot_at(warp, operand->slot),
		       *second = slot_at(warp->shadow->second_run, operand->slot);
	uint32_t any = 0;
	for (unsigned i = 0, count = word_count(operand); i < count; i++) {
		uint32_t lanes = count == 1 ? warp->active : -(warp->active >> i % LANES & 1),
			 difference = (first[i] ^ second[i]) & lanes;
		bits[i] |= difference;
		any |= difference;
	}
	return any;
}

static void compute_twice(struct warp *warp, const struct instruction *ins, uint8_t origin)
{
	struct warp *second_run = warp->shadow->second_run;
	step_fn *step = ins->step[warp->active != warp->live];
	second_run->active = warp->active;
	second_run->live = warp->live;
	second_run->present = warp->present;
	second_run->index = warp->index;
	second_run->block = warp->block;
	for (unsigned i = 0; i < ins->operand_count; i++)
		set_second_value(warp, &ins->operands[i]);
	if (ins->guard)
		set_second_value(warp, &(struct operand){ .slot = ins->guard, .type = TYPE_PRED });
	step(second_run, ins);
	clear_results(warp, ins, warp->active);
	step(warp, ins);
	for (const struct operand *result = ins->operands;
	     result < ins->operands + ins->operand_count && result->role == ROLE_WRITE; result++) {
		if (!compare_values(warp, result))
			continue;
		bool is_copy =
			origin == UNWRITTEN && strncmp(ins->form.row->syntax, "mov ", 4) == 0;
		shadow_update_origin(warp, result, is_copy ? origin : named(warp, ins, origin));
	}
}

static unsigned first_source(const struct instruction *ins)
{
	unsigned index = 0;
	while (index < ins->operand_count && ins->operands[index].role == ROLE_WRITE)
		index++;
	return index;
}

static struct target locate(struct warp *warp, const struct instruction *ins, unsigned lane,
			    bool writes)
{
	return access_locate(warp, ins, lane,
			     access_address(warp, ins, address_operand(ins), 0, lane),
			     (struct request){ ins->form.space, ins->size, ins->size, writes });
}

static bool may_meet_shared_shadows(const struct warp *warp, const struct instruction *ins)
{
	return warp->shadow->block->has_shared &&
	       (ins->form.space == SPACE_SHARED || ins->form.space == SPACE_GENERIC);
}

static void load_shared_shadows(struct warp *warp, const struct instruction *ins, uint32_t lanes)
{
	const struct hazards *hazards = warp->block->hazards;
	EACH_LANE (lane, lanes) {
		struct target target = locate(warp, ins, lane, false);
		for (uint32_t i = 0; target.region && i < ins->size - target.overhang; i++) {
			uint64_t at = target.address + i;
			const struct shared_shadow *shadow = &warp->shadow->block->shared[at];
			if (shadow->byte.bits &&
			    shadow->site == (hazards->written_at[at >> hazards->granule_bits] &
					     ~SITE_FLAGS))
				shadow_add(warp, ins, lane, i, shadow->byte);
		}
	}
}

/* The shadows of the bytes that a lane stores. Returns the origin of one, if any has one. */
static uint8_t gather_shadows(struct warp *warp, const struct instruction *ins, unsigned lane,
			      struct byte_shadow bytes[LARGEST_SHADOW])
{
	unsigned size = ins->size / ins->form.vector;
	uint8_t any = DEFINED;
	for (unsigned element = 0; element < ins->form.vector; element++) {
		const struct operand *source = &ins->operands[1 + element];
		uint64_t bits = operand_get(warp->shadow->bits, source, lane) & low_bits(8 * size);
		uint8_t origin =
			bits ? named(warp, ins, shadow_origin(warp->shadow, source)) : DEFINED;
		for (unsigned i = 0; i < size; i++, bits >>= 8)
			bytes[element * size + i] =
				(struct byte_shadow){ (uint8_t)bits,
						      bits & 0xff ? origin : DEFINED };
		any = origin ? origin : any;
	}
	return any;
}

/* A struct is copied whole, with the bytes between its members, which nothing ever wrote. Compilers
 * copy those as integers. */
static bool is_padding(const struct warp *warp, const struct instruction *ins,
		       const struct byte_shadow *bytes)
{
	bool has_member = false;
	for (unsigned i = 0; i < ins->size; i++) {
		has_member |= !bytes[i].bits;
		if (bytes[i].bits && ((bytes[i].bits != shadow_poison(warp, 0) &&
				       bytes[i].bits != shadow_poison(warp, 1) &&
				       bytes[i].bits != shadow_poison(warp, 2)) ||
				      warp->shadow->block->origins[bytes[i].origin].hazard.kind <
					      HAZARD_UNWRITTEN_SHARED))
			return false;
	}
	return has_member && !type_is_float(ins->form.type[0]);
}

static void store_shared_shadows(struct warp *warp, const struct instruction *ins, uint64_t offset,
				 const struct byte_shadow *bytes, bool has_any)
{
	struct block_shadow *block = warp->shadow->block;
	if (has_any && !block->has_shared) {
		if (!block->shared &&
		    !(block->shared = calloc(warp->block->shared_bytes, sizeof(*block->shared))))
			fault(warp, ins, 0, CUDA_ERROR_OUT_OF_MEMORY,
			      "the CPU device has no memory to follow undefined values");
		block->has_shared = true;
		shadow_track_all_warps(warp->block);
	}
	for (unsigned i = 0; block->has_shared && i < ins->size; i++)
		block->shared[offset + i] = (struct shared_shadow){ bytes[i], site_of(ins) };
}

static void store_shadows(struct warp *warp, const struct instruction *ins, uint32_t lanes)
{
	EACH_LANE (lane, lanes) {
		struct byte_shadow bytes[LARGEST_SHADOW] = { 0 };
		uint8_t origin = gather_shadows(warp, ins, lane, bytes);
		if (!origin && !may_meet_shared_shadows(warp, ins))
			continue;
		struct target target = locate(warp, ins, lane, true);
		warp->shadow->storing |= (uint32_t)(origin != DEFINED) << lane;
		if (target.region)
			store_shared_shadows(warp, ins, target.address, bytes, origin);
		else if (origin && target.space == SPACE_LOCAL)
			memcpy(warp->shadow->local + (target.host - warp->stack), bytes,
			       ins->size * sizeof(*bytes));
		/* Look-back publishes the last tile's sum, unwritten items and all, and none reads
		 * it. */
		else if (origin && !ins->form.is_strong && !is_padding(warp, ins, bytes))
			report_use(warp, ins, lane, origin);
	}
}

/* cos and its kin pick their coefficients by their argument, and always within their table. */
static bool reads_maths_table(struct warp *warp, const struct instruction *ins, uint32_t lanes)
{
	if (!lanes || ins->form.space != SPACE_GLOBAL || !shadow_is_load(ins))
		return false;
	const struct allocation *table = memory_nearest(
		access_address(warp, ins, address_operand(ins), 0, first_lane(lanes)));
	return table && table->name && strncmp(table->name, "__cudart_", 9) == 0;
}

static uint32_t lanes_with_undefined_address(const struct warp *warp, const struct instruction *ins,
					     uint32_t lanes)
{
	const struct operand index = { .slot = ins->index.slot, .type = TYPE_U32 };
	uint32_t found = 0;
	EACH_LANE (lane, lanes)
		if (operand_get(warp->shadow->bits, &ins->operands[address_operand(ins)], lane) ||
		    (index.slot && operand_get(warp->shadow->bits, &index, lane)))
			found |= 1u << lane;
	return found;
}

/* Any instruction that does more than compute. Shadows end at those that are not followed. */
static void run_once(struct warp *warp, const struct instruction *ins, uint8_t of_sources)
{
	unsigned flags = ins->form.row->flags, first = first_source(ins);
	bool accesses = flags & ROW_ACCESSES,
	     is_store = accesses && strncmp(ins->form.row->syntax, "st ", 3) == 0;
	uint32_t lanes = warp->active;
	if (ins->guard) {
		const struct operand guard = predicate_at(ins->guard);
		check_defined(warp, ins, &guard, lanes);
		lanes &= *slot_at(warp, ins->guard) ^ -(uint32_t)ins->guard_negated;
	}
	/* See undefined_branches.c on the local array of sinf. */
	bool is_scratch = ins->form.space == SPACE_LOCAL && warp->shadow->in_arms & lanes;
	uint32_t looking_up = 0;
	if (of_sources && accesses && reads_maths_table(warp, ins, lanes)) {
		looking_up = lanes_with_undefined_address(warp, ins, lanes);
	} else if (of_sources && accesses && !is_scratch) {
		bool uses_data = flags & ROW_STORES && !is_store && ins->form.space != SPACE_SHARED;
		for (unsigned i = first; i < ins->operand_count && (i == first || uses_data); i++)
			check_defined(warp, ins, &ins->operands[i], lanes);
		check_defined(warp, ins,
			      &(struct operand){ .slot = ins->index.slot, .type = TYPE_U32 },
			      lanes);
	}
	clear_results(warp, ins, ins->fills ? warp->active : lanes);
	for (unsigned i = 0; looking_up && i < first; i++)
		shadow_poison_operand(warp, &ins->operands[i], looking_up,
				      named(warp, ins, of_sources));
	if (accesses && may_meet_shared_shadows(warp, ins) && shadow_is_load(ins))
		load_shared_shadows(warp, ins, lanes);
	if (is_store && (of_sources || may_meet_shared_shadows(warp, ins)))
		store_shadows(warp, ins, lanes);
	ins->step[warp->active != warp->live](warp, ins);
	warp->shadow->storing = 0;
}

void undefined_step(struct warp *warp, const struct instruction *ins)
{
	const struct shadow *shadow = warp->shadow;
	uint8_t of_sources = MAX_OF(shadow->origins[ins->guard / 4],
				    shadow->origins[ins->index.slot / 4]),
		of_results = DEFINED;
	for (const struct operand *operand = ins->operands;
	     operand < ins->operands + ins->operand_count; operand++) {
		uint8_t origin = shadow_origin(shadow, operand);
		if (origin)
			*(operand->role == ROLE_WRITE ? &of_results : &of_sources) = origin;
	}
	if (!of_sources && !of_results &&
	    !(ins->form.row->flags & ROW_ACCESSES && shadow->block->has_shared))
		ins->step[warp->active != warp->live](warp, ins);
	else if (of_sources && !(ins->form.row->flags & ROW_ACCESSES) && first_source(ins))
		compute_twice(warp, ins, of_sources);
	else
		run_once(warp, ins, of_sources);
}

static void check_branch(struct warp *warp, const struct segment *segment)
{
	const struct shadow *shadow = warp->shadow;
	uint32_t lanes =
		*slot_at(shadow->bits, segment->condition) & warp->active & ~shadow->in_arms;
	if (!lanes)
		return;
	uint8_t origin = named(warp, segment->control, shadow->origins[segment->condition / 4]);
	if (origin && !undefined_branch_enter(warp, segment, lanes, origin))
		report_use(warp, segment->control, first_lane(lanes), origin);
}

void undefined_run(struct warp *warp, const struct segment *segment, const struct instruction *ins)
{
	if (warp->shadow->in_arms)
		undefined_branch_rejoin(warp, segment);
	for (; ins < segment->last; ins++)
		undefined_step(warp, ins);
	const struct instruction *control = segment->control;
	if (segment->end == END_BRANCH)
		check_branch(warp, segment);
	else if (segment->end == END_SWITCH || segment->end == END_CALL)
		check_defined(warp, control, &control->operands[0], warp->active);
	if (segment->end == END_BARRIER || segment->end == END_CALL)
		clear_results(warp, control, warp->active);
	warp->has_undefined =
		warp->shadow->count || warp->shadow->in_arms || warp->shadow->block->has_shared;
}
