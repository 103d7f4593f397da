/* types.c - types, and how a declaration spells them. The hook uses this: it allocates nothing. */
#include "ptx/types.h"

#include <string.h>

#include "ptx/parser.h"

#define TYPE_ROW(id, name, bits, kind, element)                                                    \
	[TYPE_##id] = { name, bits, KIND_##kind, TYPE_##element },
const struct type_info type_info[TYPE_COUNT] = { [TYPE_NONE] = { "", 32, KIND_BITS, TYPE_NONE },
						 PTX_TYPES(TYPE_ROW) };

static bool is_name(const char *known, const char *name, size_t length)
{
	return strncmp(known, name, length) == 0 && !known[length];
}

enum type type_named(const char *name, size_t length)
{
	for (unsigned type = TYPE_NONE + 1; type < TYPE_COUNT; type++)
		if (is_name(type_info[type].name, name, length))
			return type;
	return TYPE_NONE;
}

enum space space_named(const char *name, size_t length)
{
	static const struct {
		const char *name;
		enum space space;
	} spaces[] = {
		{ "global", SPACE_GLOBAL },
		{ "const", SPACE_CONST },
		{ "shared", SPACE_SHARED },
		{ "shared::cta", SPACE_SHARED },
		{ "local", SPACE_LOCAL },
		{ "param", SPACE_PARAM },
		{ "param::entry", SPACE_PARAM },
		{ "param::func", SPACE_PARAM },
		{ "shared::cluster", SPACE_SHARED },
	};
	for (size_t i = 0; i < sizeof(spaces) / sizeof(spaces[0]); i++)
		if (is_name(spaces[i].name, name, length))
			return spaces[i].space;
	return SPACE_GENERIC;
}

enum { LARGEST_ALIGNMENT = 1 << 16 };
#define LARGEST_VARIABLE (UINT64_C(1) << 34)

static enum space current_space(const struct lexer *lexer)
{
	return lexer->kind == TOKEN_DIRECTIVE ? space_named(lexer->text + 1, lexer->length - 1)
					      : SPACE_GENERIC;
}

bool at_declaration(const struct lexer *lexer)
{
	return lexer_is(lexer, ".reg") || current_space(lexer) != SPACE_GENERIC;
}

static uint64_t parse_alignment(struct lexer *lexer)
{
	uint64_t alignment = lexer_integer(lexer, LARGEST_ALIGNMENT);
	if (__builtin_popcountll(alignment) != 1)
		lexer_fail(lexer, "an alignment must be a power of two");
	return alignment;
}

struct ptx_symbol parse_specifiers(struct lexer *lexer)
{
	if (!at_declaration(lexer))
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
			lexer_skip_past(lexer, ")");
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
	symbol.size = (uint64_t)(type_bits(symbol.type) + 7) / 8 * vector;
	if (symbol.alignment < symbol.size)
		symbol.alignment = symbol.size;
	return symbol;
}

struct shape parse_dimensions(struct lexer *lexer, const struct ptx_symbol *symbol)
{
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
