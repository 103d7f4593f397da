/* module.c - a module's outline: its header, variables and the heads of its functions. */
#include "ptx/parser.h"
#include "ptx/scan.h"

#include <stdlib.h>
#include <string.h>

static void parse_header(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	lexer_expect(lexer, ".version");
	if (lexer->kind != TOKEN_FLOAT64)
		lexer_unexpected(lexer, "a version such as 8.5");
	char *dot;
	parser->module->version = (unsigned)strtoul(lexer->text, &dot, 10) * 10;
	parser->module->version += (unsigned)strtoul(dot + 1, NULL, 10);
	lexer_next(lexer);
	lexer_expect(lexer, ".target");
	do {
		const char *name = parse_name(parser);
		if (strncmp(name, "sm_", 3) == 0)
			parser->module->target = (unsigned)strtoul(name + 3, NULL, 10);
		else if (strcmp(name, "debug") != 0 && strncmp(name, "texmode_", 8) != 0)
			lexer_fail(lexer, "the target `%s` is not supported", name);
	} while (lexer_accept(lexer, ","));
	if (!lexer_accept(lexer, ".address_size") || lexer_integer(lexer, 64) != 64)
		lexer_fail(lexer, "only `.address_size 64` is supported");
}

static void parse_parameters(struct parser *parser, bool are_results)
{
	struct ptx_function *function = parser->function;
	if (!lexer_accept(&parser->lexer, "("))
		return;
	for (bool first = true; !lexer_accept(&parser->lexer, ")"); first = false) {
		if (!first)
			lexer_expect(&parser->lexer, ",");
		struct ptx_symbol *parameter = parse_parameter(parser);
		/* Each element of a vector register is a parameter of its own, as in a call. */
		for (uint32_t i = 0;
		     i < (parameter->kind == PTX_REGISTER ? parameter->elements : 1); i++) {
			struct ptx_symbol *element =
				i ? ARENA_COPY(parser->arena, parameter, 1) : parameter;
			element->place += i;
			if (are_results)
				ARENA_PUSH(parser->arena, function->results, element);
			else
				ARENA_PUSH(parser->arena, function->params, element);
		}
	}
}

static void parse_extents(struct lexer *lexer, uint32_t extents[3])
{
	extents[0] = extents[1] = extents[2] = 1;
	for (int i = 0; i < 3 && (i == 0 || lexer_accept(lexer, ",")); i++)
		extents[i] = (uint32_t)lexer_integer(lexer, 1 << 20);
}

/* Directives that only guide the assembler. */
static bool is_tuning_hint(const struct lexer *lexer)
{
	static const char *const hints[] = { ".minnctapersm", ".maxnctapersm",
					     ".maxnreg",      ".noreturn",
					     ".abi_preserve", ".abi_preserve_control",
					     ".language" };
	for (size_t i = 0; i < COUNT_OF(hints); i++)
		if (lexer_is(lexer, hints[i]))
			return true;
	return false;
}

static void parse_host_code(struct parser *parser)
{
	struct span text = lexer_token(&parser->lexer);
	if (!span_starts(text, "\"" PTX_HOST_CODE))
		return;
	text = span_from(text, strlen(PTX_HOST_CODE) + 1);
	char *code = ARENA_NEW(parser->arena, char, text.size / 2 + 1);
	for (size_t i = 0; i < text.size / 2; i++)
		code[i] = (char)strtoul((char[]){ text.data[2 * i], text.data[2 * i + 1], 0 }, NULL,
					16);
	parser->function->host_code = (struct span){ code, text.size / 2 };
}

static void parse_function_directives(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	struct ptx_function *function = parser->function;
	while (lexer->kind == TOKEN_DIRECTIVE) {
		if (lexer_accept(lexer, ".maxntid")) {
			parse_extents(lexer, function->max_threads);
		} else if (lexer_accept(lexer, ".reqntid")) {
			parse_extents(lexer, function->required_threads);
		} else if (lexer_accept(lexer, ".reqnctapercluster")) {
			parse_extents(lexer, function->required_cluster);
		} else if (lexer_accept(lexer, ".maxclusterrank")) {
			function->max_cluster = (uint32_t)lexer_integer(lexer, 1 << 20);
		} else if (lexer_accept(lexer, ".minperctamemory")) {
			function->block_memory = (uint32_t)lexer_integer(lexer, 1 << 20);
		} else if (lexer_accept(lexer, ".explicitcluster")) {
			function->needs_cluster = true;
		} else if (lexer_accept(lexer, ".blocksareclusters")) {
			function->counts_clusters = true;
		} else if (lexer_accept(lexer, ".pragma")) {
			parse_host_code(parser);
			lexer_skip_past(lexer, ";");
		} else {
			if (!is_tuning_hint(lexer))
				mark_unsupported(parser, lexer_token(lexer));
			do
				lexer_next(lexer);
			while (lexer->kind == TOKEN_INTEGER || lexer_is(lexer, ","));
		}
	}
}

