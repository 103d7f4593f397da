/* Liger-Kernel's all_benchmark_data.csv: a row per kernel, provider, mode, metric and x value, with
 * the median and two quantiles. */
#include "benchmark/table_format.h"

static const struct column columns[] = {
	{ "kernel_name", ROLE_NAME, .rank = 1 },
	{ "kernel_provider", ROLE_NAME, .rank = 2 },
	{ "kernel_operation_mode", ROLE_NAME, .rank = 3 },
	{ "metric_name", ROLE_NAME, .rank = 4 },
	{ "x_value", ROLE_NAME, .rank = 5 },
	{ "extra_benchmark_config_str", ROLE_NAME, .rank = 6 },
	{ "y_value_50", ROLE_VALUE, 1, .label = "" },
	{ "metric_unit", .role = ROLE_UNIT },
	{ "y_value_20", .role = ROLE_LOW },
	{ "y_value_80", .role = ROLE_HIGH },
	{ "gpu_name", .role = ROLE_GPU },
	{ "x_name|x_label|timestamp", .role = ROLE_IGNORED },
	{ "liger_version", .role = ROLE_COUNT },
	{ .role = ROLE_DETAIL },
};

/* {"T": 2048, "B": 8} is "B=8 T=2048". */
static const char *describe_config(struct reader *reader, const char *cell)
{
	struct strbuf text = STRBUF_INIT;
	struct error ignored;
	cJSON *config = json_parse(span_of(cell), &ignored);

	if (cJSON_IsObject(config)) {
		name_add_parameters(&text, config);
		cell = strbuf_move_to(&text, &reader->scratch);
		cell += *cell == ' ';
	}
	cJSON_Delete(config);
	return cell;
}

static bool read_rows(struct layout *layout)
{
	struct reader *reader = layout->reader;
	size_t x = layout_find(layout, "x_value"), x_name = layout_find(layout, "x_name");
	size_t config = layout_find(layout, "extra_benchmark_config_str");
	size_t low = layout_find(layout, "y_value_20"), high = layout_find(layout, "y_value_80");

	EACH_ROW (row, layout->table) {
		struct strbuf text = STRBUF_INIT;
		const char **cells = row->cells;

		if (*cells[x_name] || *cells[x])
			table_add_parameter(reader, layout->table, cells[x_name], cells[x], &text);
		cells[x] = strbuf_move_to(&text, &reader->scratch);
		if (config < layout->count)
			cells[config] = describe_config(reader, cells[config]);
		/* A rate's quantiles are those of its time, and so come the other way round. */
		if (MAX_OF(low, high) < layout->count &&
		    table_number(layout->table, cells[low]) >
			    table_number(layout->table, cells[high])) {
			const char *larger = cells[low];

			cells[low] = cells[high];
			cells[high] = larger;
		}
	}
	return layout_read(layout);
}

enum reading liger_read(struct reader *reader, struct table *table)
{
	static const struct table_format format = { { "kernel_name", "kernel_provider", "x_name",
						      "x_value", "y_value_50" },
						    columns,
						    .read = read_rows };

	return table_format_read(reader, table, &format);
}
