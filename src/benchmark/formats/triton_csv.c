/* The CSV of Triton's perf_report: a header, x columns, then one column per implementation. The
 * plot's name is the file's. */
#include "benchmark/triton_table.h"

static bool is_header(const struct row *row, const struct row *next)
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

static enum reading read_table(struct reader *reader, struct table *table)
{
	for (size_t i = 0; i + 1 < table->rows.count; i++) {
		if (!is_header(&table->rows.items[i], &table->rows.items[i + 1]))
			continue;
		if (!table_start_at(reader, table, i))
			return READ_FAILED;
		if (!table->rows.items[0].cells[0][0])
			VEC_EACH (row, table->rows) {
				row->cells++;
				row->count--;
			}
		return triton_table_add(reader, table, reader->title, NULL) ? READ_DONE
									    : READ_FAILED;
	}
	return READ_OTHER_FORMAT;
}

enum reading triton_csv_read(struct reader *reader, struct span text)
{
	return table_read_delimited(reader, text, read_table);
}
