/* decode.c - the stages of decoding in order, and the program that comes out. */
#include "cpu/decode/decoder.h"

#include <string.h>

enum { LARGEST_STACK = 512 * 1024, RECURSION_STACK = 128 * 1024, DEEPEST_CALL_CHAIN = 1000 };

static void add_patterns(struct program *program, struct instruction *ins, unsigned count)
{
	uint32_t *total =
		ins->has_warp_pattern ? &program->warp_pattern_count : &program->pattern_count;
	ins->pattern = *total * (uint32_t)sizeof(struct pattern);
	*total += count;
}

/* Accesses alike in size and space share a pattern while their address and lanes stay the same.
 * Warps tend to differ in how they address shared memory, and in addresses that never change, so
 * each has its own patterns for those. */
static void choose_pattern(struct decoder *decoder, struct instruction *ins)
{
	uint32_t base = ins->operands[address_operand(ins)].slot;
	struct value *key = &decoder->values.items[ins->index.slot ? ins->index.slot : base];
	struct binding *last = &key->binding;
	uint32_t segment = decoder->program->segments.count + 1;
	bool is_fixed = key->is_invariant, may_share = !ins->guard;
	ins->has_warp_pattern = (is_fixed && !key->is_uniform) || ins->form.space == SPACE_SHARED;
	if (ins->form.row->flags & ROW_OWN_PATTERNS) {
		add_patterns(decoder->program, ins,
			     1 + (strstr(ins->form.row->signature, "m0 m") != NULL));
		return;
	}
	bool shares = may_share && last->segment == segment && last->size == ins->size &&
		      last->space == ins->form.space && last->base == base &&
		      last->index.offset == ins->index.offset &&
		      last->index.scale == ins->index.scale;
	ins->addressing = is_fixed ? ADDRESS_FIXED : shares ? ADDRESS_AS_BEFORE : ADDRESS_NEW;
	if (shares)
		ins->pattern = last->pattern;
	else
		add_patterns(decoder->program, ins, 1);
	if (may_share)
		*last = (struct binding){ segment,         ins->pattern, ins->size,
					  ins->form.space, base,         ins->index };
}

/* Compilers load what the source never reads: the padding of a vector and, from a fixed address,
 * a value that a later choice may drop. That is no hazard of the kernel's. */
static void find_unused_pieces(const struct decoder *decoder, struct instruction *ins)
{
	const struct value *values = decoder->values.items,
			   *address = &values[ins->operands[ins->operand_count - 1].slot];
	bool is_fixed =
		address->is_invariant && !address->writes && ins->form.space == SPACE_SHARED;
	unsigned pieces = ins->size / ins->form.vector / ins->piece;
	for (unsigned i = 0; i < ins->form.vector && i + 1 < ins->operand_count; i++) {
		const struct value *value = &values[ins->operands[i].slot];
		if (is_fixed ? !value->surely_matters && value->writes == 1
			     : !value->reads && ins->form.vector > 1)
			ins->unused_pieces |= (uint8_t)(low_bits(pieces) << i * pieces);
	}
}

static void describe_access(struct decoder *decoder, struct instruction *ins)
{
	unsigned element = type_bits(ins->form.type[0]) / 8;
	ins->size = (uint8_t)(element * ins->form.vector);
	ins->piece = (uint8_t)(element < 4 ? element : 4);
	if (uses_pattern(&ins->form))
		choose_pattern(decoder, ins);
	if ((ins->form.row->flags & (ROW_PATTERNED | ROW_STORES)) != ROW_PATTERNED)
		return;
	if (uses_pattern(&ins->form))
		find_unused_pieces(decoder, ins);
	ins->unused_tail = unused_tail(decoder, ins);
}

static void note_effects(struct program *program, const struct instruction *ins)
{
	enum space space = ins->form.space;
	if (!(ins->form.row->flags & ROW_ACCESSES))
		return;
	if ((space == SPACE_SHARED || space == SPACE_GENERIC) && ins->size < program->granule)
		program->granule = ins->size;
	program->ordered |=
		ins->form.is_strong && (space == SPACE_GLOBAL || space == SPACE_GENERIC);
}

