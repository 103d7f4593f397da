/* The module is written a kind of statement at a time, so that all is declared before its use.
 * A name that is private to a unit gets a suffix if another unit has it too. */
#include "ptx/link.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "ptx/lexer.h"

enum statement_kind { HEADER, PROTOTYPE, VARIABLE, FUNCTION, DEBUG, KINDS, IGNORED };

struct statement {
	enum statement_kind kind;
	struct span text, name;
	bool is_extern, is_private, is_entry;
};

struct symbol {
	struct span name;
	size_t unit;  /* of a private name, counted from 1; else 0 */
	size_t users; /* where `unit` is 0: how many different things have the name */
	bool is_public, is_defined, is_wanted;
	unsigned written; /* a bit for each kind of statement */
};

struct linker {
	void *symbols; /* a tsearch tree */
	FILE *out;
	size_t unit;
	uint64_t first_file, file_count; /* each unit's .file numbers follow the previous one's */
	bool keeps_all, failed;
};

static int symbol_order(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->unit != b->unit || a->name.size != b->name.size)
		return a->unit != b->unit ? (a->unit < b->unit ? -1 : 1)
					  : (a->name.size < b->name.size ? -1 : 1);
	return memcmp(a->name.data, b->name.data, a->name.size);
}

static struct symbol *find(const struct linker *linker, struct span name, size_t unit)
{
	struct symbol **found = tfind(&(struct symbol){ .name = name, .unit = unit },
				      &linker->symbols, symbol_order);

	return found ? *found : NULL;
}

static struct symbol *add(struct linker *linker, struct span name, size_t unit)
{
	struct symbol *symbol = find(linker, name, unit);

	if (symbol)
		return symbol;
	if ((symbol = malloc(sizeof *symbol))) {
		*symbol = (struct symbol){ .name = name, .unit = unit };
		if (tsearch(symbol, &linker->symbols, symbol_order))
			return symbol;
	}
	free(symbol);
	linker->failed = true;
	return NULL;
}

static void take_line(struct lexer *lexer, struct statement *statement)
{
	for (uint32_t line = lexer->line; lexer->kind && lexer->line == line; lexer_next(lexer))
		statement->text.size = (size_t)(lexer->text + lexer->length - statement->text.data);
}

/* It ends at a semicolon, or at the end of a body. An initialiser's braces are no body. */
static void take_declaration(struct lexer *lexer, struct statement *statement)
{
	bool has_value = false, is_code = false, ended = false;

	for (int depth = 0; lexer->kind && !ended; lexer_next(lexer)) {
		char mark = lexer->kind == TOKEN_MARK ? *lexer->text : '\0';

		if (!statement->name.data && lexer->kind == TOKEN_WORD && !depth)
			statement->name = lexer_token(lexer);
		statement->is_entry |= !depth && lexer_is(lexer, ".entry");
		is_code |= statement->is_entry || (!depth && lexer_is(lexer, ".func"));
		has_value |= !depth && mark == '=';
		depth += (mark == '(' || mark == '{') - (mark == ')' || mark == '}');
		ended = !depth && (mark == ';' || (mark == '}' && !has_value));
		statement->text.size = (size_t)(lexer->text + lexer->length - statement->text.data);
		statement->kind = !is_code ? VARIABLE : mark == ';' ? PROTOTYPE : FUNCTION;
	}
}

static struct statement take_statement(struct lexer *lexer)
{
	struct statement statement = { .text = { lexer->text, 0 },
				       .is_extern = lexer_is(lexer, ".extern") };

	if (lexer_is(lexer, ".version") || lexer_is(lexer, ".target") ||
	    lexer_is(lexer, ".address_size") || lexer_is(lexer, ".file")) {
		statement.kind = lexer_is(lexer, ".file") ? DEBUG : HEADER;
		take_line(lexer, &statement);
	} else if (lexer_is(lexer, ".section")) {
		struct lexer name = *lexer;

		lexer_next(&name);
		take_declaration(lexer, &statement);
		/* It names the inlined functions for .loc. The others serve only a debugger. */
		statement.kind = lexer_is(&name, ".debug_str") ? DEBUG : IGNORED;
	} else {
		statement.is_private = !statement.is_extern && !lexer_is(lexer, ".visible") &&
				       !lexer_is(lexer, ".weak") && !lexer_is(lexer, ".common");
		take_declaration(lexer, &statement);
	}
	return statement;
}

