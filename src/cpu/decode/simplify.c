/* simplify.c - fewer steps for the same results. A dropped step is still counted.
 *
 * A copy gives way to its source, an access takes over the arithmetic that leads to its address,
 * and a guarded load takes over the moves that fill its registers beforehand.
 */
#include "cpu/decode/decoder.h"

enum { LARGEST_SCALE_BITS = 12 };

/* A span's place in the tree of dominators, numbered so that each subtree is a range. */
struct dominator {
	uint32_t parent; /* a rank */
	uint32_t number, size, next_number;
};

struct pass {
	struct decoder *decoder;
	struct value *values;
	struct dominator *tree; /* by rank */
	uint32_t rank, position;
};

static uint32_t common_dominator(const struct dominator *tree, uint32_t a, uint32_t b)
{
	while (a != b)
		*(a > b ? &a : &b) = tree[a > b ? a : b].parent;
	return a;
}

/* Returns whether the span's parent changed. */
static bool find_parent(const struct body *body, struct dominator *tree, uint32_t rank)
{
	const struct step_span *span = &body->spans.items[body->order.items[rank]];
	uint32_t before = tree[rank].parent, parent = NOWHERE;
	for (uint32_t i = 0; i < span->predecessors.count; i++) {
		uint32_t from = body->spans.items[span->predecessors.items[i]].rank;
		if (tree[from].parent != NOWHERE)
			parent = parent == NOWHERE ? from : common_dominator(tree, parent, from);
	}
	tree[rank].parent = parent;
	return parent != before;
}

/* The iteration of Cooper, Harvey and Kennedy. A span ranks after all that dominate it. */
static struct dominator *find_dominators(struct decoder *decoder)
{
	const struct body *body = decoder->body;
	uint32_t count = body->order.count;
	struct dominator *tree = ARENA_NEW(&decoder->scratch, struct dominator, count);
	for (uint32_t rank = 0; rank < count; rank++)
		tree[rank] = (struct dominator){ rank ? NOWHERE : 0, 0, 1, 1 };
	for (bool changed = true; changed;) {
		changed = false;
		for (uint32_t rank = 1; rank < count; rank++)
			changed |= find_parent(body, tree, rank);
	}
	for (uint32_t rank = count; rank-- > 1;)
		tree[tree[rank].parent].size += tree[rank].size;
	for (struct dominator *node = tree + 1; node < tree + count; node++) {
		node->number = tree[node->parent].next_number;
		node->next_number = node->number + 1;
		tree[node->parent].next_number += node->size;
	}
	return tree;
}

/* Whether every way to the span of that rank passes the value's only write. */
static bool is_settled_at(const struct pass *pass, const struct value *value, uint32_t rank)
{
	const struct dominator *own = &pass->tree[value->written.rank];
	return value->writes == 1 && value->written.position &&
	       pass->tree[rank].number - own->number < own->size;
}

/* The step that gave a value, if running it again here would give the same; or NULL. */
static const struct instruction *definition_of(const struct pass *pass, uint32_t number)
{
	const struct value *value = &pass->values[number];
	const struct step *step = value->written.step;
	bool is_near = value->written.rank == pass->rank;
	if (!step || value->is_pinned || (!is_near && !is_settled_at(pass, value, pass->rank)))
		return NULL;
	for (unsigned i = 1; i < step->ins.operand_count; i++) {
		const struct value *source = &pass->values[step->ins.operands[i].slot];
		if (source->is_invariant || source->is_block_index)
			continue;
		if (source->is_pinned || source->written.position >= value->written.position ||
		    (!is_near && !is_settled_at(pass, source, value->written.rank)))
			return NULL;
	}
	return &step->ins;
}

/* Signed and unsigned forms that share a row count as the same. */
static bool is_a(const struct pass *pass, const struct instruction *ins, const char *mnemonic)
{
	if (!ins)
		return false;
	struct form form = find_form(pass->decoder, mnemonic);
	return ins->form.row == form.row && type_bits(ins->form.type[0]) == type_bits(form.type[0]);
}

