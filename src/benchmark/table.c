#include "benchmark/table.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <strings.h>

#include "base/match.h"
#include "base/text.h"

static const struct {
	const char *words;
	enum result_state state;
} valueless[] = {
	{ "fail failed failure error crash crashed timeout oom", RESULT_FAILED },
	{ "skip skipped", RESULT_SKIPPED },
	{ "na n/a #n/a <na> null none - -- #num! #div/0! #value!", RESULT_NOT_FINITE },
};

struct row *table_add_row(struct table *table, const struct strings *cells, size_t line,
			  struct arena *arena)
{
	struct row *row = ARENA_ADD(arena, table->rows);

	*row = (struct row){ ARENA_NEW(arena, const char *, cells->count + 1), cells->count, line };
	for (size_t i = 0; i < cells->count; i++)
		row->cells[i] = cells->items[i];
	return row;
}

struct splitter {
	struct table *table;
	struct arena *arena;
	struct strings cells;
	struct span stray; /* the rest of a cell, from a quote that CSV does not allow */
	size_t line, cell_line, row_line; /* the row's is 0 between rows */
	char first;                       /* of the row; "{" only if that starts JSON */
};

static void end_cell(void *data, size_t size, void *context)
{
	struct splitter *splitter = context;
	struct span stray = splitter->stray;
	char *cell = arena_alloc(splitter->arena, size + stray.size + 1, 1);

	memcpy(mempcpy(cell, data ? data : "", size), stray.data, stray.size);
	for (char *at = cell; (at = strchr(at, '\n'));)
		*at = ' ';
	struct span trimmed = span_trim((struct span){ cell, size + stray.size });

	cell[trimmed.data - cell + trimmed.size] = '\0';
	ARENA_PUSH(splitter->arena, splitter->cells, trimmed.data);
	splitter->stray = span_of("");
	splitter->cell_line = splitter->line;
}

static bool is_markdown_rule(const struct row *row)
{
	for (size_t i = 0; i < row->count; i++)
		if (row->cells[i][strspn(row->cells[i], ":-")])
			return false;
	return true;
}

static void end_row(int terminator, void *context)
{
	struct splitter *splitter = context;
	struct row *row = table_add_row(splitter->table, &splitter->cells, splitter->row_line,
					splitter->arena);
	bool barred = splitter->table->delimiter == '|';

	(void)terminator;
	if (!row_width(row) || text_starts(row->cells[0], "```") ||
	    (barred && is_markdown_rule(row)) || splitter->first == '{' ||
	    (splitter->first == '#' && (row_width(row) == 1 || row->cells[0][1] == ' '))) {
		splitter->table->rows.count--;
	} else if (barred && splitter->first == '|') {
		row->cells++;
		row->count--;
	}
	splitter->cells.count = splitter->row_line = 0;
}

/* A log's lines may stand above a table. Where libcsv is not strict, one such as `"a" ran` opens a
 * cell that swallows the table; so it is strict, and what it stops at is taken as it stands. */
static void split_line(struct splitter *splitter, struct csv_parser *parser, struct span line)
{
	for (size_t at; (at = csv_parse(parser, line.data, line.size, end_cell, end_row,
					splitter)) < line.size;) {
		if (csv_error(parser) != CSV_EPARSE)
			out_of_memory();
		const char *end =
			memchr(line.data + at, splitter->table->delimiter, line.size - at);
		size_t size = end ? (size_t)(end - line.data) : line.size;

		while (at && isblank((unsigned char)line.data[at - 1]))
			at--;
		splitter->stray = span_slice(line, at, size - at);
		line = span_from(line, size);
	}
	csv_parse(parser, "\n", 1, end_cell, end_row, splitter);
}

static void split(struct table *table, struct span text, struct arena *arena)
{
	struct splitter splitter = { table, arena, .stray = span_of(""), .line = 1 };
	struct csv_parser parser;

	csv_init(&parser, CSV_STRICT | CSV_REPALL_NL);
	csv_set_delim(&parser, (unsigned char)table->delimiter);
	csv_set_blk_size(&parser, text.size + 2);
	for (struct span line; span_take_line(&text, &line); splitter.line++) {
		if (!splitter.row_line) {
			splitter.row_line = splitter.cell_line = splitter.line;
			struct span start = span_trim(line);

			splitter.first =
				start.size && (start.data[0] != '{' || span_starts(start, "{\""))
					? start.data[0]
					: '\0';
		}
		split_line(&splitter, &parser, line);
	}
	table->unclosed_quote = splitter.row_line ? splitter.cell_line : 0;
	csv_fini(&parser, end_cell, end_row, &splitter);
	csv_free(&parser);
}

