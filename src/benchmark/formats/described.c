/* CSV, TSV, Markdown or JSON Lines whose columns the configuration describes. */
#include "base/file.h"
#include "base/match.h"
#include "base/text.h"
#include "benchmark/headings.h"
#include "benchmark/input_text.h"
#include "benchmark/records.h"
#include "benchmark/units_row.h"

enum { MOST_LISTED = 24 };

/* With or without its unit, which may have come from a row of units. */
static bool is_called(const char *heading, const char *text)
{
	struct span name;

	unit_split_label(span_of(heading), &name);
	return text_equal(heading, text) || span_is(name, text);
}

static bool has_cell(const struct row *row, const char *text)
{
	for (size_t i = 0; i < row->count; i++)
		if (is_called(row->cells[i], text))
			return true;
	return false;
}

static bool is_header(const struct row *row, const struct table_description *description)
{
	VEC_EACH (column, description->columns)
		if (!has_cell(row, column->heading))
			return false;
	return true;
}

/* What the description leaves out is neither dropped nor pooled in silence. */
static struct column undescribed(const struct layout *layout, size_t at)
{
	struct column guess = plain_guess_column(layout, at);

	if (guess.role == ROLE_VALUE)
		guess.role = ROLE_OPTIONAL;
	else if (guess.role == ROLE_KEY || guess.role == ROLE_SETTING)
		guess.role = ROLE_DETAIL;
	return guess;
}

static bool read_rows(struct reader *reader, struct table *table,
		      const struct table_description *description)
{
	struct layout layout = layout_of(reader, table);
	bool keyed = false;

	for (size_t at = 0; at < layout.count; at++) {
		const char *heading = table->rows.items[0].cells[at];
		struct column *column = &layout.columns[at];

		*column = undescribed(&layout, at);
		VEC_EACH (described, description->columns) {
			if (!is_called(heading, described->heading))
				continue;
			*column = *described;
			table->rows.items[0].cells[at] = described->heading;
			if (!text_equal(heading, described->heading))
				column->unit = NULL; /* the file's own outranks the description's */
		}
		if (column->role == ROLE_VALUE && !column->unit)
			column->unit = unit_in_heading(heading, &reader->scratch);
		keyed |= column->role == ROLE_NAME || column->role == ROLE_KEY;
	}
	layout.title = keyed ? NULL : reader->title;
	return layout_read(&layout);
}

static enum reading read_table(struct reader *reader, struct table *table,
			       const struct table_description *description)
{
	for (size_t i = 0; i < table->rows.count; i++)
		if (is_header(&table->rows.items[i], description))
			return table_start_at(reader, table, i) &&
					       read_rows(reader, table, description)
				       ? READ_DONE
				       : READ_FAILED;
	return READ_OTHER_FORMAT;
}

static struct tables split_with_units(struct reader *reader, struct span text)
{
	struct tables tables = table_split(reader, text);

	for (size_t i = 0; i < tables.count; i++)
		units_row_fold(&tables.items[i], &reader->scratch);
	return tables;
}

static enum reading read_description(struct reader *reader, struct span text,
				     const struct table_description *description)
{
	struct strings needs = { 0 };

	/* A record may lack some of its values, but never its name. */
	VEC_EACH (column, description->columns)
		if (!needs.count && (column->role == ROLE_NAME || column->role == ROLE_KEY))
			ARENA_PUSH(&reader->scratch, needs, column->heading);
	if (!needs.count)
		ARENA_PUSH(&reader->scratch, needs, description->columns.items[0].heading);
	struct table records = records_table(reader, text, &needs);

	if (records.rows.count && is_header(records.rows.items, description))
		return input_text_check_json(text, reader->error)
			       ? read_table(reader, &records, description)
			       : READ_FAILED;
	struct tables tables = split_with_units(reader, text);
	enum reading reading = READ_OTHER_FORMAT;

	for (size_t i = 0; i < tables.count && reading == READ_OTHER_FORMAT; i++)
		reading = read_table(reader, &tables.items[i], description);
	return reading;
}

