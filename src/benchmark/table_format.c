#include "benchmark/table_format.h"

#include "base/text.h"

static bool is_header(const struct row *row, const struct table_format *format)
{
	for (const char *const *patterns = format->evidence; *patterns; patterns++)
		if (row_find(row, *patterns) == row->count)
			return false;
	return row_width(row) > 1;
}

static bool is_units_row(const struct row *row)
{
	for (size_t i = 0; i < row->count; i++)
		if (strpbrk(row->cells[i], "0123456789"))
			return false;
	return !*row->cells[0] || text_equal(row->cells[0], "-");
}

/* A row that was cut off has a number, and is refused. */
static bool is_log_line(const struct row *row, const struct row *header)
{
	bool has_number = false;

	for (size_t i = 0; i < row->count; i++)
		has_number |= cell_is_number(row->cells[i]);
	return row->count == 1 || text_starts(row->cells[0], "==") ||
	       (!has_number && row->count <= 3 && header->count > 6);
}

static bool read_one_table(struct reader *reader, struct table *table,
			   const struct table_format *format)
{
	if (format->short_rows)
		table_pad(table, &reader->scratch);
	if (!table_start_at(reader, table, 0))
		return false;
	struct layout layout = layout_of(reader, table);

	for (size_t i = 0; i < layout.count; i++) {
		const char *heading = table->rows.items[0].cells[i];
		const struct column *column = format->columns;

		while (column->heading && !heading_matches(column->heading, heading))
			column++;
		if (*heading)
			layout.columns[i] = *column;
	}
	return format->read(&layout);
}

enum reading table_format_read(struct reader *reader, struct table *table,
			       const struct table_format *format)
{
	const struct row *rows = table->rows.items;
	enum reading reading = READ_OTHER_FORMAT;
	size_t at = 0, count = table->rows.count;

	while (at < count && !is_header(&rows[at], format))
		at++;
	while (at < count && reading != READ_FAILED) {
		struct table part = { .delimiter = table->delimiter,
				      .unclosed_quote = table->unclosed_quote };

		ARENA_PUSH(&reader->scratch, part.rows, rows[at++]);
		at += at < count && !format->has_units_row && is_units_row(&rows[at]);
		for (; at < count && !is_header(&rows[at], format); at++)
			if (!is_log_line(&rows[at], part.rows.items))
				ARENA_PUSH(&reader->scratch, part.rows, rows[at]);
		reading = read_one_table(reader, &part, format) ? READ_DONE : READ_FAILED;
	}
	return reading;
}
