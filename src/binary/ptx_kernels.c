/* A module is a run of statements, each of which ends at a semicolon or closes a function's body.
 * PTX declares a name before its first use, so one pass finds what each statement refers to.
 */
#include "binary/ptx_kernels.h"

#include "base/strbuf.h"
#include "binary/symbol_name.h"
#include "ptx/lexer.h"

struct symbol {
	struct span name;
	bool is_entry, has_body, is_exported;
	struct digest text; /* of its statements, with the symbols in them numbered */
	VEC(struct symbol *) named;
	size_t visit, ordinal; /* its number in the statement or walk that last met it */
};

struct scanner {
	struct lexer lexer;
	struct arena arena;
	struct map by_name;
	VEC(struct symbol *) symbols;
	struct hasher shared; /* of what belongs to no symbol */
	size_t visit;
};

struct statement {
	struct symbol *symbol; /* NULL until its name has been read */
	struct strbuf text;
	struct map locals; /* name -> its number */
	bool is_entry, is_function, is_extern, is_exported;
};

/* nvcc numbers these through the whole module, or puts the function's name in them. */
static bool is_local_name(struct span word)
{
	return (word.size > 1 && (*word.data == '$' || *word.data == '_')) ||
	       span_starts(word, "prototype_") || span_contains(word, "_param_");
}

static bool is_debug_label(struct span word)
{
	return span_starts(word, "$L__tmp") || span_starts(word, "$L__func_");
}

static void add_number(struct strbuf *text, char mark, size_t number)
{
	strbuf_putc(text, mark);
	strbuf_add(text, &number, sizeof number);
}

static void declare(struct scanner *scanner, struct statement *statement, struct span name)
{
	void **slot = map_slot(&scanner->by_name, name);

	if (!*slot)
		VEC_PUSH(scanner->symbols, *slot = ARENA_NEW(&scanner->arena, struct symbol, 1));
	statement->symbol = *slot;
	statement->symbol->name = name;
	/* The host and the linker find these by name; a string's name is only a counter. */
	if (statement->is_extern ||
	    !(statement->is_function || *name.data == '$' || span_starts(name, "__unnamed")))
		symbol_name_stable(&statement->text,
				   arena_copy(&scanner->arena, name.data, name.size));
}

static void add_name(struct scanner *scanner, struct statement *statement, struct span name)
{
	struct symbol *own = statement->symbol, *named = map_get(&scanner->by_name, name);

	if (named) {
		if (named->visit != scanner->visit) {
			named->ordinal = own->named.count;
			ARENA_PUSH(&scanner->arena, own->named, named);
		}
		named->visit = scanner->visit;
		add_number(&statement->text, '\1', named->ordinal);
	} else if (is_local_name(name)) {
		void **number = map_slot(&statement->locals, name);

		if (!*number)
			*number = arena_copy(&scanner->arena, &statement->locals.count,
					     sizeof(size_t));
		strbuf_putc(&statement->text, '\2');
		strbuf_add(&statement->text, *number, sizeof(size_t));
	} else {
		strbuf_add(&statement->text, name.data, name.size);
	}
}

/* Returns whether it only says who may see the symbol. */
static bool note_directive(struct statement *statement, struct span token)
{
	bool exports = span_is(token, ".visible") || span_is(token, ".weak");

	statement->is_entry |= span_is(token, ".entry");
	statement->is_function |= statement->is_entry || span_is(token, ".func");
	statement->is_extern |= span_is(token, ".extern");
	statement->is_exported |= exports;
	return exports;
}

static void add_token(struct scanner *scanner, struct statement *statement, bool is_outermost)
{
	struct span token = lexer_token(&scanner->lexer);
	bool is_name = scanner->lexer.kind == TOKEN_WORD && *token.data != '%';

	lexer_next(&scanner->lexer);
	if (is_name && is_debug_label(token) && lexer_accept(&scanner->lexer, ":"))
		return;
	if (!statement->symbol && note_directive(statement, token))
		return;
	if (is_name && !statement->symbol && is_outermost)
		declare(scanner, statement, token);
	else if (is_name && statement->symbol)
		add_name(scanner, statement, token);
	else
		strbuf_add(&statement->text, token.data, token.size);
	strbuf_putc(&statement->text, ' ');
}

