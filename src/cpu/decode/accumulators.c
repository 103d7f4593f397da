/* accumulators.c - which instructions use the registers that a wgmma writes.
 *
 * Each distinct list of such registers is an accumulator, and has a bit. A wgmma holds its bit in
 * place of an offset. So does a step before any other instruction that computes with one, which
 * checks that the wgmma has been waited for. Moves are let pass, since compilers make copies that
 * the assembler removes.
 */
#include "cpu/decode/decoder.h"

#include <string.h>

static bool is_product(const struct ptx_statement *statement)
{
	return strncmp(statement->mnemonic, "wgmma.mma_async.", 16) == 0 &&
	       statement->operands.count && statement->operands.items[0].kind == PTX_LIST;
}

/* The bit of the current statement's accumulator. Those beyond the 64th have none. */
static uint64_t accumulator_bit(struct decoder *decoder)
{
	const struct ptx_operand *list = decoder->statement->operands.items;
	uint32_t *values = ARENA_NEW(&decoder->scratch, uint32_t, list->item_count);
	for (uint32_t i = 0, number; i < list->item_count; i++) {
		const char *name = list->items[i].name;
		const struct ptx_symbol *symbol =
			name ? symbol_named(decoder, name, &number) : NULL;
		if (symbol && symbol->kind == PTX_REGISTER)
			values[i] = value_register(decoder, symbol, number);
	}
	struct span key = { (const char *)values, list->item_count * sizeof(*values) };
	uint64_t *bit = map_get_tagged(&decoder->known, KNOWN_ACCUMULATOR, key);
	if (bit)
		return *bit;
	bit = ARENA_NEW(&decoder->scratch, uint64_t, 1);
	*bit = decoder->accumulator_count < 64 ? UINT64_C(1) << decoder->accumulator_count++ : 0;
	map_put_tagged(&decoder->scratch, &decoder->known, KNOWN_ACCUMULATOR, key, bit);
	for (uint32_t i = 0; i < list->item_count; i++)
		decoder->values.items[values[i]].accumulators |= *bit;
	return *bit;
}

void find_accumulators(struct decoder *decoder)
{
	const struct ptx_function *source = decoder->body->source;
	for (uint32_t i = 0; i < source->statements.count; i++) {
		decoder->statement = &source->statements.items[i];
		if (is_product(decoder->statement))
			accumulator_bit(decoder);
	}
}

void watch_accumulators(struct decoder *decoder, struct step *step, uint32_t guard)
{
	struct instruction *ins = &step->ins;
	struct body *body = decoder->body;
	if (!decoder->accumulator_count || strncmp(ins->source->mnemonic, "mov.", 4) == 0)
		return;
	if (is_product(ins->source)) {
		ins->offset[0] = (int64_t)accumulator_bit(decoder);
	} else {
		uint64_t used = 0;
		for (unsigned i = 0; i < ins->operand_count; i++)
			if (ins->operands[i].role != ROLE_FRAME)
				used |= decoder->values.items[ins->operands[i].slot].accumulators;
		if (used & ~body->checked_accumulators) {
			struct step check = helper_step(decoder, "wgmma.{use}", 0, 0, 0);
			check.ins.offset[0] = (int64_t)used;
			check.ins.guard = guard;
			check.ins.guard_negated = ins->source->guard_negated;
			ARENA_PUSH(&decoder->scratch, body->steps, check);
		}
		body->checked_accumulators |= guard ? 0 : used;
	}
	if (step->is_control)
		body->checked_accumulators = 0;
}