enum reading described_read(struct reader *reader, struct span text)
{
	enum reading reading = READ_OTHER_FORMAT;

	VEC_EACH (description, reader->settings->tables)
		if (reading == READ_OTHER_FORMAT &&
		    (!description->files ||
		     pattern_matches(description->files, path_name(reader->path))))
			reading = read_description(reader, text, description);
	return reading;
}

static bool holds_numbers(const struct table *table, size_t at)
{
	bool any = false;

	EACH_ROW (row, table) {
		if (!cell_is_value(row->cells[at]))
			return false;
		any |= cell_is_number(row->cells[at]);
	}
	return any;
}

/* Where no heading speaks of a measurement, the last column of numbers is the likeliest. */
static const char *describe(struct layout *layout, struct strbuf *listed)
{
	cJSON *description = cJSON_CreateObject(),
	      *keys = cJSON_AddArrayToObject(description, "keys");
	cJSON *values = cJSON_AddArrayToObject(description, "values");
	struct arena *arena = &layout->reader->scratch;
	size_t count = MIN_OF(layout->count, MOST_LISTED), last = count;
	bool any = false;

	for (size_t at = 0; at < count; at++) {
		layout->columns[at] = plain_guess_column(layout, at);
		any |= layout->columns[at].role == ROLE_VALUE;
		last = holds_numbers(layout->table, at) ? at : last;
	}
	for (size_t at = 0; at < count; at++) {
		const char *heading = layout->table->rows.items[0].cells[at];
		const struct column *column = &layout->columns[at];

		strbuf_separate(listed, ", ");
		strbuf_puts(listed, heading);
		if (column->role == ROLE_VALUE || (!any && at == last)) {
			cJSON *value = column->unit ? json_text(heading) : cJSON_CreateObject();

			cJSON_AddItemToArray(values, value);
			if (!column->unit) {
				json_add_text(value, "column", heading);
				json_add_text(value, "better", "lower");
			}
		} else if (column->role == ROLE_KEY || column->role == ROLE_SETTING) {
			cJSON_AddItemToArray(keys, json_text(heading));
		}
	}
	strbuf_puts(listed, count < layout->count ? " and more" : "");
	const char *text = values->child ? json_print(arena, description) : NULL;

	cJSON_Delete(description);
	return text;
}

static bool suggest(struct reader *reader, struct table *table)
{
	size_t header = table->delimiter ? table_find_header(table) : 0;
	struct strbuf listed = STRBUF_INIT;

	if (header >= table->rows.count || table->rows.items[header].count < 2)
		return false;
	/* A row that does not fit is a cause of its own. */
	if (!table_start_at(reader, table, header))
		return true;
	struct layout layout = layout_of(reader, table);
	const char *description = describe(&layout, &listed);

	if (description)
		error_format(
			reader->error,
			"not in a known benchmark format: no reader knows a table with the columns %s. "
			"To read it, put this in the --config file, and check that the keys say what was "
			"run, and that each value has the right unit or direction: "
			"{\"benchmarks\":{\"tables\":[%s]}}",
			listed.data, description);
	strbuf_release(&listed);
	return description;
}

bool described_suggest(struct reader *reader, struct span text)
{
	struct table records = records_table(reader, text, NULL);
	struct tables tables = split_with_units(reader, text);
	const struct table *widest = NULL;
	size_t width = 0;

	for (size_t i = 0; i < tables.count; i++) {
		const struct table *table = &tables.items[i];
		size_t header = table_find_header(table);

		if (header < table->rows.count && table->rows.items[header].count > width) {
			width = table->rows.items[header].count;
			widest = table;
		}
	}
	return suggest(reader, &records) ||
	       (widest && suggest(reader, &tables.items[widest - tables.items]));
}
