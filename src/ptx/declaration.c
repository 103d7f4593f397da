/* declaration.c - registers, variables and parameters, and their initialisers. */
#include "ptx/parser.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REGISTERS = 1 << 22, LARGEST_ALIGNMENT = 1 << 16, MOST_DIMENSIONS = 8 };
#define LARGEST_VARIABLE (UINT64_C(1) << 34)
#define LARGEST_INITIALISER (UINT64_C(1) << 28)

/* strides[0] is the whole size, strides[count] that of one scalar. */
struct shape {
	uint64_t strides[MOST_DIMENSIONS + 2];
	unsigned count;
};

void skip_past(struct parser *parser, const char *text)
{
	while (parser->lexer.kind != TOKEN_END && !lexer_is(&parser->lexer, text))
		lexer_next(&parser->lexer);
	lexer_expect(&parser->lexer, text);
}

void skip_braces(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	lexer_expect(lexer, "{");
	for (size_t depth = 1; depth; lexer_next(lexer)) {
		if (lexer->kind == TOKEN_END)
			lexer_unexpected(lexer, "`}`");
		depth += lexer_is(lexer, "{");
		depth -= lexer_is(lexer, "}");
	}
}

void declare(struct parser *parser, struct ptx_symbol *symbol)
{
	struct map *names = parser->function ? &parser->function->names : &parser->module->names;
	uint32_t tag = parser->scope | (symbol->count ? NUMBERED_NAMES : 0);
	const struct ptx_symbol *earlier = map_get_tagged(names, tag, span_of(symbol->name));
	if (earlier && !earlier->is_extern)
		lexer_fail(&parser->lexer, "`%s` is declared twice", symbol->name);
	map_put_tagged(parser->arena, names, tag, span_of(symbol->name), symbol);
}

static enum space current_space(const struct lexer *lexer)
{
	return lexer->kind == TOKEN_DIRECTIVE ? space_named(lexer->text + 1, lexer->length - 1)
					      : SPACE_GENERIC;
}

bool at_declaration(const struct parser *parser)
{
	return lexer_is(&parser->lexer, ".reg") || current_space(&parser->lexer) != SPACE_GENERIC;
}

static uint64_t parse_alignment(struct lexer *lexer)
{
	uint64_t alignment = lexer_integer(lexer, LARGEST_ALIGNMENT);
	if (__builtin_popcountll(alignment) != 1)
		lexer_fail(lexer, "an alignment must be a power of two");
	return alignment;
}

/* All that stands before the names. The size is that of one element, or one vector. */
static struct ptx_symbol parse_specifiers(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	if (!at_declaration(parser))
		lexer_unexpected(lexer, "a state space");
	struct ptx_symbol symbol = { .kind = lexer_is(lexer, ".reg") ? PTX_REGISTER : PTX_VARIABLE,
				     .space = current_space(lexer) };
	unsigned vector = 1;
	bool describes_pointee = false;
	for (lexer_next(lexer); lexer->kind == TOKEN_DIRECTIVE;) {
		enum type type = type_named(lexer->text + 1, lexer->length - 1);
		if (lexer_accept(lexer, ".align")) {
			uint64_t alignment = parse_alignment(lexer);
			symbol.alignment = describes_pointee ? symbol.alignment : alignment;
			continue;
		}
		if (lexer_accept(lexer, ".attribute")) {
			skip_past(parser, ")");
			continue;
		}
		if (type)
			symbol.type = type;
		else if (lexer_is(lexer, ".v2") || lexer_is(lexer, ".v4"))
			vector = (unsigned)(lexer->text[2] - '0');
		else if (lexer_is(lexer, ".ptr"))
			describes_pointee = true;
		else if (lexer_is(lexer, ".texref") || lexer_is(lexer, ".surfref") ||
			 lexer_is(lexer, ".samplerref"))
			symbol.kind = PTX_OPAQUE, symbol.type = TYPE_B64;
		else if (!describes_pointee || !current_space(lexer))
			lexer_unexpected(lexer, "a type");
		lexer_next(lexer);
	}
	if (!symbol.type || (symbol.kind == PTX_VARIABLE && type_bits(symbol.type) < 8))
		lexer_unexpected(lexer, "a type");
	if (symbol.kind == PTX_REGISTER && vector > 1)
		lexer_fail(lexer, "vector registers (.reg .v%u) are not supported", vector);
	symbol.size = (uint64_t)(type_bits(symbol.type) + 7) / 8 * vector;
	if (symbol.alignment < symbol.size)
		symbol.alignment = symbol.size;
	return symbol;
}

