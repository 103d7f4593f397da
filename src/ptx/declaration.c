/* declaration.c - registers, variables and parameters, and their initialisers. */
#include "ptx/parser.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REGISTERS = 1 << 22 };
#define LARGEST_INITIALISER (UINT64_C(1) << 28)

void mark_unsupported(struct parser *parser, struct span what)
{
	if (!parser->function || parser->function->unreadable)
		return;
	parser->function->unreadable = ARENA_NEW(parser->arena, struct problem, 1);
	problem_set(parser->function->unreadable, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_NOT_SUPPORTED,
		    "the CPU device does not support `%.*s` (PTX line %u)", (int)what.size,
		    what.data, parser->lexer.line);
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
		function->register_count += MAX_OF(symbol->count, 1) * symbol->elements;
		function->has_vectors |= symbol->elements > 1;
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
	symbol->elements = (uint32_t)symbol->size / ((type_bits(symbol->type) + 7) / 8);
	if (symbol->kind == PTX_REGISTER && lexer_accept(lexer, "<")) {
		symbol->count = (uint32_t)lexer_integer(lexer, MOST_REGISTERS);
		lexer_expect(lexer, ">");
	} else if (symbol->kind == PTX_VARIABLE) {
		symbol->is_array = lexer_is(lexer, "[");
		struct shape shape = parse_dimensions(lexer, symbol);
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
	struct ptx_symbol specifiers = parse_specifiers(&parser->lexer);
	specifiers.is_extern = is_extern;
	do
		parse_declarator(parser, &specifiers);
	while (lexer_accept(&parser->lexer, ","));
	lexer_expect(&parser->lexer, ";");
}

struct ptx_symbol *parse_parameter(struct parser *parser)
{
	bool is_kernel = parser->function->is_kernel;
	bool is_hidden = is_kernel && lexer_accept(&parser->lexer, ".hidden");
	if (!lexer_is(&parser->lexer, ".param") && (is_kernel || !lexer_is(&parser->lexer, ".reg")))
		lexer_unexpected(&parser->lexer, "`.param`");
	struct ptx_symbol specifiers = parse_specifiers(&parser->lexer);
	specifiers.is_kernel_param = is_kernel;
	specifiers.is_hidden = is_hidden;
	specifiers.ordinal = (uint32_t)parser->function->params.count;
	return parse_declarator(parser, &specifiers);
}