static const struct value *source_of(const struct pass *pass, const struct instruction *ins,
				     unsigned index)
{
	return &pass->values[ins->operands[index].slot];
}

static void redirect(struct pass *pass, uint32_t *use, uint32_t to)
{
	pass->values[*use].further_reads--;
	pass->values[to].further_reads++;
	*use = to;
}

static void skip_copy(struct pass *pass, struct operand *operand)
{
	const struct instruction *copy = definition_of(pass, operand->slot);
	if (copy && copy->form.row->flags & ROW_COPIES && type_planes(operand->type) == 1)
		redirect(pass, &operand->slot, copy->operands[1].slot);
}

/* While the value is another plus a constant, takes that other. Returns the constants' sum. */
static uint64_t take_constants(struct pass *pass, uint32_t *use, bool needs_64_bits)
{
	for (uint64_t sum = 0;;) {
		const struct instruction *add = definition_of(pass, *use);
		if (!is_a(pass, add, "add.s64") && (needs_64_bits || !is_a(pass, add, "add.s32")))
			return sum;
		if (!source_of(pass, add, 2)->is_constant || source_of(pass, add, 1)->is_constant)
			return sum;
		sum += source_of(pass, add, 2)->constant;
		redirect(pass, use, add->operands[1].slot);
	}
}

/* A 32-bit value that is widened and multiplied by a constant; `scale` is 0 if there is none. */
struct product {
	uint32_t factor;
	uint64_t scale;
	bool is_signed;
};

static struct product product_in(const struct pass *pass, const struct instruction *ins)
{
	if (is_a(pass, ins, "cvt.s64.s32") || is_a(pass, ins, "cvt.u64.u32"))
		return (struct product){ ins->operands[1].slot, 1,
					 type_is_signed(ins->form.type[1]) };
	if (!ins || ins->operand_count < 3 || !source_of(pass, ins, 2)->is_constant)
		return (struct product){ 0 };
	uint64_t constant = source_of(pass, ins, 2)->constant;
	if (HAS(ins, wide) && type_bits(ins->form.type[0]) == 32)
		return (struct product){ ins->operands[1].slot, constant,
					 type_is_signed(ins->form.type[0]) };
	const struct instruction *inner = definition_of(pass, ins->operands[1].slot);
	if (!is_a(pass, ins, "shl.b64") || constant > LARGEST_SCALE_BITS || !inner ||
	    inner->operand_count != 2)
		return (struct product){ 0 };
	struct product product = product_in(pass, inner);
	product.scale <<= constant;
	return product;
}

static bool use_index(struct pass *pass, struct instruction *access, struct operand *address,
		      uint32_t base, struct product product)
{
	if (!pass->values[base].is_uniform || !product.scale ||
	    product.scale > 1 << LARGEST_SCALE_BITS)
		return false;
	redirect(pass, &address->slot, base);
	redirect(pass, &access->index.slot, product.factor);
	access->index.scale = (uint32_t)product.scale;
	/* A signed number is an unsigned one that is 2^31 larger, less 2^31. */
	uint32_t shift = (uint32_t)product.is_signed << 31;
	access->index.offset = (uint32_t)take_constants(pass, &access->index.slot, false) + shift;
	access->offset[0] = (int64_t)((uint64_t)access->offset[0] - shift * product.scale);
	return true;
}

static void take_index(struct pass *pass, struct instruction *access, struct operand *address)
{
	const struct instruction *sum = definition_of(pass, address->slot);
	if (is_a(pass, sum, "mad.wide.s32") || is_a(pass, sum, "mad.wide.u32"))
		use_index(pass, access, address, sum->operands[3].slot, product_in(pass, sum));
	for (unsigned base = 1; base <= 2 && is_a(pass, sum, "add.s64"); base++) {
		const struct instruction *term = definition_of(pass, sum->operands[3 - base].slot);
		if (term && term->operand_count < 4 &&
		    use_index(pass, access, address, sum->operands[base].slot,
			      product_in(pass, term)))
			return;
	}
}

