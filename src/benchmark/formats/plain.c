/* A table of names and values: in the order name, value and unit, or in any under a header that
 * names them. Each other column gets its role from headings.h. */
#include <ctype.h>

#include "base/text.h"
#include "benchmark/columns.h"
#include "benchmark/headings.h"
#include "benchmark/units_row.h"

static const size_t absent = SIZE_MAX;

static bool ends_in_unit(const struct row *row)
{
	return row_width(row) == 3 && unit_parse(row->cells[2]).known &&
	       !isdigit((unsigned char)row->cells[2][0]) && !cell_is_number(row->cells[0]);
}

static bool is_bare_result(const struct row *row)
{
	size_t width = row_width(row);

	/* With a unit, even a row whose value is garbled is no title. */
	if (ends_in_unit(row) && strpbrk(row->cells[1], "0123456789"))
		return true;
	if (width < 2 || width > 3 || !row->cells[0][0] || !cell_is_value(row->cells[1]))
		return false;
	return width == 2 ? !cell_is_number(row->cells[0]) : !cell_is_value(row->cells[2]);
}

/* Without a header that names them, the columns are name, value and unit. Gives the table a header
 * that says so, and returns its index; `absent` if the rows do not look like that. */
static size_t supply_header(struct reader *reader, struct table *table)
{
	const char *cells[] = { "name", "value", "unit" };
	size_t first = 0, width = 0;
	bool any_unit = false;

	while (first < table->rows.count && !is_bare_result(&table->rows.items[first]))
		first++;
	while (first && first < table->rows.count && ends_in_unit(&table->rows.items[first]) &&
	       ends_in_unit(&table->rows.items[first - 1]))
		first--;
	for (size_t i = first; i < table->rows.count; i++) {
		width = MAX_OF(width, row_width(&table->rows.items[i]));
		any_unit |= ends_in_unit(&table->rows.items[i]);
	}
	bool has_own_header = first && row_width(&table->rows.items[first - 1]) > 1;

	/* Under headings of their own, or beside longer rows, only units show what the cells are.
	 */
	if (!width || ((has_own_header || width > 3) && !any_unit))
		return absent;
	struct strings headings = { cells, .count = MIN_OF(width, COUNT_OF(cells)) };
	struct row header = *table_add_row(table, &headings, 0, &reader->scratch);

	memmove(table->rows.items + first + 1, table->rows.items + first,
		(table->rows.count - 1 - first) * sizeof header);
	table->rows.items[first] = header;
	return first;
}

static bool read_rows(struct reader *reader, struct table *table, size_t header)
{
	if (!table_start_at(reader, table, header))
		return false;
	struct layout layout = layout_of(reader, table);

	plain_assign_roles(&layout);
	return layout_read(&layout);
}

static size_t find_header(struct reader *reader, const struct table *table,
			  enum plain_evidence wanted)
{
	for (size_t i = 0;
	     i < (table->delimiter ? table->rows.count : MIN_OF(table->rows.count, 1)); i++)
		if (plain_evidence_of(reader, &table->rows.items[i]) >= wanted)
			return i;
	return absent;
}

enum reading plain_read(struct reader *reader, struct table *table)
{
	if (table->delimiter)
		units_row_fold(table, &reader->scratch);
	size_t header = find_header(reader, table, PLAIN_NAME_AND_VALUE);

	if (header == absent && table->delimiter)
		header = supply_header(reader, table);
	if (header == absent)
		return READ_OTHER_FORMAT;
	return read_rows(reader, table, header) ? READ_DONE : READ_FAILED;
}

enum reading plain_by_units_read(struct reader *reader, struct table *table)
{
	size_t header = find_header(reader, table, PLAIN_NAME_AND_UNIT);

	if (header == absent)
		return READ_OTHER_FORMAT;
	return read_rows(reader, table, header) ? READ_DONE : READ_FAILED;
}