struct tables table_split(struct reader *reader, struct span text)
{
	struct tables tables = { 0 };

	for (const char *delimiter = "\t;,|"; *delimiter; delimiter++)
		if (memchr(text.data, *delimiter, text.size)) {
			tables.items[tables.count].delimiter = *delimiter;
			split(&tables.items[tables.count++], text, &reader->scratch);
		}
	return tables;
}

bool row_is_header(const struct row *row, const struct row *next)
{
	size_t width = row_width(row);

	if (width < 2 || next->count < width || row_width(next) > width)
		return false;
	/* pandas' index, if it was saved, has no name. */
	for (size_t i = !row->cells[0][0]; i < width; i++)
		if (cell_is_value(row->cells[i]))
			return false;
	for (size_t i = 0; i < width; i++)
		if (cell_is_number(next->cells[i]))
			return true;
	return false;
}

size_t table_find_header(const struct table *table)
{
	for (size_t i = 0; i + 1 < table->rows.count; i++)
		if (row_is_header(&table->rows.items[i], &table->rows.items[i + 1]))
			return i;
	return table->rows.count;
}

void table_pad(struct table *table, struct arena *arena)
{
	size_t width = table->rows.items[0].count;

	VEC_EACH (row, table->rows) {
		const char **cells = row->cells;

		if (row->count >= width)
			continue;
		row->cells = ARENA_NEW(arena, const char *, width + 1);
		for (size_t i = 0; i < width; i++)
			row->cells[i] = i < row->count ? cells[i] : "";
		row->count = width;
	}
}

bool row_fail(struct reader *reader, const struct row *row, const char *format, ...)
{
	struct strbuf text = STRBUF_INIT;
	va_list args;

	if (row->line)
		strbuf_printf(&text, "line %zu: ", row->line);
	va_start(args, format);
	strbuf_vprintf(&text, format, args);
	va_end(args);
	error_format(reader->error, "%s", text.data);
	strbuf_release(&text);
	return false;
}

bool table_drops_summary(struct reader *reader, const struct table *table, const char *cell,
			 bool among_numbers)
{
	struct span word = { cell, strcspn(cell, ":") };

	if (strncasecmp(cell, "grand ", 6) == 0)
		word = span_from(word, 6);
	if (table->rows.count < 3 || strlen(word.data) > word.size + 1 ||
	    !(words_hold("total totals subtotal average geomean gmean overall", word) ||
	      (among_numbers && words_hold("sum mean avg median", word))))
		return false;
	reader_note(reader, &reader->results->summaries, cell);
	return true;
}

static bool rows_equal(const struct row *a, const struct row *b)
{
	bool equal = a->count == b->count;

	for (size_t i = 0; equal && i < a->count; i++)
		equal = text_equal(a->cells[i], b->cells[i]);
	return equal;
}

static enum decimal find_decimal(const struct table *table)
{
	enum decimal shown = DECIMAL_UNKNOWN;
	bool commas = false;

	VEC_EACH (row, table->rows)
		for (size_t i = 0; i < row->count; i++) {
			struct span cell = span_of(row->cells[i]);
			size_t size = number_size(cell, true);

			/* Names such as "1.5x" and dates such as 25.12.2026 prove nothing. */
			if (size && (size == cell.size ? cell_is_number(cell.data)
						       : unit_parse(cell.data + size).known ||
								 span_contains(cell, "\u00b1"))) {
				shown |= number_evidence(cell);
				commas |= span_contains(cell, ",");
			}
		}
	/* Spreadsheets turn to semicolons because the comma is their decimal mark. */
	return !shown && commas && table->delimiter == ';' ? DECIMAL_COMMA : shown;
}

/* Whether the last row shows that it sums up the others: by leaving blank what they fill, or by
 * holding their sum or mean. */
static bool ends_in_summary(const struct table *table)
{
	const struct row *last = table->rows.items + table->rows.count - 1;

	for (size_t i = 1; table->rows.count > 2 && i < last->count; i++) {
		double sum = 0, own = table_number(table, last->cells[i]),
		       others = (double)table->rows.count - 2;

		for (const struct row *row = table->rows.items + 1; row < last; row++)
			sum += table_number(table, row->cells[i]);
		if ((!*last->cells[i] && *table->rows.items[1].cells[i]) ||
		    fabs(own / sum - 1) < 1e-3 ||
		    (own != table_number(table, table->rows.items[1].cells[i]) &&
		     fabs(own * others / sum - 1) < 1e-3))
			return true;
	}
	return false;
}

