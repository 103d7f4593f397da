/* The CSV of Triton's perf_report: a header, x columns, then one column per implementation. The
 * plot's name is the file's. Nothing in it says Triton, so it must show that it is a sweep. */
#include <ctype.h>

#include "base/match.h"
#include "benchmark/headings.h"
#include "benchmark/triton_table.h"
#include "benchmark/units_row.h"

/* A unit in brackets, or the name of what is measured. */
static bool has_labels(const struct table *table)
{
	const struct row *header = table->rows.items;
	struct span name;

	for (size_t i = 1; i < header->count; i++)
		if (unit_split_label(span_of(header->cells[i]), &name).data ||
		    heading_matches("Triton|Triton *|Triton-*", header->cells[i]))
			return true;
	return false;
}

/* pandas writes every number with as many decimals as save_precision says: 6, or formerly 1. */
static bool has_fixed_decimals(const struct table *table)
{
	size_t decimals = 0;

	EACH_ROW (row, table)
		for (size_t i = 0; i < row->count; i++) {
			const char *cell = row->cells[i], *mark = strpbrk(cell, ".,");

			if (!cell_is_number(cell) || isalpha((unsigned char)*cell) ||
			    (!mark && (decimals == 6 || !decimals)))
				continue;
			if (!mark || (decimals && strlen(mark + 1) != decimals))
				return false;
			decimals = strlen(mark + 1);
		}
	return decimals == 6 || (decimals && strpbrk(table->rows.items[1].cells[0], ".,") &&
				 cell_is_number(table->rows.items[1].cells[0]));
}

/* As "N", "size" or "seq_len" over numbers, with numbers or further parameters beside it. */
static bool starts_with_size(const struct table *table)
{
	const struct row *header = table->rows.items, *first = header + 1;

	for (size_t i = 0; i < header->count; i++)
		if (!cell_is_value(first->cells[i]) && !heading_names_parameter(header->cells[i]))
			return false;
	return cell_is_number(first->cells[0]) && (triton_names_dimension(header->cells[0]) ||
						   heading_names_parameter(header->cells[0]));
}

enum reading triton_csv_read(struct reader *reader, struct table *table)
{
	units_row_fold(table, &reader->scratch);
	size_t header = table_find_header(table);

	if (header == table->rows.count)
		return READ_OTHER_FORMAT;
	/* Later readers want the rows as they are. */
	struct table own = *table;

	own.rows.items = ARENA_NEW(&reader->scratch, struct row, table->rows.count);
	memcpy(own.rows.items, table->rows.items, table->rows.count * sizeof *own.rows.items);
	if (!table_start_at(reader, &own, header))
		return READ_OTHER_FORMAT;
	if (!own.rows.items[0].cells[0][0])
		VEC_EACH (row, own.rows) {
			row->cells++;
			row->count--;
		}
	if (own.rows.count < 2 ||
	    !(has_labels(&own) || has_fixed_decimals(&own) || starts_with_size(&own) ||
	      triton_table_is_declared(reader, &own, reader->title)))
		return READ_OTHER_FORMAT;
	return triton_table_add(reader, &own, reader->title, NULL) ? READ_DONE : READ_FAILED;
}