static void simplify_address(struct pass *pass, struct instruction *access)
{
	struct operand *address = &access->operands[address_operand(access)];
	bool is_wide = access->form.space != SPACE_SHARED;
	access->offset[0] = (int64_t)((uint64_t)access->offset[0] +
				      take_constants(pass, &address->slot, is_wide));
	if (is_wide)
		take_index(pass, access, address);
}

/* The move that last filled a register with an invariant, if nothing has read that; or NULL. */
static struct step *filling_of(const struct pass *pass, const struct operand *operand)
{
	const struct value *value = &pass->values[operand->slot];
	struct step *move = value->written.step;
	return move && !value->is_pinned && value->written.rank == pass->rank &&
			       value->last_read < value->written.position &&
			       move->ins.form.row->flags & ROW_COPIES &&
			       source_of(pass, &move->ins, 1)->is_invariant &&
			       type_planes(value->type) == 1
		       ? move
		       : NULL;
}

static void take_fillings(const struct pass *pass, struct instruction *load)
{
	struct operand *results = load->operands, *end = results + address_operand(load);
	for (const struct operand *result = results; result < end; result++)
		if (!filling_of(pass, result))
			return;
	for (struct operand *result = results; result < end; result++) {
		struct step *move = filling_of(pass, result);
		result->otherwise = move->ins.operands[1].slot;
		move->is_dropped = true;
	}
	load->fills = end > results;
}

static void simplify_step(struct pass *pass, struct step *step)
{
	struct instruction *ins = &step->ins;
	bool is_access = uses_pattern(&ins->form), is_uniform = step->is_hoisted;
	for (unsigned i = 0; !step->is_hoisted && i < ins->operand_count; i++)
		if (ins->operands[i].role == ROLE_READ &&
		    (step->is_pure || (is_access && i != address_operand(ins))))
			skip_copy(pass, &ins->operands[i]);
	if (is_access)
		simplify_address(pass, ins);
	pass->values[ins->index.slot].last_read = pass->position;
	for (unsigned i = 0; i < ins->operand_count; i++) {
		if (ins->operands[i].role != ROLE_READ)
			continue;
		is_uniform &= source_of(pass, ins, i)->is_uniform;
		pass->values[ins->operands[i].slot].last_read = pass->position;
	}
	if (is_access && ins->guard && ins->form.row->flags & ROW_PATTERNED)
		take_fillings(pass, ins);
	bool defines = step->is_pure && !step->is_hoisted && !ins->guard;
	for (unsigned i = 0; i < ins->operand_count; i++) {
		if (ins->operands[i].role != ROLE_WRITE)
			continue;
		struct value *value = &pass->values[ins->operands[i].slot];
		value->written = (struct last_write){ defines && !i ? step : NULL, pass->rank,
						      pass->position };
		value->is_uniform = is_uniform;
	}
}

/* Drops a step whose only result has lost all of its readers. */
static void drop_if_unread(struct value *values, struct step *step)
{
	const struct instruction *ins = &step->ins;
	if (!step->is_pure || step->is_hoisted || step->is_dropped || ins->operand_count < 2 ||
	    ins->operands[1].role != ROLE_READ)
		return;
	const struct value *result = &values[ins->operands[0].slot];
	if (result->is_pinned || !result->reads || (int64_t)result->reads + result->further_reads)
		return;
	step->is_dropped = true;
	for (unsigned i = 1; i < ins->operand_count; i++)
		values[ins->operands[i].slot].further_reads--;
}

void simplify_steps(struct decoder *decoder)
{
	const struct body *body = decoder->body;
	struct pass pass = { decoder, decoder->values.items, find_dominators(decoder), 0, 0 };
	for (; pass.rank < body->order.count; pass.rank++) {
		const struct step_span *span = &body->spans.items[body->order.items[pass.rank]];
		for (uint32_t i = span->first; i < span->last; i++) {
			pass.position++;
			simplify_step(&pass, &body->steps.items[i]);
		}
	}
	while (pass.rank-- > 0) {
		const struct step_span *span = &body->spans.items[body->order.items[pass.rank]];
		for (uint32_t i = span->last; i-- > span->first;)
			drop_if_unread(pass.values, &body->steps.items[i]);
	}
}
