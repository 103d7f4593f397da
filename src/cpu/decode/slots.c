/* slots.c - where each value lives.
 *
 * PTX has a register for every intermediate result, which would make a warp larger than the
 * processor's cache. So values whose lives do not overlap share a slot. Those that live within
 * one run through one segment share only among themselves: no waiting lane can need them, so they
 * are written without regard for inactive lanes.
 */
#include "cpu/decode/decoder.h"

enum { LARGEST_WARP = 64 << 20, LARGEST_LIVENESS_WORDS = 1 << 24 };

uint32_t slot_new(struct decoder *decoder, enum type type)
{
	struct program *program = decoder->program;
	if (type == TYPE_PRED && decoder->next_predicate % PLANE_BYTES)
		return (decoder->next_predicate += 4) - 4;
	uint32_t slot = program->warp_bytes;
	program->warp_bytes += type_planes(type) == 2 ? 2 * PLANE_BYTES : PLANE_BYTES;
	if (program->warp_bytes > LARGEST_WARP)
		refuse(decoder, "the kernel needs too many registers");
	if (type == TYPE_PRED)
		decoder->next_predicate = slot + 4;
	return slot;
}

/* A step's operands and then its guard, as a value and whether it is written; NULL if neither. */
static struct value *use_of(struct decoder *decoder, const struct step *step, unsigned index,
			    bool *written)
{
	const struct instruction *ins = &step->ins;
	*written = index < ins->operand_count && ins->operands[index].role == ROLE_WRITE;
	if (index == ins->operand_count)
		return ins->guard ? &decoder->values.items[ins->guard] : NULL;
	return ins->operands[index].role == ROLE_FRAME
		       ? NULL
		       : &decoder->values.items[ins->operands[index].slot];
}

typedef void visit_fn(struct value *value, bool written, const struct step *step, void *context);

/* Visits what the step reads, and then what it writes. */
static void each_use(struct decoder *decoder, const struct step *step, visit_fn *visit,
		     void *context)
{
	if (step->ins.index.slot)
		visit(&decoder->values.items[step->ins.index.slot], false, step, context);
	for (int writing = 0; writing < 2; writing++) {
		for (unsigned i = 0; i <= step->ins.operand_count; i++) {
			bool written;
			struct value *value = use_of(decoder, step, i, &written);
			if (value && written == writing)
				visit(value, written, step, context);
		}
	}
}

/* Where a walk over the reachable steps has got to. Positions follow the spans' ranks. */
struct position {
	uint32_t step, span_start, rank;
	void *context;
};

static void each_live_use(struct decoder *decoder, visit_fn *visit, void *context)
{
	const struct body *body = decoder->body;
	struct position at = { .context = context };
	for (; at.rank < body->order.count; at.rank++) {
		const struct step_span *span = &body->spans.items[body->order.items[at.rank]];
		at.span_start = at.step;
		for (uint32_t i = span->first; i < span->last; i++, at.step++)
			if (!body->steps.items[i].is_hoisted && !body->steps.items[i].is_dropped)
				each_use(decoder, &body->steps.items[i], visit, &at);
	}
}

static void count_use(struct value *value, bool written, const struct step *step, void *context)
{
	(void)step, (void)context;
	value->writes += written;
	value->reads += !written;
}

static void check_invariant(struct value *value, bool written, const struct step *step,
			    void *is_invariant)
{
	(void)step;
	*(bool *)is_invariant &= written ? value->writes == 1 : value->is_invariant;
}

static void make_invariant(struct value *value, bool written, const struct step *step,
			   void *decoder)
{
	(void)step;
	if (!written)
		return;
	value->is_invariant = value->is_pinned = true;
	value->slot = value->slot ? value->slot : slot_new(decoder, value->type);
}

/* A register that is only ever a copy of the block's index can be that register itself. */
static bool becomes_alias(struct decoder *decoder, const struct step *step)
{
	const struct instruction *ins = &step->ins;
	if (!(ins->form.row->flags & ROW_COPIES) || ins->guard)
		return false;
	struct value *to = &decoder->values.items[ins->operands[0].slot];
	const struct value *from = &decoder->values.items[ins->operands[1].slot];
	if (to->writes != 1 || to->is_pinned || !from->is_block_index)
		return false;
	to->is_pinned = to->is_block_index = true;
	to->slot = from->slot;
	return true;
}