/* Gives an instruction its slots, and chooses how it is called. */
static struct instruction finish(struct decoder *decoder, const struct step *step)
{
	struct instruction ins = step->ins;
	const struct row *row = ins.form.row;
	decoder->statement = ins.source;
	if (row->flags & ROW_ACCESSES)
		describe_access(decoder, &ins);
	bool must_keep_lanes = false;
	for (unsigned i = 0; i < ins.operand_count; i++) {
		struct operand *operand = &ins.operands[i];
		if (operand->role != ROLE_FRAME) {
			struct value *value = &decoder->values.items[operand->slot];
			if (operand->role == ROLE_WRITE)
				value->binding.segment = 0;
			must_keep_lanes |=
				operand->role == ROLE_WRITE && (value->escapes || value->is_pinned);
			operand->slot = value->slot;
			operand->is_uniform = value->is_uniform;
			operand->otherwise = decoder->values.items[operand->otherwise].slot;
		}
		if (i < QUICK_OPERANDS)
			ins.op[i] = operand->slot;
	}
	ins.is_modified = HAS(&ins, ftz) || HAS(&ins, sat) || ins.form.rounding;
	ins.guard = decoder->values.items[ins.guard].slot;
	ins.index.slot = decoder->values.items[ins.index.slot].slot;
	const char *complaint = row->prepare ? row->prepare(&ins) : NULL;
	if (complaint)
		refuse(decoder, "%s", complaint);
	note_effects(decoder->program, &ins);
	const struct vector_unit *unit = decoder->program->unit;
	ins.step[0] = ins.guard ? unit->guarded : ins.run;
	ins.step[1] = ins.guard                          ? unit->guarded
		      : must_keep_lanes && !row->meaning ? unit->masked
							 : ins.run;
	return ins;
}

static void end_segment(struct decoder *decoder, struct segment *segment, const struct step *last)
{
	const struct instruction *control = &last->ins;
	segment->end = last->is_control ? last->ends : END_JUMP;
	segment->next = segment->target_count ? segment->targets[segment->target_count - 1] : 0;
	if (segment->end == END_RETURN && decoder->body->source->is_kernel)
		segment->end = END_EXIT;
	if (segment->end == END_BRANCH && !control->guard)
		segment->end = END_JUMP;
	if (segment->end == END_BRANCH) {
		segment->condition = decoder->values.items[control->guard].slot;
		segment->taken = segment->targets[control->guard_negated];
		segment->next = segment->targets[!control->guard_negated];
	}
	segment->leaves_mark |= segment->end == END_BARRIER;
	decoder->program->has_barriers |= segment->end == END_BARRIER;
	decoder->program->has_stack |= segment->end == END_CALL;
}

static struct instruction *new_instructions(struct decoder *decoder, const struct step_span *span)
{
	_Static_assert(sizeof(struct instruction) % CACHE_LINE == 0, "adjust its padding");
	size_t count = 0;
	for (uint32_t i = span->first; i < span->last; i++)
		count += !decoder->body->steps.items[i].is_hoisted &&
			 !decoder->body->steps.items[i].is_dropped;
	char *bytes =
		ARENA_NEW(decoder->arena, char, count * sizeof(struct instruction) + CACHE_LINE);
	return (struct instruction *)(void *)(bytes + -(uintptr_t)bytes % CACHE_LINE);
}

static struct segment build_segment(struct decoder *decoder, const struct step_span *span,
				    uint32_t base)
{
	const struct body *body = decoder->body;
	struct instruction *next = new_instructions(decoder, span);
	struct cpu_basic_block lines = { 0 };
	struct segment segment = { .first = next, .target_count = span->successors.count };
	segment.targets = ARENA_NEW(decoder->arena, uint32_t, segment.target_count);
	for (uint32_t i = 0; i < segment.target_count; i++)
		segment.targets[i] = base + body->spans.items[span->successors.items[i]].rank;
	for (const struct step *step = &body->steps.items[span->first];
	     step < &body->steps.items[span->last]; step++) {
		const struct form *form = &step->ins.form;
		segment.by_class[form->row->counted_as - CPU_COUNT_INTEGER] += step->is_counted;
		segment.weight += step->is_counted;
		if (step->is_counted) {
			lines.last_line = step->ins.source->ptx_line;
			lines.first_line = lines.first_line ? lines.first_line : lines.last_line;
		}
		segment.polls |= form->row->flags & ROW_POLLS || form->is_strong;
		segment.leaves_mark |= form->row->flags & ROW_STORES &&
				       form->space != SPACE_LOCAL && form->space != SPACE_PARAM;
		if (step->is_hoisted) {
			ARENA_PUSH(decoder->arena, decoder->program->prologue,
				   finish(decoder, step));
		} else if (!step->is_dropped) {
			*next = finish(decoder, step);
			if (step->is_control)
				segment.control = next;
			else
				next++;
		}
	}
	segment.last = next;
	ARENA_PUSH(decoder->arena, decoder->program->coverage, lines);
	end_segment(decoder, &segment, &body->steps.items[span->last - 1]);
	return segment;
}

static void add_segments(struct decoder *decoder)
{
	const struct body *body = decoder->body;
	struct program *program = decoder->program;
	body->function->entry = program->segments.count;
	for (uint32_t rank = 0; rank < body->order.count; rank++)
		ARENA_PUSH(decoder->arena, program->segments,
			   build_segment(decoder, &body->spans.items[body->order.items[rank]],
					 body->function->entry));
}

