/* selectors.c - the parts of registers that video instructions name, as in `d.h1, -a.b0`.
 *
 * They become one more operand, a constant, so that the others are plain registers.
 */
#include "cpu/decode/decoder.h"
#include "cpu/ops/video.h"

#include <string.h>

/* Takes the selector off the operand's name. */
static uint64_t take_selector(struct decoder *decoder, struct ptx_operand *operand)
{
	const char *dot = operand->name ? strrchr(operand->name, '.') : NULL;
	uint64_t digits = 0, count = dot && dot[1] ? strlen(dot + 2) : 0;
	if (!count || count > 4 || !strchr("bh", dot[1]) || strspn(dot + 2, "01234567") != count)
		return 0;
	for (const char *at = dot + 2; *at; at++)
		digits = digits << SELECTOR_DIGIT_BITS | (uint64_t)(*at - '0');
	operand->name = arena_copy(decoder->arena, operand->name, (size_t)(dot - operand->name));
	return digits | count << SELECTOR_COUNT_PLACE | (dot[1] == 'h' ? SELECTOR_HALVES : 0);
}

const struct ptx_statement *without_selectors(struct decoder *decoder,
					      const struct ptx_statement *statement)
{
	if (*statement->mnemonic != 'v' || strncmp(statement->mnemonic, "vote", 4) == 0)
		return statement;
	struct ptx_statement *plain = ARENA_NEW(decoder->arena, struct ptx_statement, 1);
	*plain = *statement;
	memset(&plain->operands, 0, sizeof(plain->operands));
	uint64_t selectors = 0;
	for (uint32_t i = 0; i < statement->operands.count; i++) {
		struct ptx_operand operand = statement->operands.items[i];
		if (i < SELECTED_OPERANDS)
			selectors |= take_selector(decoder, &operand) << i * SELECTOR_BITS;
		if (i <= SELECTED_OPERANDS && operand.has_minus)
			selectors |= SELECTOR_MINUS(i);
		ARENA_PUSH(decoder->arena, plain->operands, operand);
	}
	ARENA_PUSH(decoder->arena, plain->operands,
		   ((struct ptx_operand){ .kind = PTX_INTEGER, .value = selectors }));
	return plain;
}
