/* table_format.h - a tool's table, described by the headings that prove it and a role for each. */
#ifndef KREPLAY_BENCHMARK_TABLE_FORMAT_H
#define KREPLAY_BENCHMARK_TABLE_FORMAT_H

#include "benchmark/columns.h"

struct table_format {
	/* Each must match a heading, and they end in NULL. */
	const char *evidence[6];
	/* The first that matches a heading gives its role. The last has no heading, and takes the
	 * rest. */
	const struct column *columns;
	bool short_rows; /* the tool leaves out empty cells at a row's end */
	/* Reads the rows, as a rule by mending what roles cannot say and calling layout_read(). */
	bool (*read)(struct layout *layout);
	bool has_units_row; /* below the header; where the tool writes none, one is somebody's note
			     */
};

/* Reads each table of the format among the rows. A log's lines may stand around and between them.
 */
enum reading table_format_read(struct reader *reader, struct table *table,
			       const struct table_format *format);

#endif
