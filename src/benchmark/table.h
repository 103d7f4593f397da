/* table.h - rows of text cells, from CSV, TSV or elsewhere, and the values in them. */
#ifndef KREPLAY_BENCHMARK_TABLE_H
#define KREPLAY_BENCHMARK_TABLE_H

#include "benchmark/reader.h"

struct row {
	const char **cells; /* trimmed */
	size_t count;
	size_t line; /* from 1; 0 if the rows are not lines */
};

/* All zeros is an empty one. */
struct table {
	VEC(struct row) rows;
	char delimiter;
	enum decimal decimal;
	size_t unclosed_quote; /* its line, or 0 */
};

/* Each row below the header. */
#define EACH_ROW(each, table)                                                                      \
	for (struct row * (each) = (table)->rows.items + 1;                                        \
	     (each) < (table)->rows.items + (table)->rows.count; (each)++)

/* Copies the list, but not the strings. The row is valid until the next is added. */
struct row *table_add_row(struct table *table, const struct strings *cells, size_t line,
			  struct arena *arena);

struct tables {
	struct table items[4];
	size_t count;
};

/* The text's rows, split at each of tabs, semicolons, commas and bars that it holds. Blank rows,
 * comments, JSON Lines, and Markdown's fences, rules and outer bars are left out. */
struct tables table_split(struct reader *reader, struct span text);
/* The index of the first row of headings that has a row with a number below it; else the count. */
size_t table_find_header(const struct table *table);
/* Fills up with empty cells each row that is shorter than the first. */
void table_pad(struct table *table, struct arena *arena);
/* Drops what stands above row `header`, and repeats of that row. Then checks that each row fits
 * it, settles the decimal mark, and drops the totals at the end. */
bool table_start_at(struct reader *reader, struct table *table, size_t header);

/* Whether it holds headings, and `next` fits them and has a number. */
bool row_is_header(const struct row *row, const struct row *next);
/* Without the empty cells at its end. */
size_t row_width(const struct row *row);
/* Whether the cell is a number, or NaN, and nothing more. */
bool cell_is_number(const char *cell);
/* Whether it is that, is empty, or is a word for a missing value. */
bool cell_is_value(const char *cell);

/* Sets the reader's error, with the row's line if it has one, and returns false. */
bool row_fail(struct reader *reader, const struct row *row, const char *format, ...) PRINTF_LIKE(3);
/* Whether the cell, which is all that names its row, makes that a total or an average of the
 * others; if so, it is noted. `among_numbers` says that the other rows are named by numbers. */
bool table_drops_summary(struct reader *reader, const struct table *table, const char *cell,
			 bool among_numbers);

/* NaN unless the cell, which may be NULL, is a number. */
double table_number(const struct table *table, const char *cell);
/* Whether the settings name the column as one that tells results apart. */
bool table_lists_as_x(const struct reader *reader, const struct table *table, size_t column);
/* Adds "heading=cell" to a result's name, alike for every spelling of a number. */
void table_add_parameter(struct reader *reader, const struct table *table, const char *heading,
			 const char *cell, struct strbuf *name);
/* Adds the result in a cell: a number, with or without a unit and "± 3", or a word such as
 * "failed". */
bool table_add_value(struct reader *reader, const struct table *table, const struct row *row,
		     struct entry entry, const char *cell, const char *range);

#endif
