/* expression.c - constant expressions, which PTX evaluates as s64, u64 or f64. */
#include "ptx/parser.h"

#include <string.h>

enum { DEEPEST_EXPRESSION = 64 };

struct number {
	enum ptx_operand_kind kind;
	bool is_unsigned;
	union {
		uint64_t bits;
		double real;
	};
};

/* A higher level binds more tightly. An operator stands before those that it begins with. */
static const struct binary {
	const char *text;
	unsigned level;
} binaries[] = { { "||", 1 }, { "&&", 2 }, { "|", 3 },  { "^", 4 },  { "&", 5 },  { "==", 6 },
		 { "!=", 6 }, { "<<", 8 }, { ">>", 8 }, { "<=", 7 }, { ">=", 7 }, { "<", 7 },
		 { ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 } };

static struct number parse_conditional(struct lexer *lexer, unsigned depth);

static struct number integer(uint64_t bits, bool is_unsigned)
{
	return (struct number){ .kind = PTX_INTEGER, .is_unsigned = is_unsigned, .bits = bits };
}

static uint64_t integer_bits(const struct lexer *lexer, struct number number)
{
	if (number.kind != PTX_INTEGER)
		lexer_fail(lexer, "a constant expression has a float where it needs an integer");
	return number.bits;
}

static struct number parse_literal(struct lexer *lexer)
{
	if (lexer_accept(lexer, "WARP_SZ"))
		return integer(32, false);
	if (lexer->kind != TOKEN_FLOAT32 && lexer->kind != TOKEN_FLOAT64) {
		bool has_suffix = lexer->length && lexer->text[lexer->length - 1] == 'U';
		uint64_t bits = lexer_integer(lexer, UINT64_MAX);
		return integer(bits, has_suffix || bits > INT64_MAX);
	}
	struct number number = { .kind = lexer->kind == TOKEN_FLOAT32 ? PTX_FLOAT32 : PTX_FLOAT64,
				 .bits = lexer->value };
	lexer_next(lexer);
	return number;
}

static struct number negated(struct number number)
{
	number.bits = number.kind == PTX_INTEGER
			      ? -number.bits
			      : number.bits ^ UINT64_C(1) << (number.kind == PTX_FLOAT32 ? 31 : 63);
	return number;
}

static struct number parse_unary(struct lexer *lexer, unsigned depth)
{
	if (depth++ > DEEPEST_EXPRESSION)
		lexer_fail(lexer, "an expression is nested too deeply");
	if (lexer_accept(lexer, "-"))
		return negated(parse_unary(lexer, depth));
	if (lexer_accept(lexer, "+"))
		return parse_unary(lexer, depth);
	if (lexer_accept(lexer, "~"))
		return integer(~integer_bits(lexer, parse_unary(lexer, depth)), true);
	if (lexer_accept(lexer, "!"))
		return integer(!integer_bits(lexer, parse_unary(lexer, depth)), false);
	if (!lexer_accept(lexer, "("))
		return parse_literal(lexer);
	bool to_unsigned = lexer_accept(lexer, ".u64");
	if (to_unsigned || lexer_accept(lexer, ".s64")) {
		lexer_expect(lexer, ")");
		return integer(integer_bits(lexer, parse_unary(lexer, depth)), to_unsigned);
	}
	struct number number = parse_conditional(lexer, depth);
	/* PTX forbids it, and the assembler then gives another value than was written. */
	if (number.kind == PTX_FLOAT32)
		lexer_fail(lexer, "a float written as 0f... cannot be part of an expression");
	lexer_expect(lexer, ")");
	return number;
}

static struct number compared(const char *text, bool is_less, bool is_equal, bool is_greater)
{
	return integer(*text == '!' ? !is_equal
				    : (is_less && *text == '<') || (is_greater && *text == '>') ||
					      (is_equal && text[1] == '='),
		       false);
}

