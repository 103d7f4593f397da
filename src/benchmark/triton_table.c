#include "benchmark/triton_table.h"

#include <ctype.h>
#include <math.h>

#include "base/match.h"
#include "base/text.h"
#include "benchmark/headings.h"

static const char size_words[] = "size len length dim dims batch heads seq seqlen ctx num tokens "
				 "rows cols hidden width height depth vocab experts topk";

bool triton_names_dimension(const char *name)
{
	bool capitals = strchr(name, '_');

	for (const char *c = name; *c; c++)
		capitals &= !islower((unsigned char)*c);
	return (strlen(name) <= 2 && heading_names_parameter(name)) || capitals ||
	       words_occur(size_words, name);
}

/* Nothing marks an x column, but it holds text, or whole numbers under a name like K or N_CTX. */
static bool looks_like_x(const struct table *table, size_t column)
{
	const char *heading = table->rows.items[0].cells[column];
	bool whole = triton_names_dimension(heading), text = true;

	for (size_t i = 1; i < table->rows.count; i++) {
		const char *cell = table->rows.items[i].cells[column];
		double value = table_number(table, cell);

		whole &= value == floor(value);
		text &= !cell_is_value(cell) &&
			(!isdigit((unsigned char)cell[0]) || heading_names_parameter(heading));
	}
	return text || whole;
}

static bool has_unit(const char *heading)
{
	struct span name;

	return unit_split_label(span_of(heading), &name).data;
}

static bool has_x_without_unit(const struct row *header)
{
	for (size_t i = 0; i < header->count; i++)
		if (!has_unit(header->cells[i]))
			return true;
	return false;
}

static bool is_measured(struct reader *reader, const char *heading)
{
	return !heading_names_parameter(heading) &&
	       (heading_names_measurement(heading) || unit_in_heading(heading, &reader->scratch));
}

/* One flag per column. */
static const bool *find_x_columns(struct reader *reader, const struct table *table)
{
	const struct row *header = table->rows.items;
	bool *is_x = ARENA_NEW(&reader->scratch, bool, header->count);
	bool configured = table_lists_as_x(reader, table, 0), labelled = false, any_y = false;

	/* Newer versions label every y column with its unit. */
	for (size_t i = 1; i < header->count; i++)
		labelled |= has_unit(header->cells[i]);
	for (size_t i = 0; i < header->count; i++) {
		const char *heading = header->cells[i];

		if (configured || table_lists_as_x(reader, table, i))
			is_x[i] = table_lists_as_x(reader, table, i);
		else if (labelled)
			is_x[i] =
				has_unit(heading)
					? (!i && !has_x_without_unit(header)) ||
						  (!i && heading_names_parameter(heading) &&
						   !heading_names_measurement(heading) &&
						   text_equal(unit_parse(unit_in_heading(
										 heading,
										 &reader->scratch))
								      .dimension,
							      "byte"))
					: !i || looks_like_x(table, i) ||
						  !is_measured(reader, heading);
		else
			is_x[i] = !i || looks_like_x(table, i);
		any_y |= !is_x[i];
	}
	if (!any_y && header->count > 1)
		is_x[header->count - 1] = false;
	return is_x;
}

/* TileGym, and others after it, end a plot's name with its unit. */
static const char *unit_in_title(const char *plot)
{
	const char *dash = strrchr(plot, '-');

	return dash && words_hold("TFLOPS GFLOPS GBps TBps", span_of(dash + 1)) ? dash + 1 : NULL;
}

/* The result in column `at`, given the flags of the x columns. */
static struct entry entry_of(struct reader *reader, const struct table *table, const bool *is_x,
			     const struct row *row, size_t at, const char *plot)
{
	const struct row *header = table->rows.items;
	struct span column, label = unit_split_label(span_of(header->cells[at]), &column);
	struct strbuf name = STRBUF_INIT;

	strbuf_puts(&name, plot);
	for (size_t i = 0; i < header->count; i++)
		if (is_x[i])
			table_add_parameter(reader, table, header->cells[i], row->cells[i], &name);
	strbuf_printf(&name, " %.*s", (int)column.size, column.data);
	return (struct entry){
		strbuf_move_to(&name, &reader->scratch),
		.unit = label.data ? arena_copy(&reader->scratch, label.data, label.size) : NULL
	};
}

bool triton_table_is_declared(struct reader *reader, const struct table *table, const char *plot)
{
	const bool *is_x = find_x_columns(reader, table);

	for (size_t i = 0; i < table->rows.items[0].count; i++) {
		struct entry entry = entry_of(reader, table, is_x, table->rows.items + 1, i, plot);
		struct bench_rule rule = bench_rule_for(
			reader->settings, &(struct rule_names){ .own = { entry.name } });

		if (is_x[i] ? table_lists_as_x(reader, table, i) : rule.unit || rule.better)
			return true;
	}
	return unit_in_title(plot);
}

/* Takes out the rows such as "average", which would also hide that an x column holds numbers. */
static void drop_summaries(struct reader *reader, struct table *table)
{
	bool among_numbers = table->rows.count > 1 && cell_is_number(table->rows.items[1].cells[0]);
	size_t kept = 1;

	EACH_ROW (row, table)
		if (!table_drops_summary(reader, table, row->cells[0], among_numbers))
			table->rows.items[kept++] = *row;
	table->rows.count = kept;
}

bool triton_table_add(struct reader *reader, struct table *table, const char *plot,
		      const char *unit)
{
	drop_summaries(reader, table);
	const struct row *header = table->rows.items;
	const bool *is_x = find_x_columns(reader, table);

	unit = unit ? unit : unit_in_title(plot);
	EACH_ROW (row, table)
		for (size_t i = 0; i < header->count; i++) {
			if (is_x[i])
				continue;
			struct entry entry = entry_of(reader, table, is_x, row, i, plot);

			if (!entry.unit)
				entry.unit = unit;
			if (!entry.unit &&
			    !bench_rule_for(reader->settings,
					    &(struct rule_names){ .own = { entry.name } })
				     .unit)
				entry.unit = unit_in_heading(header->cells[i], &reader->scratch);
			if (!table_add_value(reader, table, row, entry, row->cells[i], NULL))
				return false;
		}
	return true;
}
