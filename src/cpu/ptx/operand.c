/* operand.c - operands: names, constant expressions, addresses and lists. */
#include "cpu/ptx/parser.h"

#include <string.h>

enum { DEEPEST_EXPRESSION = 64 };

/* Binary operators, from the loosest. The shifts are written twice. */
static const char *const operator_levels[] = { "|", "^", "&", "<>", "+-", "*/%" };

static uint64_t parse_level(struct parser *parser, unsigned level, unsigned depth);

static uint64_t parse_unary(struct parser *parser, unsigned depth)
{
	struct lexer *lexer = &parser->lexer;
	if (depth > DEEPEST_EXPRESSION)
		lexer_fail(lexer, "an expression is nested too deeply");
	if (lexer_accept(lexer, "-"))
		return -parse_unary(parser, depth + 1);
	if (lexer_accept(lexer, "+"))
		return parse_unary(parser, depth + 1);
	if (lexer_accept(lexer, "~"))
		return ~parse_unary(parser, depth + 1);
	if (lexer_accept(lexer, "WARP_SZ"))
		return 32;
	if (!lexer_accept(lexer, "("))
		return lexer_integer(lexer, UINT64_MAX);
	uint64_t value = parse_level(parser, 0, depth + 1);
	lexer_expect(lexer, ")");
	return value;
}

static uint64_t apply(const struct lexer *lexer, char symbol, uint64_t a, uint64_t b)
{
	if ((symbol == '/' || symbol == '%') && !b)
		lexer_fail(lexer, "a constant is divided by zero");
	switch (symbol) {
	case '|':
		return a | b;
	case '^':
		return a ^ b;
	case '&':
		return a & b;
	case '<':
		return a << (b & 63);
	case '>':
		return (uint64_t)((int64_t)a >> (b & 63));
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
	default:
		return a % b;
	}
}

static uint64_t parse_level(struct parser *parser, unsigned level, unsigned depth)
{
	struct lexer *lexer = &parser->lexer;
	if (level == COUNT_OF(operator_levels))
		return parse_unary(parser, depth);
	uint64_t value = parse_level(parser, level + 1, depth);
	while (lexer->kind == TOKEN_MARK && strchr(operator_levels[level], *lexer->text)) {
		char symbol = *lexer->text;
		lexer_next(lexer);
		if (symbol == '<' || symbol == '>')
			lexer_expect(lexer, symbol == '<' ? "<" : ">");
		value = apply(lexer, symbol, value, parse_level(parser, level + 1, depth));
	}
	return value;
}

static struct ptx_operand parse_number(struct parser *parser)
{
	struct lexer ahead = parser->lexer;
	uint64_t negative = lexer_accept(&ahead, "-");
	if (ahead.kind != TOKEN_FLOAT32 && ahead.kind != TOKEN_FLOAT64)
		return (struct ptx_operand){ .kind = PTX_INTEGER,
					     .value = parse_level(parser, 0, 0) };
	bool single = ahead.kind == TOKEN_FLOAT32;
	parser->lexer = ahead;
	lexer_next(&parser->lexer);
	return (struct ptx_operand){ .kind = single ? PTX_FLOAT32 : PTX_FLOAT64,
				     .value = ahead.value ^ (negative << (single ? 31 : 63)) };
}

static struct ptx_operand parse_scalar(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	bool negated = lexer_accept(lexer, "!");
	if (!negated && (lexer->kind != TOKEN_WORD || lexer_is(lexer, "WARP_SZ")))
		return parse_number(parser);
	struct ptx_operand operand = { .kind = PTX_NAME,
				       .negated = negated,
				       .name = parse_name(parser) };
	if (lexer_is(lexer, "+") || lexer_is(lexer, "-"))
		operand.value = parse_level(parser, 0, 0);
	return operand;
}

struct ptx_operand parse_list(struct parser *parser, const char *closer)
{
	ARRAY(struct ptx_operand) items = { 0 };
	while (!lexer_accept(&parser->lexer, closer)) {
		if (items.count)
			lexer_expect(&parser->lexer, ",");
		ARRAY_PUSH(parser->pool, items, parse_scalar(parser));
	}
	return (struct ptx_operand){ .kind = PTX_LIST,
				     .items = items.at,
				     .item_count = items.count };
}

struct ptx_operand parse_operand(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	if (lexer_accept(lexer, "{"))
		return parse_list(parser, "}");
	if (!lexer_accept(lexer, "["))
		return parse_scalar(parser);
	struct ptx_operand address = parse_scalar(parser);
	address.is_address = true;
	lexer_expect(lexer, "]");
	return address;
}

uint64_t literal_bits(const struct ptx_operand *number, enum type type)
{
	union {
		uint64_t bits;
		float single;
		double twice;
	} in = { number->value }, out = { 0 };
	if (type == TYPE_PRED)
		return number->value != 0;
	if (type == TYPE_F32 && number->kind != PTX_FLOAT32)
		out.single =
			number->kind == PTX_FLOAT64 ? (float)in.twice : (float)(int64_t)in.bits;
	else if (type == TYPE_F64 && number->kind != PTX_FLOAT64)
		out.twice = number->kind == PTX_FLOAT32 ? in.single : (double)(int64_t)in.bits;
	else if (type_bits(type) == 32 && number->kind == PTX_FLOAT64)
		out.single = (float)in.twice;
	else
		out = in;
	return out.bits;
}
