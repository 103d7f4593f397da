/* What Triton's perf_report prints, among whatever else the program says:
 *
 *	plot-name:
 *	        N  Triton [FP16]  Torch
 *	0  1024.0     114.520250  93.97
 */

#include "base/match.h"
#include "benchmark/triton_table.h"

struct line {
	struct span text; /* trimmed, and not empty */
	size_t number;
};

struct lines {
	struct line *items;
	size_t count, capacity;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

/* Splits at tabs, and at runs of at least `gap` blanks. */
static void split_at_gaps(struct strings *cells, struct span text, size_t gap, struct arena *arena)
{
	cells->count = 0;
	while (text.size) {
		size_t size = 0;

		while (size < text.size && text.data[size] != '\t' &&
		       !span_starts(span_from(text, size), gap == 1 ? " " : "  "))
			size++;
		ARENA_PUSH(arena, *cells, arena_copy(arena, text.data, size));
		text = span_trim(span_from(text, size));
	}
}

/* Whether the line is row `index`; if so, *cells is what follows the index. */
static bool is_row(struct reader *reader, struct span line, size_t index, struct span *cells)
{
	const char *prefix = arena_printf(&reader->scratch, "%zu", index);
	size_t size = strlen(prefix), last = line.size;

	if (!span_starts(line, prefix) || line.size == size || !is_blank(line.data[size]))
		return false;
	while (!is_blank(line.data[last - 1]))
		last--;
	*cells = span_trim(span_from(line, size));
	return line.data + last > cells->data &&
	       cell_is_value(arena_copy(&reader->scratch, line.data + last, line.size - last));
}

static bool starts_table(struct reader *reader, const struct lines *lines, size_t at)
{
	const struct line *title = &lines->items[at];
	struct span cells;

	return at + 2 < lines->count && title->text.data[title->text.size - 1] == ':' &&
	       is_row(reader, title[2].text, 0, &cells);
}

/* Whether a word ends `back` bytes before the end of every line. */
static bool all_break_at(const struct lines *rows, size_t back)
{
	VEC_EACH (row, *rows) {
		if (back >= row->text.size)
			return false;
		const char *at = row->text.data + row->text.size - back;

		if (!is_blank(*at) || is_blank(at[-1]))
			return false;
	}
	return true;
}

/* Columns are aligned on the right, so cutting there copes with blanks inside names and values. */
static void split_at_edges(struct strings *cells, struct span text, const struct lines *rows,
			   struct arena *arena)
{
	size_t start = 0;

	cells->count = 0;
	for (size_t end = 1; end <= text.size; end++) {
		if (end < text.size && !all_break_at(rows, text.size - end))
			continue;
		struct span cell = span_trim((struct span){ text.data + start, end - start });

		ARENA_PUSH(arena, *cells, arena_copy(arena, cell.data, cell.size));
		start = end;
	}
}

/* `gap` 0 cuts at the columns' edges. False unless every row then fits the header. */
static bool split_rows(struct table *table, const struct lines *rows, size_t gap,
		       struct arena *arena)
{
	struct strings cells = { 0 };
	bool fits = true;

	table->rows.count = 0;
	for (size_t i = 0; fits && i < rows->count; i++) {
		if (gap)
			split_at_gaps(&cells, rows->items[i].text, i ? 1 : gap, arena);
		else
			split_at_edges(&cells, rows->items[i].text, rows, arena);
		table_add_row(table, &cells, rows->items[i].number, arena);
		fits = cells.count >= 2 && cells.count == table->rows.items[0].count;
	}
	return fits;
}

static bool add_table(struct reader *reader, const struct line *title, const struct lines *rows)
{
	const char *plot = arena_copy(&reader->scratch, title->text.data, title->text.size - 1);
	struct table table = { .decimal = DECIMAL_POINT };
	struct arena *arena = &reader->scratch;

	if (split_rows(&table, rows, 1, arena) || split_rows(&table, rows, 2, arena) ||
	    split_rows(&table, rows, 0, arena))
		return triton_table_add(reader, &table, plot, NULL);
	return error_set(reader->error, "line %zu: the rows of table %s do not fit its header",
			 rows->items[0].number, plot);
}

static bool is_shortened(struct span line)
{
	return span_starts(line, "..  ") || span_starts(line, "...  ") ||
	       span_contains(line, "  ...  ") || span_contains(line, " rows x ");
}

/* Reads the table at *at, and moves on to the next one. */
static bool read_table(struct reader *reader, const struct lines *lines, size_t *at)
{
	const struct line *title = &lines->items[*at];
	struct lines rows = { 0 };
	bool ok = !span_is(span_from(title[1].text, title[1].text.size - 1), "\\");
	size_t last = ++*at;

	ARENA_PUSH(&reader->scratch, rows, title[1]);
	for (++*at; ok && *at < lines->count && !starts_table(reader, lines, *at); ++*at) {
		struct line line = lines->items[*at];

		/* Other output may come between the rows, but a row never comes long after. */
		ok = *at > last + 1 || !is_shortened(line.text);
		if (*at <= last + 20 && is_row(reader, line.text, rows.count - 1, &line.text)) {
			ARENA_PUSH(&reader->scratch, rows, line);
			last = *at;
		}
	}
	if (ok)
		return add_table(reader, title, &rows);
	return error_set(reader->error,
			 "line %zu: pandas shortened or wrapped this table; give kreplay the CSV"
			 " that save_path writes instead",
			 title->number);
}

enum reading triton_printed_read(struct reader *reader, struct span text)
{
	enum reading reading = READ_OTHER_FORMAT;
	struct lines lines = { 0 };
	struct span line;

	for (size_t number = 1; span_take_line(&text, &line); number++)
		if (span_trim(line).size)
			ARENA_PUSH(&reader->scratch, lines,
				   (struct line){ span_trim(line), number });
	for (size_t at = 0; at < lines.count && reading != READ_FAILED;) {
		if (starts_table(reader, &lines, at))
			reading = read_table(reader, &lines, &at) ? READ_DONE : READ_FAILED;
		else
			at++;
	}
	return reading;
}
