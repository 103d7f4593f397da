/* stored_to.c - which of a kernel's parameters it may store through.
 *
 * Buffers that a launch only reads cannot race, so nothing is kept about them. Each value gets the
 * set of parameters from which it may have come as a pointer; see program.h for the bits.
 */
#include "cpu/decode/decoder.h"

#include "cpu/run/memory.h"

#include <string.h>

static bool is_opcode(const struct instruction *ins, const char *opcode)
{
	return strncmp(ins->form.row->syntax, opcode, strlen(opcode)) == 0;
}

static uint64_t origins_of_result(const struct decoder *decoder, const struct step *step,
				  unsigned result, const uint64_t *origins)
{
	const struct instruction *ins = &step->ins;
	unsigned bytes = type_bits(ins->operands[result].type) / 8;
	if (ins->form.row->flags & ROW_ACCESSES && step->is_pure) {
		uint64_t address =
			decoder->values.items[ins->operands[ins->operand_count - 1].slot].constant;
		return stored_to_bit(address + (uint64_t)ins->offset[0] - WINDOW_PARAM +
				     (uint64_t)result * bytes);
	}
	if (ins->form.row->flags & ROW_ACCESSES || step->ends == END_CALL)
		return bytes == 8 && !type_is_float(ins->operands[result].type) ? STORED_TO_ANY : 0;
	/* A product is an offset. */
	if (is_opcode(ins, "mul ") || is_opcode(ins, "shl ") || !bytes)
		return 0;
	uint64_t all = 0;
	for (unsigned i = is_opcode(ins, "mad ") ? 3 : 0; i < ins->operand_count; i++)
		all |= ins->operands[i].role == ROLE_READ ? origins[ins->operands[i].slot] : 0;
	return all;
}

static uint64_t *find_origins(struct decoder *decoder)
{
	const struct body *body = decoder->body;
	uint64_t *origins = ARENA_NEW(&decoder->scratch, uint64_t, decoder->values.count);
	for (bool grew = true; grew;) {
		grew = false;
		for (const struct step *step = body->steps.items;
		     step < body->steps.items + body->steps.count; step++) {
			for (unsigned i = 0; i < step->ins.operand_count; i++) {
				if (step->ins.operands[i].role != ROLE_WRITE)
					continue;
				uint64_t *known = &origins[step->ins.operands[i].slot],
					 more = origins_of_result(decoder, step, i, origins);
				grew |= (more & ~*known) != 0;
				*known |= more;
			}
		}
	}
	return origins;
}

void find_stored_to(struct decoder *decoder)
{
	const struct body *body = decoder->body;
	const uint64_t *origins = body->source->is_kernel ? find_origins(decoder) : NULL;
	for (uint32_t at = 0; at < body->steps.count; at++) {
		const struct instruction *ins = &body->steps.items[at].ins;
		if (!(ins->form.row->flags & ROW_STORES) ||
		    (ins->form.space != SPACE_GLOBAL && ins->form.space != SPACE_GENERIC))
			continue;
		const struct operand *address = ins->operands;
		while (address->role == ROLE_WRITE)
			address++;
		/* A tensor map holds the address of what is stored to. */
		decoder->program->stored_to |= origins && !strstr(ins->source->mnemonic, ".tensor")
						       ? origins[address->slot]
						       : STORED_TO_ANY;
	}
}