static void finish(struct scanner *scanner, const struct statement *statement, bool has_body)
{
	struct symbol *symbol = statement->symbol;
	struct hasher hasher;

	if (!symbol) {
		hasher_add_span(&scanner->shared, strbuf_span(&statement->text));
		return;
	}
	/* Whether a function is declared ahead of its body depends on the order of the source. */
	if (statement->is_function && !has_body && !statement->is_extern)
		return;
	symbol->is_entry |= statement->is_entry;
	symbol->is_exported |= statement->is_exported;
	symbol->has_body |= has_body;
	hasher_init(&hasher);
	hasher_add_digest(&hasher, &symbol->text);
	hasher_add_span(&hasher, strbuf_span(&statement->text));
	symbol->text = hasher_finish(&hasher);
}

/* Returns false if the text ends inside it. */
static bool read_statement(struct scanner *scanner)
{
	struct statement statement = { .text = STRBUF_INIT };
	struct lexer *lexer = &scanner->lexer;
	bool ended = false, after_string = false;
	size_t depth = 0;
	char mark = 0;

	scanner->visit++;
	while (!ended && lexer_skip_debug(lexer)) {
		/* A .pragma may stand between a function's parameters and its body. */
		bool ends_pragma = after_string && statement.is_function;

		mark = *lexer->text;
		after_string = lexer->kind == TOKEN_STRING;
		add_token(scanner, &statement, !depth);
		depth += mark == '(' || mark == '{';
		depth -= depth && (mark == ')' || mark == '}');
		ended = !depth && ((mark == ';' && !ends_pragma) ||
				   (mark == '}' && (statement.is_function || !statement.symbol)));
	}
	finish(scanner, &statement, mark == '}' && statement.is_function);
	strbuf_release(&statement.text);
	map_release(&statement.locals);
	return ended;
}

/* These three take the rest of their line. A newer .version changes no meaning. */
static bool read_module_directive(struct scanner *scanner)
{
	struct lexer *lexer = &scanner->lexer;
	bool is_version = lexer_is(lexer, ".version");

	if (!is_version && !lexer_is(lexer, ".target") && !lexer_is(lexer, ".address_size"))
		return false;
	for (uint32_t line = lexer->line; lexer->kind != TOKEN_END && lexer->line == line;
	     lexer_next(lexer))
		if (!is_version)
			hasher_add_span(&scanner->shared, lexer_token(lexer));
	return true;
}

static struct digest fingerprint(struct scanner *scanner, struct symbol *root)
{
	VEC(struct symbol *) reached = { 0 };
	struct hasher hasher = scanner->shared;

	root->visit = ++scanner->visit;
	root->ordinal = 0;
	VEC_PUSH(reached, root);
	for (size_t i = 0; i < reached.count; i++) {
		const struct symbol *symbol = reached.items[i];

		hasher_add_digest(&hasher, &symbol->text);
		VEC_EACH (named, symbol->named) {
			if ((*named)->visit != scanner->visit) {
				(*named)->ordinal = reached.count;
				VEC_PUSH(reached, *named);
			}
			(*named)->visit = scanner->visit;
			hasher_add_number(&hasher, (*named)->ordinal);
		}
	}
	VEC_RELEASE(reached);
	return hasher_finish(&hasher);
}

bool ptx_kernels_read(struct span ptx, struct arena *arena, struct entries *entries,
		      struct error *error)
{
	struct scanner scanner = { .lexer = lexer_start(ptx, NULL) };
	bool ok = true;

	hasher_init(&scanner.shared);
	while (ok && lexer_skip_debug(&scanner.lexer)) {
		unsigned line = scanner.lexer.line;

		ok = read_module_directive(&scanner) || read_statement(&scanner) ||
		     error_set(error, "its PTX ends inside the statement of line %u", line);
	}
	VEC_EACH (item, scanner.symbols) {
		struct symbol *symbol = *item;

		if (ok && symbol->has_body && (symbol->is_entry || symbol->is_exported))
			VEC_PUSH(*entries,
				 (struct entry){ .symbol = arena_copy(arena, symbol->name.data,
								      symbol->name.size),
						 .launchable = symbol->is_entry,
						 .fingerprint = fingerprint(&scanner, symbol) });
	}
	VEC_RELEASE(scanner.symbols);
	map_release(&scanner.by_name);
	arena_release(&scanner.arena);
	return ok;
}
