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

/* Every column starts as ROLE_IGNORED. */
struct layout layout_of(struct reader *reader, struct table *table);
bool layout_read(struct layout *layout);
/* The names, GPU and origins that the row's results share. False if it has no name. */
bool layout_describe(struct layout *layout, const struct row *row, struct entry *entry);
/* The index of the first column whose heading matches; `count` if none does. */
size_t layout_find(const struct layout *layout, const char *patterns);
/* The row's cell in that column; "" if there is none. */
const char *layout_cell(const struct layout *layout, const struct row *row, const char *patterns);

/* The patterns have "|" between them, ignore letter case, and may start or end in "*". */
bool heading_matches(const char *patterns, const char *heading);

/* The index of the first cell that matches; the row's count if none does. */
size_t row_find(const struct row *row, const char *patterns);

#endif
