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

enum { MOST_DIMENSIONS = 8 };

/* strides[0] is the whole size, strides[count] that of one scalar. */
struct shape {
	uint64_t strides[MOST_DIMENSIONS + 2];
	unsigned count;
};

/* types.c */
bool at_declaration(const struct lexer *lexer);
/* All that stands before the names. The size is that of one element, or one vector. */
struct ptx_symbol parse_specifiers(struct lexer *lexer);
/* An open first dimension gives the size 0. */
struct shape parse_dimensions(struct lexer *lexer, const struct ptx_symbol *symbol);

/* declaration.c */
/* For what can be parsed, but not run. */
void mark_unsupported(struct parser *parser, struct span what);
void skip_braces(struct parser *parser);
void declare(struct parser *parser, struct ptx_symbol *symbol);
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
