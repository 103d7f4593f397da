/* CSV or TSV of name, value and unit: in that order, or in any under a header that names them. */
#include <ctype.h>
#include <math.h>

#include "base/match.h"
#include "base/text.h"
#include "benchmark/table.h"

enum role { NAME, VALUE, UNIT, BETTER, RANGE, ROLE_COUNT };

/* Headings, in lower case with "_" for blanks; an earlier one wins over a later. */
static const char *const headings[ROLE_COUNT][16] = {
	[NAME] = { "name", "benchmark", "benchmark_name", "bench", "test", "test_name", "kernel",
		   "kernel_name", "command", "case", "metric" },
	[VALUE] = { "value", "median", "real_time", "mean", "average", "avg", "result", "time",
		    "duration", "elapsed", "latency", "throughput", "score" },
	[UNIT] = { "unit", "units", "time_unit" },
	[BETTER] = { "better", "direction" },
	[RANGE] = { "range", "stddev", "stdev" },
};

/* These may differ between repetitions of one benchmark. */
static const char incidental[] =
	"run rep repeat repetition sample trial round iteration iterations "
	"iter index id date time timestamp commit note notes comment "
	"comments extra label status seed min max error";

static const size_t absent = SIZE_MAX;

struct layout {
	size_t columns[ROLE_COUNT];
	const char *unit; /* from the heading of the values; may be NULL */
};

/* The heading as the table above spells it; "Time (ms)" and "time_ms" also give a unit. */
static const char *heading_of(struct reader *reader, const char *cell, const char **unit)
{
	struct span name, label = unit_split_label(span_of(cell), &name);
	char *heading = arena_copy(&reader->scratch, name.data, name.size);

	*unit = label.data ? arena_copy(&reader->scratch, label.data, label.size) : NULL;
	for (char *c = heading; *c; c++)
		*c = *c == ' ' || *c == '-' ? '_' : (char)tolower((unsigned char)*c);
	char *suffix = strrchr(heading, '_');

	if (!*unit && suffix && words_hold("ns us ms s sec seconds", span_of(suffix + 1))) {
		*suffix = '\0';
		*unit = suffix + 1;
	}
	return heading;
}

static bool read_header(struct reader *reader, const struct row *row, struct layout *layout)
{
	size_t ranks[ROLE_COUNT];

	for (enum role role = 0; role < ROLE_COUNT; role++)
		layout->columns[role] = ranks[role] = absent;
	for (size_t column = 0; row->count > 1 && column < row->count; column++) {
		const char *unit, *heading = heading_of(reader, row->cells[column], &unit);

		for (enum role role = 0; role < ROLE_COUNT; role++)
			for (size_t rank = 0; rank < ranks[role] && headings[role][rank]; rank++)
				if (text_equal(headings[role][rank], heading)) {
					ranks[role] = rank;
					layout->columns[role] = column;
					layout->unit = role == VALUE ? unit : layout->unit;
				}
	}
	return layout->columns[NAME] != absent && layout->columns[VALUE] != absent;
}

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
	struct strings cells = { 0 };
	size_t first = 0, width = 0;

	while (first < table->rows.count && !is_bare_result(&table->rows.items[first]))
		first++;
	while (first && first < table->rows.count && ends_in_unit(&table->rows.items[first]) &&
	       ends_in_unit(&table->rows.items[first - 1]))
		first--;
	for (size_t i = first; i < table->rows.count; i++)
		width = MAX_OF(width, row_width(&table->rows.items[i]));
	const struct row *above = first ? &table->rows.items[first - 1] : NULL;

	/* Under headings of their own, two columns or numbers for names are a sweep. */
	if (!width ||
	    (above && row_width(above) > 1 && (width == 2 || cell_is_number(above[1].cells[0]))))
		return absent;
	for (enum role role = 0; role < MIN_OF(width, 3); role++)
		ARENA_PUSH(&reader->scratch, cells, headings[role][0]);
	struct row header = *table_add_row(table, &cells, 0, &reader->scratch);

	memmove(table->rows.items + first + 1, table->rows.items + first,
		(table->rows.count - 1 - first) * sizeof header);
	table->rows.items[first] = header;
	return first;
}

