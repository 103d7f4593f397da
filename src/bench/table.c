#include "bench/table.h"

#include <math.h>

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
	struct row row = { ARENA_NEW(arena, const char *, cells->count + 1), cells->count, line };

	for (size_t i = 0; i < cells->count; i++)
		row.cells[i] = cells->items[i];
	VEC_PUSH(table->rows, row);
	return &table->rows.items[table->rows.count - 1];
}

void table_release(struct table *table)
{
	VEC_RELEASE(table->rows);
}

struct splitter {
	struct table *table;
	struct arena *arena;
	struct span text;
	size_t at, line;
};

static bool next_is(const struct splitter *splitter, char c)
{
	return splitter->at < splitter->text.size && splitter->text.data[splitter->at] == c;
}

static void take_quoted(struct splitter *splitter, struct strbuf *cell)
{
	size_t opened = splitter->line;

	for (splitter->at++; splitter->at < splitter->text.size;) {
		char c = splitter->text.data[splitter->at++];

		if (c == '"' && !next_is(splitter, '"'))
			return;
		splitter->at += c == '"';
		splitter->line += c == '\n';
		strbuf_putc(cell, c == '\n' ? ' ' : c);
	}
	splitter->table->unclosed_quote = opened;
}

static const char *take_cell(struct splitter *splitter)
{
	struct strbuf cell = STRBUF_INIT;

	while (next_is(splitter, ' '))
		splitter->at++;
	if (next_is(splitter, '"'))
		take_quoted(splitter, &cell);
	while (splitter->at < splitter->text.size && !next_is(splitter, '\n') &&
	       !next_is(splitter, splitter->table->delimiter))
		strbuf_putc(&cell, splitter->text.data[splitter->at++]);
	struct span trimmed = span_trim(strbuf_span(&cell));
	const char *kept = arena_copy(splitter->arena, trimmed.data, trimmed.size);

	strbuf_release(&cell);
	return kept;
}

static void split(struct table *table, struct span text, struct arena *arena)
{
	struct splitter splitter = { table, arena, text, 0, 1 };
	struct strings cells = { 0 };

	for (; splitter.at < text.size; splitter.at++, splitter.line++) {
		size_t line = splitter.line;
		bool hash = next_is(&splitter, '#');

		cells.count = 0;
		for (bool more = true; more; splitter.at += more) {
			VEC_PUSH(cells, take_cell(&splitter));
			more = next_is(&splitter, table->delimiter);
		}
		const struct row *row = table_add_row(table, &cells, line, arena);

		if (!row_width(row) || text_starts(row->cells[0], "```") ||
		    (hash && (row_width(row) == 1 || row->cells[0][1] == ' ')))
			table->rows.count--;
	}
	VEC_RELEASE(cells);
}

enum reading table_read_delimited(struct reader *reader, struct span text,
				  enum reading (*read)(struct reader *, struct table *))
{
	enum reading reading = READ_OTHER_FORMAT;

	for (const char *delimiter = "\t;,|"; *delimiter && reading == READ_OTHER_FORMAT;
	     delimiter++) {
		struct table table = { .delimiter = *delimiter };

		if (!memchr(text.data, *delimiter, text.size))
			continue;
		split(&table, text, &reader->scratch);
		reading = read(reader, &table);
		table_release(&table);
	}
	return reading;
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
						       : unit_parse(cell.data + size).known)) {
				shown |= number_evidence(cell);
				commas |= span_contains(cell, ",");
			}
		}
	/* Spreadsheets turn to semicolons because the comma is their decimal mark. */
	return !shown && commas && table->delimiter == ';' ? DECIMAL_COMMA : shown;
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
	table->decimal =
		reader->settings->decimal ? reader->settings->decimal : find_decimal(table);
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

	return number_parse(span_of(cell), table->decimal, &value, &ignored) ? value : NAN;
}

bool table_lists_as_x(const struct reader *reader, const struct table *table, size_t column)
{
	VEC_EACH (listed, reader->settings->x_columns)
		if (text_equal(*listed, table->rows.items[0].cells[column]))
			return true;
	return false;
}

void table_add_parameter(struct reader *reader, const struct table *table, const struct row *row,
			 size_t column, struct strbuf *name)
{
	const char *cell = row->cells[column];
	double value = table_number(table, cell);

	if (fabs(value) < 1e15)
		cell = arena_printf(&reader->scratch, "%.15g", value);
	name_add_parameter(name, table->rows.items[0].cells[column], cell);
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
	if (size && unit_parse(cell + size).known) {
		entry.unit = span_trim(span_from(number, size)).data;
		number.size = size;
	}
	if (!number_parse(number, table->decimal, &value, reader->error))
		return row->line ? error_prefix(reader->error, "line %zu: ", row->line) : false;
	reader_add_ranged(reader, &entry, value, span_of(range), table->decimal);
	return true;
}
