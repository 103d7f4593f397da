/* operand.c - operands: names and what they stand for, array elements, addresses and lists. */
#include "ptx/parser.h"

#include <stdlib.h>
#include <string.h>

const char *parse_name(struct parser *parser)
{
	if (parser->lexer.kind != TOKEN_WORD)
		lexer_unexpected(&parser->lexer, "a name");
	const char *name = arena_copy(parser->arena, parser->lexer.text, parser->lexer.length);
	lexer_next(&parser->lexer);
	return name;
}

static bool is_vector_register(const struct ptx_symbol *symbol)
{
	return symbol && symbol->kind == PTX_REGISTER && symbol->elements > 1;
}

static struct ptx_symbol *find_numbered(const struct map *names, uint32_t scope, const char *name,
					uint32_t *number)
{
	size_t stem = strlen(name);
	while (stem > 1 && name[stem - 1] >= '0' && name[stem - 1] <= '9')
		stem--;
	for (; name[stem]; stem++) {
		struct ptx_symbol *symbol =
			map_get_tagged(names, scope | NUMBERED_NAMES, (struct span){ name, stem });
		unsigned long index = strtoul(name + stem, NULL, 10);
		if (symbol && index < symbol->count) {
			*number = (uint32_t)(symbol->place + index * symbol->elements);
			return symbol;
		}
	}
	return NULL;
}

/* "v.y" or "v.g" is the second element of the vector register v. */
static struct ptx_symbol *find_element(const struct ptx_module *module,
				       const struct ptx_function *function, uint32_t scope,
				       struct span name, uint32_t *number)
{
	static const char letters[] = "xyzwrgba";
	char stem[256];
	const char *letter = strchr(letters, name.data[name.size - 1]);
	if (!letter || name.size > sizeof(stem))
		return NULL;
	memcpy(stem, name.data, name.size - 2);
	stem[name.size - 2] = '\0';
	struct ptx_symbol *symbol = ptx_lookup(module, function, scope, stem, number);
	uint32_t element = (uint32_t)(letter - letters) % 4;
	if (!is_vector_register(symbol) || element >= symbol->elements || strchr(stem, '.'))
		return NULL;
	*number += element;
	return symbol;
}

struct ptx_symbol *ptx_lookup(const struct ptx_module *module, const struct ptx_function *function,
			      uint32_t scope, const char *name, uint32_t *number)
{
	size_t length = strlen(name);
	if (length > 2 && name[length - 2] == '.')
		return find_element(module, function, scope, (struct span){ name, length }, number);
	while (function) {
		struct ptx_symbol *symbol =
			map_get_tagged(&function->names, scope, (struct span){ name, length });
		if (symbol)
			*number = (uint32_t)symbol->place;
		else
			symbol = find_numbered(&function->names, scope, name, number);
		if (symbol)
			return symbol;
		if (!scope)
			break;
		scope = function->scope_parents.items[scope];
	}
	return map_get(&module->names, (struct span){ name, length });
}

static bool at_name(const struct lexer *lexer)
{
	return lexer->kind == TOKEN_WORD && !lexer_is(lexer, "WARP_SZ");
}

static uint64_t parse_offset(struct lexer *lexer)
{
	return lexer_accept(lexer, "+") || lexer_is(lexer, "-") ? parse_integer_constant(lexer) : 0;
}

/* The assembler counts in scalars, even in an array of vectors or of several dimensions. */
static void parse_index(struct parser *parser, struct ptx_operand *operand)
{
	struct lexer *lexer = &parser->lexer;
	uint32_t unused;
	const struct ptx_symbol *array =
		ptx_lookup(parser->module, parser->function, parser->scope, operand->name, &unused);
	/* An entry that is parsed alone has no header, and cannot see its module's arrays. */
	if (array ? array->kind != PTX_VARIABLE : parser->module->version)
		lexer_fail(lexer, "`%.200s` is indexed, but is not an array", operand->name);
	operand->element_size = array ? (uint8_t)(type_bits(array->type) / 8) : 1;
	if (parser->function && at_name(lexer))
		operand->index = parse_name(parser);
	operand->value = operand->element_size *
			 (operand->index ? parse_offset(lexer) : parse_integer_constant(lexer));
	lexer_expect(lexer, "]");
}

static struct ptx_operand parse_scalar(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	struct lexer ahead = *lexer;
	bool negated = lexer_accept(&ahead, "!");
	if (!at_name(&ahead))
		return parse_constant(lexer);
	*lexer = ahead;
	struct ptx_operand operand = { .kind = PTX_NAME,
				       .negated = negated,
				       .name = parse_name(parser) };
	if (lexer_accept(lexer, "["))
		parse_index(parser, &operand);
	else
		operand.value = parse_offset(lexer);
	return operand;
}

/* The list of a vector register's elements, if that is what the operand names. */
static struct ptx_operand spread(struct parser *parser, struct ptx_operand operand)
{
	uint32_t unused;
	if (!operand.name || !parser->function || !parser->function->has_vectors ||
	    strchr(operand.name, '.'))
		return operand;
	const struct ptx_symbol *symbol =
		ptx_lookup(parser->module, parser->function, parser->scope, operand.name, &unused);
	if (!is_vector_register(symbol))
		return operand;
	struct ptx_operand *items = ARENA_NEW(parser->arena, struct ptx_operand, symbol->elements);
	size_t length = strlen(operand.name);
	for (uint32_t i = 0; i < symbol->elements; i++) {
		char *name =
			memcpy(ARENA_NEW(parser->arena, char, length + 3), operand.name, length);
		name[length] = '.';
		name[length + 1] = "xyzw"[i];
		items[i] = operand;
		items[i].name = name;
	}
	return (struct ptx_operand){ .kind = PTX_LIST,
				     .items = items,
				     .item_count = symbol->elements };
}

struct ptx_operand parse_list(struct parser *parser, const char *closer)
{
	VEC(struct ptx_operand) items = { 0 };
	while (!lexer_accept(&parser->lexer, closer)) {
		if (items.count)
			lexer_expect(&parser->lexer, ",");
		struct ptx_operand item = spread(parser, parse_scalar(parser));
		for (uint32_t i = 0; i < MAX_OF(item.item_count, 1); i++)
			ARENA_PUSH(parser->arena, items, item.items ? item.items[i] : item);
	}
	return (struct ptx_operand){ .kind = PTX_LIST,
				     .items = items.items,
				     .item_count = items.count };
}

struct ptx_operand parse_operand(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	if (lexer_accept(lexer, "{"))
		return parse_list(parser, "}");
	if (!lexer_accept(lexer, "["))
		return spread(parser, parse_scalar(parser));
	struct ptx_operand address = parse_scalar(parser);
	address.is_address = true;
	VEC(struct ptx_operand) more = { 0 }; /* a sampler, coordinates */
	while (lexer_accept(lexer, ","))
		ARENA_PUSH(parser->arena, more,
			   lexer_accept(lexer, "{") ? parse_list(parser, "}")
						    : parse_scalar(parser));
	address.items = more.items;
	address.item_count = (uint32_t)more.count;
	lexer_expect(lexer, "]");
	lexer_accept(lexer, ".unified"); /* there is only one device */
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