/* An open first dimension gives the size 0. */
static struct shape parse_dimensions(struct parser *parser, const struct ptx_symbol *symbol)
{
	struct lexer *lexer = &parser->lexer;
	uint64_t scalar = (type_bits(symbol->type) + 7) / 8;
	struct shape shape = { 0 };
	while (lexer_accept(lexer, "[")) {
		if (shape.count == MOST_DIMENSIONS)
			lexer_fail(lexer, "`%s` has too many dimensions", symbol->name);
		shape.strides[shape.count++] =
			lexer_is(lexer, "]") ? 0 : lexer_integer(lexer, LARGEST_VARIABLE);
		lexer_expect(lexer, "]");
	}
	if (symbol->size > scalar)
		shape.strides[shape.count++] = symbol->size / scalar;
	shape.strides[shape.count] = scalar;
	for (unsigned i = shape.count; i-- > 0;)
		if (__builtin_mul_overflow(shape.strides[i], shape.strides[i + 1],
					   &shape.strides[i]) ||
		    shape.strides[i] > LARGEST_VARIABLE)
			lexer_fail(lexer, "`%s` is too large", symbol->name);
	return shape;
}

/* A number, or an address written as name, generic(name) + 4 or 0xff00(name). */
static void parse_element(struct parser *parser, struct ptx_symbol *symbol, uint64_t at,
			  unsigned size)
{
	struct lexer *lexer = &parser->lexer;
	if (at + size > LARGEST_INITIALISER || (symbol->size && at + size > symbol->size) ||
	    size > 8)
		lexer_fail(lexer, "`%s` has more initial values than fit", symbol->name);
	while (symbol->initial.count < at + size)
		ARENA_PUSH(parser->arena, symbol->initial, 0);
	struct ptx_operand value = parse_operand(parser);
	unsigned shift = 0;
	bool masked = value.kind == PTX_INTEGER && value.value && lexer_accept(lexer, "(");
	if (masked) {
		shift = (unsigned)__builtin_ctzll(value.value);
		value = parse_operand(parser);
	}
	if (value.kind == PTX_NAME && strcmp(value.name, "generic") == 0 &&
	    lexer_accept(lexer, "(")) {
		value = parse_operand(parser);
		lexer_expect(lexer, ")");
		if (lexer_is(lexer, "+") || lexer_is(lexer, "-"))
			value.value += parse_operand(parser).value;
	}
	if (masked)
		lexer_expect(lexer, ")");
	if (value.kind == PTX_LIST || value.is_address)
		lexer_fail(lexer, "the initial value of `%s` does not fit its shape", symbol->name);
	if (value.kind == PTX_NAME) {
		*ARENA_ADD(parser->arena, symbol->relocations) =
			(struct ptx_relocation){ value.name, value.value, at, masked ? 1 : size,
						 shift };
		return;
	}
	uint64_t bits = literal_bits(&value, symbol->type) >> shift;
	memcpy(symbol->initial.items + at, &bits, masked ? 1 : size);
}

