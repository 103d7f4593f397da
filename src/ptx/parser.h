/* parser.h - what the files of the PTX parser share. Others use syntax.h. */
#ifndef KREPLAY_PTX_PARSER_H
#define KREPLAY_PTX_PARSER_H

#include "ptx/lexer.h"
#include "ptx/syntax.h"

/* Set in a scope's tag for names declared as name<count>. */
#define NUMBERED_NAMES 0x80000000u

struct parser {
	struct lexer lexer;
	struct arena *arena;
	struct ptx_module *module;
	struct ptx_function *function; /* NULL between functions */
	uint32_t scope;
	uint32_t source_line;
	struct map outermost_lines; /* from a .loc's place to the line that it was inlined into */
};

/* declaration.c */
void skip_past(struct parser *parser, const char *text);
void skip_braces(struct parser *parser);
void declare(struct parser *parser, struct ptx_symbol *symbol);
bool at_declaration(const struct parser *parser);
/* From the state space to the semicolon. */
void parse_declaration(struct parser *parser, bool is_extern);
struct ptx_symbol *parse_parameter(struct parser *parser);

/* expression.c */
struct ptx_operand parse_constant(struct lexer *lexer);
uint64_t parse_integer_constant(struct lexer *lexer);

/* operand.c */
const char *parse_name(struct parser *parser);
struct ptx_operand parse_operand(struct parser *parser);
/* Operands with commas between them, up to and including `closer`. */
struct ptx_operand parse_list(struct parser *parser, const char *closer);

/* body.c */
void parse_body(struct parser *parser);

#endif
