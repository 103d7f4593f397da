#include "ptx/line_table.h"

#include "base/hash.h"
#include "base/map.h"
#include "ptx/lexer.h"

struct reader {
	struct lexer lexer;
	struct arena *arena;
	struct map files;  /* by the number that .file gives them */
	struct map places; /* by file, line and column: the latest there */
};

struct position {
	uint64_t file, line, column;
};

static struct span bytes_of(const void *object, size_t size)
{
	return (struct span){ object, size };
}

/* They may follow the code that uses them. */
static void read_files(struct reader *reader, struct span ptx)
{
	for (const char *at; (at = memmem(ptx.data, ptx.size, ".file", strlen(".file")));) {
		ptx = span_from(ptx, (size_t)(at - ptx.data) + strlen(".file"));
		struct lexer lexer = lexer_start(ptx, NULL);
		uint64_t number = lexer.value;

		if (lexer.kind != TOKEN_INTEGER)
			continue;
		lexer_next(&lexer);
		if (lexer.kind == TOKEN_STRING && lexer.length > 2)
			map_put_tagged(reader->arena, &reader->files, 0,
				       bytes_of(&number, sizeof number),
				       arena_copy(reader->arena, lexer.text + 1, lexer.length - 2));
	}
}

static struct position read_position(struct lexer *lexer)
{
	uint64_t numbers[3] = { 0 };

	for (int i = 0; i < 3 && lexer->kind == TOKEN_INTEGER; i++, lexer_next(lexer))
		numbers[i] = lexer->value;
	return (struct position){ numbers[0], numbers[1], numbers[2] };
}

static struct ptx_place *add_place(struct reader *reader, struct position position)
{
	struct ptx_place *place = ARENA_NEW(reader->arena, struct ptx_place, 1);
	const char *file = map_get(&reader->files, bytes_of(&position.file, sizeof position.file));

	*place = (struct ptx_place){ file ? file : "", (unsigned)position.line, NULL };
	map_put_tagged(reader->arena, &reader->places, 0, bytes_of(&position, sizeof position),
		       place);
	return place;
}

static const struct ptx_place *read_loc(struct reader *reader)
{
	struct lexer *lexer = &reader->lexer;
	struct position position = read_position(lexer);
	const struct ptx_place *caller = NULL;

	if (lexer_accept(lexer, ",")) {
		lexer_skip_past(lexer, "inlined_at");
		struct position call = read_position(lexer);

		caller = map_get(&reader->places, bytes_of(&call, sizeof call));
		caller = caller ? caller : add_place(reader, call);
	}
	struct ptx_place *place = add_place(reader, position);

	place->caller = caller;
	return place;
}

/* From a statement's first token to after its last. A label or a declaration gives no row. */
static void read_statement(struct reader *reader, const struct ptx_place *place,
			   struct ptx_rows *rows)
{
	struct lexer *lexer = &reader->lexer;
	uint32_t line = lexer->line;

	if (lexer_accept(lexer, "@")) {
		lexer_accept(lexer, "!");
		lexer_next(lexer);
	}
	struct lexer first = *lexer;

	lexer_next(lexer);
	if (lexer_accept(lexer, ":"))
		return;
	if (first.kind == TOKEN_WORD)
		ARENA_PUSH(reader->arena, *rows,
			   (struct ptx_row){ line, hash_span(lexer_token(&first)), place });
	lexer_skip_past(lexer, ";");
}

struct ptx_rows ptx_line_table(struct span ptx, struct arena *arena)
{
	struct reader reader = { .lexer = lexer_start(ptx, NULL), .arena = arena };
	struct lexer *lexer = &reader.lexer;
	struct ptx_rows rows = { 0 };
	const struct ptx_place *place = NULL;
	bool in_function = false;

	read_files(&reader, ptx);
	for (size_t depth = 0; lexer->kind != TOKEN_END;) {
		if (lexer_accept(lexer, ".loc")) {
			place = read_loc(&reader);
		} else if (lexer_accept(lexer, ".pragma")) {
			lexer_skip_past(lexer, ";");
		} else if (!depth && !(in_function && lexer_is(lexer, "{"))) {
			in_function = lexer_is(lexer, ".entry") || lexer_is(lexer, ".func") ||
				      (in_function && !lexer_is(lexer, ";"));
			place = NULL;
			lexer_next(lexer);
		} else if (lexer_accept(lexer, "{")) {
			depth++;
		} else if (lexer_accept(lexer, "}")) {
			in_function = --depth;
		} else if (!lexer_accept(lexer, ";")) {
			read_statement(&reader, place, &rows);
		}
	}
	return rows;
}