static struct body *read_body(struct decoder *decoder, uint32_t index)
{
	const struct ptx_function *source = decoder->module->functions.items[index];
	if (source->unreadable) {
		decoder->escape.problem = *source->unreadable;
		longjmp(decoder->escape.jump, 1);
	}
	if (source->frame_bytes > LARGEST_STACK)
		refuse(decoder, "`%.200s` needs more than %d bytes of local memory",
		       source->symbol->name, LARGEST_STACK);
	struct body *body = decoder->body = decoder->bodies[index] =
		ARENA_NEW(&decoder->scratch, struct body, 1);
	body->source = source;
	body->function = decoder->program->functions[index] =
		ARENA_NEW(decoder->arena, struct function, 1);
	body->function->source = source;
	body->function->builtin = source->has_body ? NULL : builtin_named(source->symbol->name);
	decoder->program->ordered |= !source->has_body && !builtin_is_private(source->symbol->name);
	body->first_value = decoder->values.count;
	decode_statements(decoder);
	body->last_value = decoder->values.count;
	return body;
}

/* A function's segments come after those of its callees, so that lanes inside a call run before
 * those that wait beyond it. */
static void decode_function(struct decoder *decoder, uint32_t index, unsigned depth)
{
	if (decoder->bodies[index]) {
		decoder->program->recursive |= !decoder->bodies[index]->is_done;
		return;
	}
	if (depth > DEEPEST_CALL_CHAIN)
		refuse(decoder, "its calls are nested too deeply");
	struct body *body = read_body(decoder, index);
	for (uint32_t i = 0; i < body->callees.count; i++)
		decode_function(decoder, body->callees.items[i], depth + 1);
	decoder->body = body;
	build_spans(decoder);
	find_used_bits(decoder);
	find_intent(decoder);
	find_stored_to(decoder);
	assign_slots(decoder);
	add_segments(decoder);
	body->is_done = true;
}

static void lay_out_stack(struct decoder *decoder)
{
	struct program *program = decoder->program;
	uint64_t alignment = 1, total = program->recursive ? RECURSION_STACK : 0;
	for (uint32_t i = 0; i < program->function_count; i++)
		if (program->functions[i] &&
		    program->functions[i]->source->frame_alignment > alignment)
			alignment = program->functions[i]->source->frame_alignment;
	for (uint32_t i = 0; i < program->function_count; i++) {
		struct function *function = program->functions[i];
		if (function)
			total += function->frame_bytes =
				(uint32_t)align_up(function->source->frame_bytes, alignment);
	}
	program->stack_bytes =
		total < 2 * (uint64_t)LARGEST_STACK ? (uint32_t)total : 2 * LARGEST_STACK;
	program->has_stack |= total != 0;
}

static const struct program *decode_program(struct decoder *decoder,
					    const struct ptx_function *kernel)
{
	uint32_t count = decoder->module->functions.count;
	struct program *program = decoder->program = ARENA_NEW(decoder->arena, struct program, 1);
	*program =
		(struct program){ .kernel = kernel,
				  .unit = isa_unit(decoder->isa),
				  .functions = ARENA_NEW(decoder->arena, struct function *, count),
				  .function_count = count,
				  .granule = 4,
				  .warp_bytes =
					  (uint32_t)align_up(sizeof(struct warp), PLANE_BYTES) };
	decoder->bodies = ARENA_NEW(&decoder->scratch, struct body *, count);
	value_new(decoder, TYPE_NONE);
	decoder->frame = value_new(decoder, TYPE_U64);
	decoder->values.items[decoder->frame].is_pinned = true;
	decoder->values.items[decoder->frame].slot = offsetof(struct warp, frame);
	decode_function(decoder, kernel->index, 0);
	lay_out_stack(decoder);
	program->warp_bytes +=
		PLANE_BYTES; /* vector code may read a high plane that it has no use for */
	for (uint32_t i = 0; i < program->segments.count; i++) {
		struct segment *all = program->segments.items, *segment = &all[i];
		segment->leaves_mark &= program->has_barriers;
		segment->number = i;
		segment->successors[0] = &all[segment->next];
		segment->successors[1] = &all[segment->taken];
	}
	return program;
}

static const struct program *try_decoding(struct decoder *decoder,
					  const struct ptx_function *kernel)
{
	if (setjmp(decoder->escape.jump))
		return NULL;
	return decode_program(decoder, kernel);
}

const struct program *decode_kernel(struct arena *arena, const struct ptx_module *module,
				    const struct ptx_function *kernel, enum isa isa,
				    struct problem *problem)
{
	struct decoder decoder = { .arena = arena, .module = module, .isa = isa };
	const struct program *program = try_decoding(&decoder, kernel);
	if (!program)
		*problem = decoder.escape.problem;
	arena_release(&decoder.scratch);
	return program;
}
