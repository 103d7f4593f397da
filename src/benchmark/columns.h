/* columns.h - reading a table whose columns have roles, a result or several from each row. */
#ifndef KREPLAY_BENCHMARK_COLUMNS_H
#define KREPLAY_BENCHMARK_COLUMNS_H

#include "benchmark/column.h"
#include "benchmark/table.h"

/* A table whose first row is its header, with one entry in `columns` for each cell of that. */
struct layout {
	struct reader *reader;
	struct table *table;
	struct column *columns;
	size_t count;
	const char *title;       /* starts each name; may be NULL */
	unsigned char twins[65]; /* by a GPU's index: its twin plus 1, once that is known */
	size_t *order;           /* of the columns in a name; made when first needed */
};

/* A tool's table. */
struct table_format {
	/* Each must match a heading, and they end in NULL. */
	const char *evidence[6];
	/* The first that matches a heading gives its role. The last has no heading, and takes the
	 * rest. */
	const struct column *columns;
	bool short_rows; /* the tool leaves out empty cells at a row's end */
	/* For what roles cannot say. It may change cells and roles, and ends in layout_read(). */
	bool (*read)(struct layout *layout);
};

/* Reads each table of the format among the rows. A log's lines may stand around and between them.
 */
enum reading table_format_read(struct reader *reader, struct table *table,
			       const struct table_format *format);

/* Every column starts as ROLE_IGNORED. */
struct layout layout_of(struct reader *reader, struct table *table);
bool layout_read(struct layout *layout);
/* The names, GPU and origins that the row's results share. False if it has no name. */
bool layout_describe(struct layout *layout, const struct row *row, struct entry *entry);
/* The index of the first column whose heading matches; `count` if none does. */
size_t layout_find(const struct layout *layout, const char *patterns);
/* The row's cell in that column; "" if there is none. */
const char *layout_cell(const struct layout *layout, const struct row *row, const char *patterns);

/* The patterns have "|" between them. */
bool heading_matches(const char *patterns, const char *heading);

#endif
