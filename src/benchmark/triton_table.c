#include "benchmark/triton_table.h"

#include <ctype.h>
#include <math.h>

#include "base/match.h"
#include "base/text.h"

static const char size_words[] = "size len length dim dims batch heads seq seqlen ctx num tokens "
				 "rows cols hidden width height depth vocab experts topk";

static bool is_dimension_name(const char *name)
{
	bool capitals = strchr(name, '_');

	for (const char *c = name; *c; c++)
		capitals &= !islower((unsigned char)*c);
	return strlen(name) <= 2 || capitals || words_occur(size_words, name);
}

/* Nothing marks an x column, but it holds text, or whole numbers under a name like K or N_CTX. */
static bool looks_like_x(const struct table *table, size_t column)
{
	bool whole = is_dimension_name(table->rows.items[0].cells[column]), text = true;

	for (size_t i = 1; i < table->rows.count; i++) {
		const char *cell = table->rows.items[i].cells[column];
		double value = table_number(table, cell);

		whole &= value == floor(value);
		text &= !cell_is_value(cell) && !isdigit((unsigned char)cell[0]);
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
			is_x[i] = !has_unit(heading) || (!i && !has_x_without_unit(header));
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

bool triton_table_add(struct reader *reader, const struct table *table, const char *plot,
		      const char *unit)
{
	const struct row *header = table->rows.items;
	const bool *is_x = find_x_columns(reader, table);
	struct strbuf name = STRBUF_INIT;
	bool ok = true;

	for (const struct row *row = header + 1; ok && row < header + table->rows.count; row++) {
		strbuf_set_size(&name, 0);
		strbuf_puts(&name, plot);
		for (size_t i = 0; i < header->count; i++)
			if (is_x[i])
				table_add_parameter(reader, table, row, i, &name);
		for (size_t i = 0; ok && i < header->count; i++) {
			if (is_x[i])
				continue;
			struct span column,
				label = unit_split_label(span_of(header->cells[i]), &column);
			struct entry entry = { .unit = unit ? unit : unit_in_title(plot) };

			if (label.data)
				entry.unit = arena_copy(&reader->scratch, label.data, label.size);
			entry.name = arena_printf(&reader->scratch, "%s %.*s", name.data,
						  (int)column.size, column.data);
			ok = table_add_value(reader, table, row, entry, row->cells[i], NULL);
		}
	}
	strbuf_release(&name);
	return ok;
}