/* A value that is written once, from parameters, constants and thread indexes, is the same in
 * every block. Each warp computes it once for the launch. */
static void hoist(struct decoder *decoder)
{
	struct body *body = decoder->body;
	for (uint32_t rank = 0; rank < body->order.count; rank++) {
		const struct step_span *span = &body->spans.items[body->order.items[rank]];
		for (struct step *step = &body->steps.items[span->first];
		     step < &body->steps.items[span->last]; step++) {
			step->is_hoisted = step->is_pure && !step->ins.guard;
			each_use(decoder, step, check_invariant, &step->is_hoisted);
			if (step->is_hoisted)
				each_use(decoder, step, make_invariant, decoder);
			else
				step->is_hoisted = becomes_alias(decoder, step);
		}
	}
}

static void pass_on_mattering(struct decoder *decoder, const struct step *step)
{
	const struct instruction *ins = &step->ins;
	bool matters = !step->is_pure, written;
	for (unsigned i = 0; i <= ins->operand_count; i++) {
		const struct value *value = use_of(decoder, step, i, &written);
		matters |= value && written && (value->surely_matters || value->writes > 1);
	}
	for (unsigned i = 0; matters && i <= ins->operand_count; i++) {
		struct value *value = use_of(decoder, step, i, &written);
		if (value && !written && !(ins->form.row->flags & ROW_SELECTS && i <= 2))
			value->surely_matters = true;
	}
}

/* Backwards, which meets every use of a value that is written once before its definition. */
static void find_what_matters(struct decoder *decoder)
{
	const struct body *body = decoder->body;
	for (uint32_t rank = body->order.count; rank-- > 0;) {
		const struct step_span *span = &body->spans.items[body->order.items[rank]];
		for (uint32_t i = span->last; i-- > span->first;)
			pass_on_mattering(decoder, &body->steps.items[i]);
	}
}

static void extend_life(struct value *value, uint32_t position)
{
	value->first = position < value->first ? position : value->first;
	value->last = position > value->last ? position : value->last;
}

/* Whether some active lanes may keep what its destinations held. */
static bool may_keep(const struct step *step)
{
	return step->ins.guard && !step->ins.fills;
}

static void note_life(struct value *value, bool written, const struct step *step, void *context)
{
	const struct position *at = context;
	if (value->is_pinned)
		return;
	if (value->first == NOWHERE ? !written || may_keep(step) : value->first < at->span_start)
		value->escapes = true;
	/* Lanes wait at these while others run. */
	value->escapes |= step->is_control && step->ends != END_BRANCH;
	extend_life(value, at->step);
}

/* Sets of escaping values, a row of `words` for each rank. */
struct liveness {
	VEC(uint32_t) values;
	size_t words;
	uint64_t *live_in, *killed;
};

static void note_flow(struct value *value, bool written, const struct step *step, void *context)
{
	const struct position *at = context;
	struct liveness *liveness = at->context;
	if (!value->escapes)
		return;
	size_t word = at->rank * liveness->words + value->bit / 64;
	uint64_t bit = UINT64_C(1) << value->bit % 64;
	if (written && !may_keep(step))
		liveness->killed[word] |= bit;
	else if (!written)
		liveness->live_in[word] |= bit & ~liveness->killed[word];
}

static uint64_t live_out(const struct body *body, const struct liveness *liveness,
			 const struct step_span *span, size_t word)
{
	uint64_t live = 0;
	for (uint32_t i = 0; i < span->successors.count; i++)
		live |= liveness->live_in[body->spans.items[span->successors.items[i]].rank *
						  liveness->words +
					  word];
	return live;
}