static void declare(struct linker *linker, const struct statement *statement)
{
	struct symbol *symbol = statement->name.data ? add(linker, statement->name, 0) : NULL;

	if (!symbol)
		return;
	if (!statement->is_private) {
		symbol->users += !symbol->is_public;
		symbol->is_public = true;
		symbol->is_defined |= !statement->is_extern && statement->kind != PROTOTYPE;
	} else if (!find(linker, statement->name, linker->unit)) {
		symbol->users++;
		add(linker, statement->name, linker->unit);
	}
}

static bool needs_suffix(const struct linker *linker, struct span word)
{
	return span_starts(word, "$L__info_string") ||
	       (find(linker, word, linker->unit) && find(linker, word, 0)->users > 1);
}

static void write_text(struct linker *linker, struct span text)
{
	const char *written = text.data;
	bool is_file_number = false;

	for (struct lexer lexer = lexer_start(text, NULL); lexer.kind; lexer_next(&lexer)) {
		const char *end = lexer.text + lexer.length;

		if (is_file_number && lexer.kind == TOKEN_INTEGER) {
			fprintf(linker->out, "%.*s%llu", (int)(lexer.text - written), written,
				(unsigned long long)(linker->first_file + lexer.value));
			written = end;
		} else if (lexer.kind == TOKEN_WORD && needs_suffix(linker, lexer_token(&lexer))) {
			fprintf(linker->out, "%.*s$unit%zu", (int)(end - written), written,
				linker->unit);
			written = end;
		}
		is_file_number = lexer_is(&lexer, ".loc") || lexer_is(&lexer, ".file") ||
				 lexer_is(&lexer, "inlined_at");
	}
	fprintf(linker->out, "%.*s\n", (int)(text.data + text.size - written), written);
}

static void write_statement(struct linker *linker, struct statement statement)
{
	bool is_shared = statement.kind != HEADER && statement.kind != DEBUG &&
			 !statement.is_private && statement.name.data;
	struct symbol *symbol = is_shared ? find(linker, statement.name, 0) : NULL;
	bool is_resolved = symbol && symbol->is_defined && statement.is_extern;

	if (statement.is_entry && statement.name.data && !linker->keeps_all &&
	    !find(linker, statement.name, 0)->is_wanted)
		return;
	if ((statement.kind == HEADER && linker->unit > 1) ||
	    (is_resolved && statement.kind == VARIABLE) ||
	    (symbol && symbol->written >> statement.kind & 1))
		return;
	if (symbol)
		symbol->written |= 1U << statement.kind;
	if (is_resolved) {
		fputs(".visible", linker->out);
		statement.text = span_from(statement.text, strlen(".extern"));
	}
	write_text(linker, statement.text);
}

/* Declares every name if `kind` is KINDS, and otherwise writes the statements of that kind. */
static void pass(struct linker *linker, const struct span *units, size_t count,
		 enum statement_kind kind, uint64_t *first_files)
{
	for (linker->unit = 1; linker->unit <= count; linker->unit++) {
		struct lexer lexer = lexer_start(units[linker->unit - 1], NULL);

		if (kind == KINDS)
			first_files[linker->unit - 1] = linker->file_count;
		linker->first_file = first_files[linker->unit - 1];
		while (lexer.kind) {
			struct statement statement = take_statement(&lexer);

			if (kind == KINDS && statement.kind == DEBUG)
				linker->file_count += span_starts(statement.text, ".file");
			else if (kind == KINDS && statement.kind != IGNORED)
				declare(linker, &statement);
			else if (statement.kind == kind)
				write_statement(linker, statement);
		}
	}
}

char *ptx_link(const struct span *units, size_t count, const struct span *entries,
	       size_t entry_count)
{
	char *text = NULL;
	size_t size;
	uint64_t *first_files = calloc(count + 1, sizeof *first_files);
	struct linker linker = { .out = first_files ? open_memstream(&text, &size) : NULL,
				 .keeps_all = !entries };

	if (linker.out) {
		pass(&linker, units, count, KINDS, first_files);
		for (size_t i = 0; entries && i < entry_count; i++) {
			struct symbol *entry = find(&linker, entries[i], 0);

			if (entry)
				entry->is_wanted = true;
		}
		for (int kind = HEADER; kind < KINDS && !linker.failed; kind++)
			pass(&linker, units, count, kind, first_files);
		linker.failed |= ferror(linker.out) | fclose(linker.out);
	}
	tdestroy(linker.symbols, free);
	free(first_files);
	if (!linker.failed)
		return text;
	free(text);
	return NULL;
}
