/* NVBench's CSV: one table for all benchmarks, with a column wherever one of them first needed it.
 * So a heading may come twice, and axes may follow measurements. */
#include "base/text.h"
#include "benchmark/table_format.h"

static const struct column columns[] = {
	{ "Benchmark", .role = ROLE_NAME },
	{ "Device", .role = ROLE_DEVICE },
	{ "Device Name", .role = ROLE_GPU },
	{ "Skipped", .role = ROLE_STATUS },
	{ "* (pow2)", .role = ROLE_IGNORED }, /* the plain value stands beside it */
	{ "Samples", .role = ROLE_SAMPLE_COUNT },
	{ "Noise|Noise (%)", .role = ROLE_NOISE }, /* a fraction, under either heading */
	{ "GPU Time (sec)|Cold GPU (sec)", ROLE_OPTIONAL, 1, "", .unit = "s" },
	{ "CPU Time (sec)", ROLE_OPTIONAL, 2, "", .unit = "s" },
	{ "Batch GPU (sec)", ROLE_FURTHER, 3, "(batch)", .unit = "s" },
	{ "*/sec)|* (sec)|* (bytes)|* (%)|BWUtil", .role = ROLE_OPTIONAL },
	{ .role = ROLE_KEY },
};

/* A measurement is written with all its digits, and an axis as somebody typed it. */
static bool is_measured(const struct layout *layout, size_t at)
{
	EACH_ROW (row, layout->table) {
		const char *cell = row->cells[at];

		if (cell_is_number(cell) && strpbrk(cell, ".,") && strlen(cell) > 12)
			return true;
	}
	return false;
}

/* Noise follows its time. A count of samples precedes the times that it is for. */
static void attach_statistics(struct layout *layout)
{
	size_t time = 0, count = 0;

	for (size_t i = 0; i < layout->count; i++) {
		struct column *column = &layout->columns[i];

		if (column->role == ROLE_SAMPLE_COUNT)
			count = i + 1;
		if (column->role == ROLE_NOISE)
			column->of = time;
		if (column->rank)
			time = i + 1;
		if (column->rank && count)
			layout->columns[count - 1].of = time;
	}
}

static bool read_states(struct layout *layout)
{
	size_t skipped = layout_find(layout, "Skipped");
	size_t measured = layout_find(layout, "Skipped|Samples");

	attach_statistics(layout);
	for (size_t i = 0; i < layout->count; i++) {
		struct column *column = &layout->columns[i];

		if (i > measured && column->role == ROLE_KEY && is_measured(layout, i))
			*column = (struct column){ .role = ROLE_OPTIONAL };
		if (column->role == ROLE_OPTIONAL && !column->unit)
			column->unit = unit_in_heading(layout->table->rows.items[0].cells[i],
						       &layout->reader->scratch);
	}
	EACH_ROW (row, layout->table)
		if (skipped < layout->count)
			row->cells[skipped] =
				heading_matches("Yes", row->cells[skipped]) ? "skipped" : "";
	return layout_read(layout);
}

enum reading nvbench_csv_read(struct reader *reader, struct table *table)
{
	static const struct table_format format = {
		{ "Benchmark", "Device|Device Name", "Skipped|Samples",
		  "Device Name|GPU Time (sec)|Batch GPU (sec)" },
		columns,
		.read = read_states
	};

	return table_format_read(reader, table, &format);
}