/* A setting is whole, or comes again in another row. A further measurement is neither. */
static bool looks_measured(const struct table *table, size_t column)
{
	struct map again = { 0 }, seen = { 0 };
	bool fractions = false;

	for (size_t i = 1; i < table->rows.count; i++) {
		const struct row *row = &table->rows.items[i];
		struct span cell = span_of(row->cells[column]);
		double value = table_number(table, cell.data);

		fractions |= value > floor(value);
		if (map_keep_first(&seen, cell, row) != row)
			map_keep_first(&again, cell, row);
	}
	bool all_recur = again.count == seen.count;

	map_release(&again);
	map_release(&seen);
	return fractions && !all_recur;
}

/* Whether the column is a parameter, such as a size: rows of one name that differ in it are not
 * repetitions, and must not be pooled. */
static bool tells_rows_apart(struct reader *reader, const struct table *table,
			     const struct layout *layout, size_t column)
{
	const char *unit, *heading = heading_of(reader, table->rows.items[0].cells[column], &unit);
	struct map first_of_name = { 0 };
	bool differs = false;

	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (layout->columns[role] == column)
			return false;
	if (table_lists_as_x(reader, table, column))
		return true;
	if (unit || !*heading || words_occur(incidental, heading))
		return false;
	for (size_t i = 1; i < table->rows.count; i++) {
		const char **cells = table->rows.items[i].cells;
		struct span name = span_of(cells[layout->columns[NAME]]);

		differs |= !text_equal(map_keep_first(&first_of_name, name, cells[column]),
				       cells[column]);
	}
	map_release(&first_of_name);
	return differs && !looks_measured(table, column);
}

static const char *cell_for(const struct row *row, const struct layout *layout, enum role role)
{
	size_t column = layout->columns[role];

	return column == absent || !row->cells[column][0] ? NULL : row->cells[column];
}

static bool read_row(struct reader *reader, const struct table *table, const struct row *row,
		     const struct layout *layout, const bool *parameters)
{
	const char *better = cell_for(row, layout, BETTER), *unit = cell_for(row, layout, UNIT);
	struct entry entry = { .unit = unit ? unit : layout->unit, .better = better_named(better) };
	struct strbuf name = STRBUF_INIT;

	if (!cell_for(row, layout, NAME))
		return error_set(reader->error, "line %zu: the name is empty", row->line);
	if (unit && cell_is_number(unit) && !isalpha((unsigned char)*unit))
		return error_set(
			reader->error,
			"line %zu: the unit '%s' is a number; does the value hold a comma?",
			row->line, unit);
	if (better && !entry.better)
		return error_set(reader->error, "line %zu: '%s' is neither lower nor higher",
				 row->line, better);
	strbuf_puts(&name, cell_for(row, layout, NAME));
	for (size_t i = 0; i < row->count; i++)
		if (parameters[i])
			table_add_parameter(reader, table, row, i, &name);
	entry.name = strbuf_move_to(&name, &reader->scratch);
	return table_add_value(reader, table, row, entry, row->cells[layout->columns[VALUE]],
			       cell_for(row, layout, RANGE));
}

static enum reading read_table(struct reader *reader, struct table *table)
{
	struct layout layout = { 0 };
	size_t header = 0;

	while (header < table->rows.count &&
	       !read_header(reader, &table->rows.items[header], &layout))
		header++;
	if (header == table->rows.count) {
		if ((header = supply_header(reader, table)) == absent)
			return READ_OTHER_FORMAT;
		read_header(reader, &table->rows.items[header], &layout);
	}
	if (!table_start_at(reader, table, header))
		return READ_FAILED;
	bool *parameters = ARENA_NEW(&reader->scratch, bool, table->rows.items[0].count);

	for (size_t i = 0; i < table->rows.items[0].count; i++)
		parameters[i] = tells_rows_apart(reader, table, &layout, i);
	for (size_t i = 1; i < table->rows.count; i++)
		if (!read_row(reader, table, &table->rows.items[i], &layout, parameters))
			return READ_FAILED;
	return READ_DONE;
}

enum reading plain_read(struct reader *reader, struct span text)
{
	return table_read_delimited(reader, text, read_table);
}
