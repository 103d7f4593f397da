/* Nsight Compute's --csv. The details page has a row per launch and metric. The raw page has a row
 * per launch, a column per metric, and the units in a row below the header. */
#include "base/text.h"
#include "benchmark/table_format.h"

static const struct column columns[] = {
	{ "Kernel Name", .role = ROLE_NAME },
	{ "Grid Size|launch__grid_size", ROLE_SETTING, .label = "grid" },
	{ "Block Size|launch__block_size", ROLE_SETTING, .label = "block" },
	{ "device__attribute_display_name", .role = ROLE_GPU },
	{ "Device|Process Name|*Push/Pop_Range*", .role = ROLE_COUNT },
	{ .role = ROLE_IGNORED },
};

/* These are judged unasked. Most of the others vary widely from run to run, or have no direction.
 */
static const char duration[] = "gpu__time_duration.sum|gpu__time_duration.avg|Duration";
static const char costs[] = "launch__registers_per_thread|Registers Per Thread|"
			    "sm__inst_executed.sum|smsp__inst_executed.sum|Executed Instructions";

struct metric {
	const char *name, *unit, *cell;
};

/* Where no duration was collected, the metrics that were are all that the user can have meant. */
static bool add_metric(struct layout *layout, const struct row *row, const struct entry *launch,
		       struct metric metric, bool timed)
{
	struct reader *reader = layout->reader;
	struct entry entry = *launch;

	if (!heading_matches(duration, metric.name)) {
		if (!cell_is_number(metric.cell) || text_starts(metric.name, "device__attribute_"))
			return true;
		entry = entry_labelled(reader, launch, metric.name);
		if (timed)
			entry_belongs_to(&entry, launch);
		if (timed && !heading_matches(costs, metric.name) &&
		    !reader_wants(reader, &entry, metric.name))
			return true;
	}
	entry.unit = metric.unit;
	return table_add_value(reader, layout->table, row, entry, metric.cell, NULL);
}

static bool read_details(struct layout *layout)
{
	size_t name = layout_find(layout, "Metric Name"), unit = layout_find(layout, "Metric Unit");
	size_t value = layout_find(layout, "Metric Value|Average");
	bool timed = false;

	if (MAX_OF(unit, value) == layout->count)
		return row_fail(layout->reader, layout->table->rows.items,
				"Nsight Compute's details page lacks Metric Unit or Metric Value");
	EACH_ROW (row, layout->table) {
		const char **cells = row->cells;

		timed |= heading_matches(duration, cells[name]);
		if (text_equal(cells[name], "device__attribute_display_name"))
			layout->reader->gpu = cells[value];
	}
	EACH_ROW (row, layout->table) {
		struct metric metric = { row->cells[name], row->cells[unit], row->cells[value] };
		struct entry launch;

		/* A row without a metric holds a rule's advice. */
		if (*metric.name && !(layout_describe(layout, row, &launch) &&
				      add_metric(layout, row, &launch, metric, timed)))
			return false;
	}
	return true;
}

static bool read_raw(struct layout *layout)
{
	const char **headings = layout->table->rows.items[0].cells, **units = NULL;
	bool timed = layout_find(layout, duration) < layout->count;

	/* Newer versions have both, and the first of each pair is the fuller. */
	for (size_t i = 0; layout_find(layout, "Grid Size") < layout->count && i < layout->count;
	     i++)
		if (text_starts(headings[i], "launch__"))
			layout->columns[i].role = ROLE_IGNORED;
	EACH_ROW (row, layout->table) {
		struct entry launch;

		if (!*layout_cell(layout, row, "Kernel Name")) {
			units = row->cells;
			continue;
		}
		if (!units)
			return row_fail(
				layout->reader, row,
				"the row of units that Nsight Compute writes above it is missing");
		if (!layout_describe(layout, row, &launch))
			return false;
		for (size_t i = 0; i < layout->count; i++)
			if (strstr(headings[i], "__") &&
			    !add_metric(layout, row, &launch,
					(struct metric){ headings[i], units[i], row->cells[i] },
					timed))
				return false;
	}
	return true;
}

static bool read_page(struct layout *layout)
{
	/* It groups digits, so "910,016" is whole unless other numbers show a decimal comma. */
	if (!layout->table->decimal)
		layout->table->decimal = DECIMAL_POINT;
	return layout_find(layout, "Metric Name") < layout->count ? read_details(layout)
								  : read_raw(layout);
}

enum reading ncu_read(struct reader *reader, struct table *table)
{
	static const struct table_format format = { { "Kernel Name", "ID|Process ID",
						      "Metric Name|*__*" },
						    columns,
						    true,
						    read_page,
						    true };

	return table_format_read(reader, table, &format);
}