static bool compares(const struct binary *binary)
{
	return binary->level == 6 || binary->level == 7;
}

static struct number apply_to_floats(const struct lexer *lexer, const struct binary *binary,
				     double a, double b)
{
	char symbol = *binary->text;
	if (compares(binary))
		return compared(binary->text, a < b, a == b, b < a);
	if (!strchr("+-*/", symbol))
		lexer_fail(lexer, "`%s` does not apply to floats", binary->text);
	return (struct number){ .kind = PTX_FLOAT64,
				.real = symbol == '+'   ? a + b
					: symbol == '-' ? a - b
					: symbol == '*' ? a * b
							: a / b };
}

static struct number apply(const struct lexer *lexer, const struct binary *binary,
			   struct number left, struct number right)
{
	if (left.kind == PTX_FLOAT64 && right.kind == PTX_FLOAT64)
		return apply_to_floats(lexer, binary, left.real, right.real);
	const char *text = binary->text;
	uint64_t a = integer_bits(lexer, left), b = integer_bits(lexer, right);
	bool is_unsigned = left.is_unsigned || right.is_unsigned;
	bool is_less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
	if (compares(binary))
		return compared(text, is_less, a == b, !is_less && a != b);
	if ((*text == '/' || *text == '%') && !b)
		lexer_fail(lexer, "a constant is divided by zero");
	switch (*text) {
	case '|':
		return text[1] ? integer(a || b, false) : integer(a | b, is_unsigned);
	case '&':
		return text[1] ? integer(a && b, false) : integer(a & b, is_unsigned);
	case '^':
		return integer(a ^ b, is_unsigned);
	case '<':
		return integer(a << (b & 63), left.is_unsigned);
	case '>':
		return integer(left.is_unsigned ? a >> (b & 63)
						: (uint64_t)((int64_t)a >> (b & 63)),
			       left.is_unsigned);
	case '+':
		return integer(a + b, is_unsigned);
	case '-':
		return integer(a - b, is_unsigned);
	case '*':
		return integer(a * b, is_unsigned);
	case '/':
		return integer(is_unsigned       ? a / b
			       : b == UINT64_MAX ? -a
						 : (uint64_t)((int64_t)a / (int64_t)b),
			       is_unsigned);
	default:
		return integer(a % b, true);
	}
}

static const struct binary *binary_at(const struct lexer *lexer)
{
	for (size_t i = 0; lexer->kind == TOKEN_MARK && i < COUNT_OF(binaries); i++)
		if (*lexer->text == *binaries[i].text &&
		    strncmp(lexer->text, binaries[i].text, strlen(binaries[i].text)) == 0)
			return &binaries[i];
	return NULL;
}

/* Takes the operators that bind more tightly than `level`. */
static struct number parse_binary(struct lexer *lexer, unsigned level, unsigned depth)
{
	struct number number = parse_unary(lexer, depth);
	for (const struct binary *binary; (binary = binary_at(lexer)) && binary->level > level;) {
		for (const char *mark = binary->text; *mark; mark++)
			lexer_next(lexer);
		number = apply(lexer, binary, number, parse_binary(lexer, binary->level, depth));
	}
	return number;
}

static struct number parse_conditional(struct lexer *lexer, unsigned depth)
{
	struct number condition = parse_binary(lexer, 0, depth);
	if (!lexer_accept(lexer, "?"))
		return condition;
	struct number first = parse_conditional(lexer, depth + 1);
	lexer_expect(lexer, ":");
	struct number second = parse_conditional(lexer, depth + 1);
	return integer_bits(lexer, condition) ? first : second;
}

struct ptx_operand parse_constant(struct lexer *lexer)
{
	struct number number = parse_conditional(lexer, 0);
	return (struct ptx_operand){ .kind = number.kind, .value = number.bits };
}

uint64_t parse_integer_constant(struct lexer *lexer)
{
	return integer_bits(lexer, parse_conditional(lexer, 0));
}