static void parse_initialiser(struct parser *parser, struct ptx_symbol *symbol,
			      const struct shape *shape, unsigned depth, uint64_t at)
{
	struct lexer *lexer = &parser->lexer;
	if (depth == shape->count) {
		parse_element(parser, symbol, at, (unsigned)shape->strides[depth]);
		return;
	}
	lexer_expect(lexer, "{");
	for (uint64_t i = 0; !lexer_accept(lexer, "}"); i++) {
		if (i)
			lexer_expect(lexer, ",");
		parse_initialiser(parser, symbol, shape, depth + 1,
				  at + i * shape->strides[depth + 1]);
	}
}

static uint64_t reserve(uint64_t *used, const struct ptx_symbol *symbol)
{
	uint64_t place = align_up(*used, symbol->alignment);
	*used = place + symbol->size;
	return place;
}

static void give_place(struct parser *parser, struct ptx_symbol *symbol)
{
	struct ptx_function *function = parser->function;
	if (symbol->space == SPACE_GLOBAL || symbol->space == SPACE_CONST) {
		if (symbol->kind == PTX_VARIABLE && !symbol->is_extern)
			ARENA_PUSH(parser->arena, parser->module->variables, symbol);
	} else if (symbol->space == SPACE_SHARED) {
		return; /* each kernel lays out the ones that it uses */
	} else if (!function) {
		lexer_fail(&parser->lexer, "`%s` must be declared inside a function", symbol->name);
	} else if (symbol->kind == PTX_REGISTER) {
		symbol->place = function->register_count;
		function->register_count += symbol->count ? symbol->count : 1;
		if (function->register_count > MOST_REGISTERS)
			lexer_fail(&parser->lexer, "too many registers");
	} else if (symbol->is_kernel_param) {
		symbol->place = reserve(&function->param_bytes, symbol);
	} else {
		symbol->place = reserve(&function->frame_bytes, symbol);
		if (symbol->alignment > function->frame_alignment)
			function->frame_alignment = symbol->alignment;
	}
}

static struct ptx_symbol *parse_declarator(struct parser *parser,
					   const struct ptx_symbol *specifiers)
{
	struct lexer *lexer = &parser->lexer;
	struct ptx_symbol *symbol = ARENA_NEW(parser->arena, struct ptx_symbol, 1);
	*symbol = *specifiers;
	symbol->name = parse_name(parser);
	if (symbol->kind == PTX_REGISTER && lexer_accept(lexer, "<")) {
		symbol->count = (uint32_t)lexer_integer(lexer, MOST_REGISTERS);
		lexer_expect(lexer, ">");
	} else if (symbol->kind == PTX_VARIABLE) {
		struct shape shape = parse_dimensions(parser, symbol);
		symbol->size = shape.strides[0];
		if ((symbol->space == SPACE_GLOBAL || symbol->space == SPACE_CONST) &&
		    lexer_accept(lexer, "="))
			parse_initialiser(parser, symbol, &shape, 0, 0);
		if (!symbol->size)
			symbol->size = symbol->initial.count;
	} else if (symbol->kind == PTX_OPAQUE && lexer_accept(lexer, "=")) {
		skip_braces(parser);
	}
	give_place(parser, symbol);
	declare(parser, symbol);
	return symbol;
}

void parse_declaration(struct parser *parser, bool is_extern)
{
	struct ptx_symbol specifiers = parse_specifiers(parser);
	specifiers.is_extern = is_extern;
	do
		parse_declarator(parser, &specifiers);
	while (lexer_accept(&parser->lexer, ","));
	lexer_expect(&parser->lexer, ";");
}

struct ptx_symbol *parse_parameter(struct parser *parser)
{
	bool is_kernel = parser->function->is_kernel;
	if (!lexer_is(&parser->lexer, ".param") && (is_kernel || !lexer_is(&parser->lexer, ".reg")))
		lexer_unexpected(&parser->lexer, "`.param`");
	struct ptx_symbol specifiers = parse_specifiers(parser);
	specifiers.is_kernel_param = is_kernel;
	return parse_declarator(parser, &specifiers);
}
