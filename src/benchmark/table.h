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

/* Copies the list, but not the strings. The row is valid until the next is added. */
struct row *table_add_row(struct table *table, const struct strings *cells, size_t line,
			  struct arena *arena);

/* Splits the text at tabs, semicolons, commas and bars in turn, until `read` recognises a table.
 * Blank rows, comments and Markdown's fences are left out. */
enum reading table_read_delimited(struct reader *reader, struct span text,
				  enum reading (*read)(struct reader *, struct table *));
/* Drops what stands above row `header`, and repeats of that row. Then checks that each row fits
 * it, and settles the decimal mark. */
bool table_start_at(struct reader *reader, struct table *table, size_t header);

/* Without the empty cells at its end. */
size_t row_width(const struct row *row);
/* Whether the cell is a number, or NaN, and nothing more. */
bool cell_is_number(const char *cell);
/* Whether it is that, is empty, or is a word for a missing value. */
bool cell_is_value(const char *cell);

/* NaN unless the cell is a number. */
double table_number(const struct table *table, const char *cell);
/* Whether the settings name the column as one that tells results apart. */
bool table_lists_as_x(const struct reader *reader, const struct table *table, size_t column);
/* Adds "heading=cell" to a result's name, alike for every spelling of a number. */
void table_add_parameter(struct reader *reader, const struct table *table, const struct row *row,
			 size_t column, struct strbuf *name);
/* Adds the result in a cell: a number, with or without a unit, or a word such as "failed". */
bool table_add_value(struct reader *reader, const struct table *table, const struct row *row,
		     struct entry entry, const char *cell, const char *range);

#endif
