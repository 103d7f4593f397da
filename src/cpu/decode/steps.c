/* steps.c - makes one step from its mnemonic, or gives up on the kernel. */
#include "cpu/decode/decoder.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void refuse(struct decoder *decoder, const char *format, ...)
{
	char why[512];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(why, sizeof(why), format, arguments);
	va_end(arguments);
	const struct ptx_statement *statement = decoder->statement;
	struct problem *problem = &decoder->escape.problem;
	if (statement && statement->ptx_line)
		problem_set(problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_NOT_SUPPORTED,
			    "the CPU device does not support `%.200s` at PTX line %u: %s",
			    statement->mnemonic, statement->ptx_line, why);
	else
		problem_set(problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_NOT_SUPPORTED,
			    "the CPU device does not support this kernel: %s", why);
	problem->source_line = statement ? statement->source_line : 0;
	longjmp(decoder->escape.jump, 1);
}

struct form find_form(struct decoder *decoder, const char *mnemonic)
{
	struct form *form = map_get_tagged(&decoder->known, KNOWN_FORM, span_of(mnemonic));
	if (!form) {
		char why[256];
		form = ARENA_NEW(&decoder->scratch, struct form, 1);
		table_match(mnemonic, decoder->isa, form, why, sizeof(why));
		if (!form->row)
			refuse(decoder, "%s", why);
		map_put_tagged(&decoder->scratch, &decoder->known, KNOWN_FORM, span_of(mnemonic),
			       form);
	}
	return *form;
}

struct step new_step(struct decoder *decoder, struct form form)
{
	const struct row *row = form.row;
	return (struct step){
		.ins = { .run = row->run, .form = form, .source = decoder->statement },
		.ends = row->ends,
		.is_control = row->ends != END_JUMP,
		.is_pure = row->flags & ROW_PURE
	};
}

void set_operands(struct decoder *decoder, struct instruction *ins, const struct operand *operands,
		  size_t count)
{
	ins->operands = memcpy(ARENA_NEW(decoder->arena, struct operand, count), operands,
			       count * sizeof(*operands));
	ins->operand_count = (uint16_t)count;
}

struct step helper_step(struct decoder *decoder, const char *mnemonic, uint32_t d, uint32_t a,
			uint32_t b)
{
	struct step step = new_step(decoder, find_form(decoder, mnemonic));
	const struct value *values = decoder->values.items;
	const struct operand operands[] = {
		{ .slot = d, .type = values[d].type, .role = ROLE_WRITE },
		{ .slot = a, .type = values[a].type },
		{ .slot = b, .type = values[b].type }
	};
	set_operands(decoder, &step.ins, operands, (size_t)(d != 0) + (a != 0) + (b != 0));
	return step;
}