bool table_start_at(struct reader *reader, struct table *table, size_t header)
{
	struct row first = table->rows.items[header];
	size_t kept = 0, width = row_width(&first);

	if (table->unclosed_quote)
		return error_set(reader->error, "line %zu: a quote is never closed",
				 table->unclosed_quote);
	for (size_t i = header; i < table->rows.count; i++) {
		struct row row = table->rows.items[i];

		if (row.count < width || row_width(&row) > width)
			return error_set(reader->error,
					 "line %zu has %zu cell%s, but the table has %zu columns",
					 row.line, row.count, text_plural(row.count), width);
		if (i != header && rows_equal(&row, &first))
			continue;
		row.count = width;
		table->rows.items[kept++] = row;
	}
	table->rows.count = kept;
	if (!table->delimiter) /* JSON has one way to write a number */
		table->decimal = DECIMAL_POINT;
	else
		table->decimal =
			reader->settings->decimal ? reader->settings->decimal : find_decimal(table);
	while (ends_in_summary(table) &&
	       table_drops_summary(reader, table, table->rows.items[table->rows.count - 1].cells[0],
				   false))
		table->rows.count--;
	return true;
}

size_t row_width(const struct row *row)
{
	size_t width = row->count;

	while (width && !row->cells[width - 1][0])
		width--;
	return width;
}

bool cell_is_number(const char *cell)
{
	struct error ignored;
	double value;

	return number_parse(span_of(cell), DECIMAL_POINT, &value, &ignored);
}

/* RESULT_MEASURED unless the cell says that there is no value. */
static enum result_state cell_state(const char *cell)
{
	for (size_t i = 0; i < COUNT_OF(valueless); i++)
		if (words_hold(valueless[i].words, span_of(cell)))
			return valueless[i].state;
	return *cell ? RESULT_MEASURED : RESULT_NOT_FINITE;
}

bool cell_is_value(const char *cell)
{
	return cell_is_number(cell) || cell_state(cell) != RESULT_MEASURED;
}

double table_number(const struct table *table, const char *cell)
{
	struct error ignored;
	double value;

	return cell && number_size(span_of(cell), true) &&
			       number_parse(span_of(cell), table->decimal, &value, &ignored)
		       ? value
		       : NAN;
}

bool table_lists_as_x(const struct reader *reader, const struct table *table, size_t column)
{
	VEC_EACH (listed, reader->settings->x_columns)
		if (text_equal(*listed, table->rows.items[0].cells[column]))
			return true;
	return false;
}

void table_add_parameter(struct reader *reader, const struct table *table, const char *heading,
			 const char *cell, struct strbuf *name)
{
	double value = table_number(table, cell);

	if (fabs(value) < 1e15)
		cell = arena_printf(&reader->scratch, "%.15g", value);
	name_add_parameter(name, heading, cell);
}

bool table_add_value(struct reader *reader, const struct table *table, const struct row *row,
		     struct entry entry, const char *cell, const char *range)
{
	struct span number = span_of(cell);
	size_t size = number_size(number, true);
	double value;

	if (cell_state(cell) != RESULT_MEASURED) {
		reader_add_valueless(reader, &entry, cell_state(cell), NULL);
		return true;
	}
	if (size && size < number.size) {
		const char *sign = strstr(cell, "\u00b1");
		size_t end = sign ? (size_t)(sign - cell) - (sign[-1] == '(') : number.size;
		struct span unit = span_trim(span_slice(number, size, end - size));
		const char *name =
			arena_copy(&reader->scratch, unit.size ? unit.data : "", unit.size);

		if (sign)
			range = arena_copy(&reader->scratch, sign, strcspn(sign, ")"));
		if (!*name || unit_parse(name).known) {
			entry.unit = *name ? name : entry.unit;
			number.size = size;
		}
	}
	if (!number_parse(number, table->decimal, &value, reader->error))
		return row->line ? error_prefix(reader->error, "line %zu: ", row->line) : false;
	reader_add_ranged(reader, &entry, value, span_of(range), table->decimal);
	return true;
}
