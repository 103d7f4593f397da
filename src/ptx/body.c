/* body.c - the statements of a function. */
#include "ptx/parser.h"

#include <stdio.h>
#include <string.h>

enum { DEEPEST_SCOPE = 256 };

static void parse_place(struct lexer *lexer, uint32_t place[3])
{
	for (int i = 0; i < 3; i++)
		place[i] = (uint32_t)lexer_integer(lexer, UINT32_MAX);
}

/* Inlined code is charged to its outermost caller, which is in the user's file and not in one
 * of CUDA's headers. */
static void parse_location(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	uint32_t place[3], caller[3];
	parse_place(lexer, place);
	uint32_t *line = ARENA_NEW(parser->arena, uint32_t, 1);
	*line = place[1];
	if (lexer_accept(lexer, ",")) {
		lexer_skip_past(lexer, "inlined_at");
		parse_place(lexer, caller);
		const uint32_t *outermost =
			map_get(&parser->outermost_lines,
				(struct span){ (const char *)caller, sizeof(caller) });
		*line = outermost ? *outermost : caller[1];
	}
	map_put_tagged(parser->arena, &parser->outermost_lines, 0,
		       (struct span){ (const char *)place, sizeof(place) }, line);
	if (*line)
		parser->source_line = *line;
}

static void parse_label(struct parser *parser, const char *name)
{
	struct lexer *lexer = &parser->lexer;
	struct ptx_symbol *label = ARENA_NEW(parser->arena, struct ptx_symbol, 1);
	*label = (struct ptx_symbol){ .kind = PTX_LABEL,
				      .name = name,
				      .place = parser->function->statements.count };
	if (lexer_accept(lexer, ".branchtargets")) {
		label->kind = PTX_TARGETS;
		label->targets = parse_list(parser, ";");
	} else if (lexer_is(lexer, ".callprototype") || lexer_is(lexer, ".calltargets")) {
		label->kind = PTX_OPAQUE;
		lexer_skip_past(lexer, ";");
	}
	declare(parser, label);
}

/* Modifiers may stand apart from their opcode. */
static const char *complete_mnemonic(struct parser *parser, const char *start)
{
	struct lexer *lexer = &parser->lexer;
	char whole[256];
	if (lexer->kind != TOKEN_DIRECTIVE)
		return start;
	size_t length = (size_t)snprintf(whole, sizeof(whole), "%s", start);
	for (; lexer->kind == TOKEN_DIRECTIVE; lexer_next(lexer)) {
		if (length + lexer->length >= sizeof(whole))
			lexer_fail(lexer, "an instruction's name is too long");
		memcpy(whole + length, lexer->text, lexer->length);
		length += lexer->length;
	}
	return arena_copy(parser->arena, whole, length);
}

static bool accept_minus_of_name(struct lexer *lexer)
{
	struct lexer ahead = *lexer;
	return lexer_accept(&ahead, "-") && ahead.kind == TOKEN_WORD && lexer_accept(lexer, "-");
}

static void parse_operands(struct parser *parser, struct ptx_statement *statement)
{
	struct lexer *lexer = &parser->lexer;
	bool is_call = strncmp(statement->mnemonic, "call", 4) == 0;
	bool may_negate = strncmp(statement->mnemonic, "vmad", 4) == 0;
	while (!lexer_accept(lexer, ";")) {
		bool paired = statement->operands.count == 1 && lexer_accept(lexer, "|");
		if (statement->operands.count && !paired)
			lexer_expect(lexer, ",");
		bool has_minus = may_negate && accept_minus_of_name(lexer);
		struct ptx_operand operand = is_call && lexer_accept(lexer, "(")
						     ? parse_list(parser, ")")
						     : parse_operand(parser);
		operand.paired = paired;
		operand.has_minus = has_minus;
		ARENA_PUSH(parser->arena, statement->operands, operand);
	}
}

/* Sets *mnemonic while its operands are being read. */
static void parse_statement(struct parser *parser, const char *volatile *mnemonic)
{
	struct lexer *lexer = &parser->lexer;
	struct ptx_statement statement = { .scope = parser->scope,
					   .ptx_line = lexer->line,
					   .source_line = parser->source_line };
	if (lexer_accept(lexer, "@")) {
		statement.guard_negated = lexer_accept(lexer, "!");
		statement.guard = parse_name(parser);
	}
	if (lexer->kind != TOKEN_WORD)
		lexer_unexpected(lexer, "an instruction");
	const char *word = parse_name(parser);
	if (!statement.guard && lexer_accept(lexer, ":")) {
		parse_label(parser, word);
		return;
	}
	*mnemonic = statement.mnemonic = complete_mnemonic(parser, word);
	parse_operands(parser, &statement);
	*mnemonic = NULL;
	ARENA_PUSH(parser->arena, parser->function->statements, statement);
}

static void parse_statements(struct parser *parser, const char *volatile *mnemonic)
{
	struct lexer *lexer = &parser->lexer;
	struct ptx_function *function = parser->function;
	lexer_expect(lexer, "{");
	for (unsigned depth = 1; depth;) {
		if (lexer_accept(lexer, "{")) {
			if (++depth > DEEPEST_SCOPE)
				lexer_fail(lexer, "braces are nested too deeply");
			ARENA_PUSH(parser->arena, function->scope_parents, parser->scope);
			parser->scope = function->scope_parents.count - 1;
		} else if (lexer_accept(lexer, "}")) {
			depth--;
			parser->scope = function->scope_parents.items[parser->scope];
		} else if (lexer_accept(lexer, ".loc")) {
			parse_location(parser);
		} else if (lexer_accept(lexer, ".pragma")) {
			lexer_skip_past(lexer, ";");
		} else if (at_declaration(lexer)) {
			parse_declaration(parser, false);
		} else if (!lexer_accept(lexer, ";")) {
			parse_statement(parser, mnemonic);
		}
	}
}

static void mark_unreadable(struct parser *parser, const char *cause, const char *mnemonic)
{
	struct problem *problem = ARENA_NEW(parser->arena, struct problem, 1);
	if (mnemonic)
		problem_set(problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_NOT_SUPPORTED,
			    "the CPU device cannot read this `%s`: %s", mnemonic, cause);
	else
		problem_set(problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_NOT_SUPPORTED,
			    "the CPU device cannot read %s", cause);
	problem->source_line = parser->source_line;
	parser->function->unreadable = problem;
}

void parse_body(struct parser *parser)
{
	const struct lexer start = parser->lexer;
	const char *volatile mnemonic = NULL;
	struct escape escape;
	parser->source_line = 0;
	parser->lexer.escape = &escape;
	if (setjmp(escape.jump)) {
		mark_unreadable(parser, escape.problem.message, mnemonic);
		parser->lexer = start;
		parser->scope = 0;
		skip_braces(parser);
		return;
	}
	parse_statements(parser, &mnemonic);
	parser->lexer.escape = start.escape;
	parser->function->is_parsed = true;
}