static void solve_liveness(struct decoder *decoder, struct liveness *liveness)
{
	const struct body *body = decoder->body;
	for (uint32_t number = body->first_value; number < body->last_value; number++) {
		decoder->values.items[number].bit = liveness->values.count;
		if (decoder->values.items[number].escapes)
			ARENA_PUSH(&decoder->scratch, liveness->values, number);
	}
	liveness->words = (liveness->values.count + 63) / 64;
	if (liveness->words * body->order.count > LARGEST_LIVENESS_WORDS)
		refuse(decoder, "the kernel is too large");
	liveness->live_in =
		ARENA_NEW(&decoder->scratch, uint64_t, liveness->words * body->order.count);
	liveness->killed =
		ARENA_NEW(&decoder->scratch, uint64_t, liveness->words * body->order.count);
	each_live_use(decoder, note_flow, liveness);
	for (bool changed = true; changed;) {
		changed = false;
		for (uint32_t rank = body->order.count; rank-- > 0;) {
			for (size_t word = 0, at = rank * liveness->words; word < liveness->words;
			     word++, at++) {
				uint64_t more =
					live_out(body, liveness,
						 &body->spans.items[body->order.items[rank]],
						 word) &
					~liveness->killed[at];
				changed |= (more & ~liveness->live_in[at]) != 0;
				liveness->live_in[at] |= more;
			}
		}
	}
}

static void extend_lives(struct decoder *decoder, const struct liveness *liveness, size_t word,
			 uint64_t set, uint32_t position)
{
	for (; set; set &= set - 1)
		extend_life(
			&decoder->values.items
				 [liveness->values.items[word * 64 + (size_t)__builtin_ctzll(set)]],
			position);
}

/* Returns the number of positions. */
static uint32_t extend_across_spans(struct decoder *decoder, const struct liveness *liveness)
{
	const struct body *body = decoder->body;
	uint32_t position = 0;
	for (uint32_t rank = 0; rank < body->order.count; rank++) {
		const struct step_span *span = &body->spans.items[body->order.items[rank]];
		uint32_t end = position + span->last - span->first;
		for (size_t word = 0; word < liveness->words; word++) {
			extend_lives(decoder, liveness, word,
				     liveness->live_in[rank * liveness->words + word], position);
			extend_lives(decoder, liveness, word, live_out(body, liveness, span, word),
				     end - 1);
		}
		position = end;
	}
	return position;
}

static struct operand whole_slot(const struct value *value)
{
	static const enum type by_planes[] = { TYPE_PRED, TYPE_B32, TYPE_B64 };
	return (struct operand){ .slot = value->slot, .type = by_planes[type_planes(value->type)] };
}

/* A linear scan. A slot is free again only after the step that last uses it. */
static void share_slots(struct decoder *decoder, uint32_t positions)
{
	struct body *body = decoder->body;
	struct arena *scratch = &decoder->scratch;
	typedef VEC(uint32_t) numbers;
	numbers *born = ARENA_NEW(scratch, numbers, positions),
		*dying = ARENA_NEW(scratch, numbers, positions);
	numbers unused[2][3] = { 0 };
	for (uint32_t number = body->first_value; number < body->last_value; number++) {
		const struct value *value = &decoder->values.items[number];
		if (value->first == NOWHERE)
			continue;
		ARENA_PUSH(scratch, born[value->first], number);
		ARENA_PUSH(scratch, dying[value->last], number);
	}
	for (uint32_t position = 0; position < positions; position++) {
		for (uint32_t i = 0; i < born[position].count; i++) {
			struct value *value = &decoder->values.items[born[position].items[i]];
			numbers *slots = &unused[value->escapes][type_planes(value->type)];
			bool is_new = !slots->count;
			value->slot = is_new ? slot_new(decoder, value->type)
					     : slots->items[--slots->count];
			if (is_new && value->escapes)
				ARENA_PUSH(decoder->arena, body->function->registers,
					   whole_slot(value));
		}
		for (uint32_t i = 0; i < dying[position].count; i++) {
			const struct value *value =
				&decoder->values.items[dying[position].items[i]];
			ARENA_PUSH(scratch, unused[value->escapes][type_planes(value->type)],
				   value->slot);
		}
	}
}

void assign_slots(struct decoder *decoder)
{
	struct liveness liveness = { 0 };
	each_live_use(decoder, count_use, NULL);
	find_what_matters(decoder);
	hoist(decoder);
	simplify_steps(decoder);
	each_live_use(decoder, note_life, NULL);
	solve_liveness(decoder, &liveness);
	share_slots(decoder, extend_across_spans(decoder, &liveness));
	for (uint32_t bit = 0; bit < liveness.values.count; bit++)
		if (liveness.live_in[bit / 64] >> bit % 64 & 1)
			ARENA_PUSH(decoder->arena, decoder->body->function->undefined,
				   whole_slot(&decoder->values.items[liveness.values.items[bit]]));
}