/* A definition takes the place of an earlier declaration. */
static void add_function(struct parser *parser, struct ptx_function *function, const char *name)
{
	struct ptx_module *module = parser->module;
	struct ptx_symbol *symbol = map_get(&module->names, span_of(name));
	if (symbol && symbol->kind == PTX_FUNCTION && !function->has_body)
		return;
	if (symbol && symbol->kind == PTX_FUNCTION && !symbol->function->has_body) {
		function->index = symbol->function->index;
	} else {
		symbol = ARENA_NEW(parser->arena, struct ptx_symbol, 1);
		*symbol = (struct ptx_symbol){ .kind = PTX_FUNCTION, .name = name };
		declare(parser, symbol);
		function->index = module->functions.count;
		ARENA_PUSH(parser->arena, module->functions, function);
	}
	module->functions.items[function->index] = function;
	function->symbol = symbol;
	symbol->function = function;
}

static void parse_function(struct parser *parser, bool is_kernel)
{
	struct ptx_function *function = ARENA_NEW(parser->arena, struct ptx_function, 1);
	function->is_kernel = is_kernel;
	ARENA_PUSH(parser->arena, function->scope_parents, 0);
	parser->function = function;
	if (!is_kernel)
		parse_parameters(parser, true);
	const char *name = parse_name(parser);
	parse_parameters(parser, false);
	parse_function_directives(parser);
	function->has_body = lexer_is(&parser->lexer, "{");
	if (function->has_body)
		parse_body(parser);
	else
		lexer_expect(&parser->lexer, ";");
	parser->function = NULL;
	add_function(parser, function, name);
}

static bool try_entry(struct parser *parser, struct span text)
{
	struct escape escape;
	if (setjmp(escape.jump))
		return false;
	parser->lexer = lexer_start(text, &escape);
	parse_function(parser, true);
	return true;
}

struct ptx_module *ptx_parse_entry(struct arena *arena, struct span *rest)
{
	struct parser parser = { .arena = arena, .module = ARENA_NEW(arena, struct ptx_module, 1) };
	bool parsed = try_entry(&parser, *rest);
	if (parser.lexer.text)
		*rest = lexer_rest(&parser.lexer);
	return parsed && parser.module->functions.items[0]->has_body ? parser.module : NULL;
}

static void parse_alias(struct parser *parser)
{
	const char *alias = parse_name(parser);
	lexer_expect(&parser->lexer, ",");
	const char *name = parse_name(parser);
	struct ptx_symbol *original = map_get(&parser->module->names, span_of(name));
	if (!original)
		lexer_fail(&parser->lexer, "`%s` is not declared", name);
	lexer_expect(&parser->lexer, ";");
	map_put_tagged(parser->arena, &parser->module->names, 0, span_of(alias), original);
}

static void parse_item(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	bool is_extern = lexer_accept(lexer, ".extern");
	if (lexer_is(lexer, ".visible") || lexer_is(lexer, ".weak") || lexer_is(lexer, ".common"))
		lexer_next(lexer);
	if (lexer_accept(lexer, ".entry")) {
		parse_function(parser, true);
	} else if (lexer_accept(lexer, ".func")) {
		parse_function(parser, false);
	} else if (at_declaration(lexer)) {
		parse_declaration(parser, is_extern);
	} else if (lexer_accept(lexer, ".section")) {
		while (lexer->kind == TOKEN_DIRECTIVE || lexer->kind == TOKEN_WORD)
			lexer_next(lexer);
		skip_braces(parser);
	} else if (lexer_accept(lexer, ".pragma")) {
		lexer_skip_past(lexer, ";");
	} else if (lexer_accept(lexer, ".alias")) {
		parse_alias(parser);
	} else {
		lexer_unexpected(lexer, "a function or a variable");
	}
}

static void note_address(const struct ptx_module *module, const char *name)
{
	struct ptx_symbol *symbol = map_get(&module->names, span_of(name));
	if (symbol)
		symbol->address_taken = true;
}

/* These are the functions that an indirect call may reach. */
static void find_taken_addresses(const struct ptx_module *module)
{
	for (uint32_t v = 0; v < module->variables.count; v++)
		for (uint32_t i = 0; i < module->variables.items[v]->relocations.count; i++)
			note_address(module, module->variables.items[v]->relocations.items[i].name);
	for (uint32_t f = 0; f < module->functions.count; f++) {
		const struct ptx_function *function = module->functions.items[f];
		for (uint32_t i = 0; i < function->statements.count; i++) {
			const struct ptx_statement *statement = &function->statements.items[i];
			if (strncmp(statement->mnemonic, "mov", 3) == 0 &&
			    statement->operands.count == 2 &&
			    statement->operands.items[1].kind == PTX_NAME)
				note_address(module, statement->operands.items[1].name);
		}
	}
}

static struct ptx_module *parse_module(struct arena *arena, const char *text, struct escape *escape)
{
	struct parser parser = { .arena = arena, .module = ARENA_NEW(arena, struct ptx_module, 1) };
	parser.lexer = lexer_start(span_of(text), escape);
	parse_header(&parser);
	while (lexer_skip_debug(&parser.lexer))
		parse_item(&parser);
	find_taken_addresses(parser.module);
	return parser.module;
}

struct ptx_module *ptx_parse(struct arena *arena, const char *text, struct problem *problem)
{
	struct escape escape;
	if (setjmp(escape.jump)) {
		*problem = escape.problem;
		return NULL;
	}
	return parse_module(arena, text, &escape);
}
