#include "benchmark/units_row.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "benchmark/headings.h"

static bool is_blank(const char *cell)
{
	return !cell[strspn(cell, "-")];
}

/* The cell without the brackets around a known unit. */
static const char *unit_in_cell(const char *cell, struct arena *arena)
{
	struct span name, unit = unit_split_label(span_of(cell), &name);

	return unit.data && !name.size ? arena_copy(arena, unit.data, unit.size) : cell;
}

/* With a word that is no known unit, the row could be the header, below a title. But a header
 * repeats no unit, and leaves only pandas' index without a name. */
static bool is_row_of_units(const struct row *row, const struct row *next, struct arena *arena)
{
	bool all_known = true, repeats = false;

	for (size_t i = 0; i < row->count; i++) {
		const char *cell = row->cells[i];

		if (is_blank(cell))
			continue;
		if (cell_is_value(cell) || isdigit((unsigned char)*cell))
			return false;
		bool known = unit_parse(unit_in_cell(cell, arena)).known;

		all_known &= known;
		for (size_t k = 0; known && k < i; k++)
			repeats |= text_equal(cell, row->cells[k]);
	}
	return all_known || repeats ||
	       (is_blank(row->cells[0]) && !text_equal(next->cells[0], "0"));
}

/* As "N" above "bytes" and 1024. With the unit in its heading, it would pass for a measurement. */
static bool is_sized_parameter(const char *heading, const char *unit, const char *cell)
{
	struct unit parsed = unit_parse(unit);
	double value = table_number(&(struct table){ .decimal = DECIMAL_POINT }, cell);

	return heading_names_parameter(heading) && !heading_names_measurement(heading) &&
	       value == floor(value) && parsed.better != BETTER_HIGHER &&
	       !text_equal(parsed.dimension, "s");
}

void units_row_fold(struct table *table, struct arena *arena)
{
	struct row *rows = table->rows.items;
	size_t kept = 0;

	for (size_t at = 0; at < table->rows.count; at++) {
		struct row header = rows[kept++] = rows[at];
		const struct row *units = &rows[at + 1];

		if (at + 2 >= table->rows.count || !row_is_header(&header, &rows[at + 2]) ||
		    row_width(units) > row_width(&header) ||
		    !is_row_of_units(units, &rows[at + 2], arena))
			continue;
		for (size_t i = 0; i < row_width(units); i++) {
			const char *unit = unit_in_cell(units->cells[i], arena);

			if (!is_blank(unit) &&
			    !text_equal(unit, unit_in_heading(header.cells[i], arena)) &&
			    !is_sized_parameter(header.cells[i], unit, rows[at + 2].cells[i]))
				header.cells[i] =
					arena_printf(arena, "%s (%s)", header.cells[i], unit);
		}
		at++;
	}
	table->rows.count = kept;
}
