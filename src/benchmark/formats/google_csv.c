/* Google Benchmark's CSV. Its rows are those of the JSON without run_type, so they are given that
 * and read as JSON is. */
#include <math.h>

#include "base/match.h"
#include "base/text.h"
#include "benchmark/table_format.h"

/* An aggregate is its benchmark's name and a suffix. A benchmark's own name may end in "_mean" too,
 * but only an aggregate has a "_stddev" for company, with the same count of repetitions under
 * `iterations`. Returns the suffix, or NULL. */
static const char *aggregate_suffix(struct reader *reader, const struct map *counts,
				    const char *name, const char *count)
{
	const char *suffix = strrchr(name, '_');
	const char *stddev = arena_printf(&reader->scratch, "%.*s_stddev",
					  suffix ? (int)(suffix - name) : 0, name);

	return suffix && text_equal(map_get(counts, span_of(stddev)), count) ? suffix : NULL;
}

static bool add_row(struct layout *layout, const struct row *row, const char *suffix, cJSON *object)
{
	static const char *const members[] = { "iterations", "real_time", "cpu_time", "time_unit" };
	const char **headings = layout->table->rows.items[0].cells;
	const char *name = layout_cell(layout, row, "name"),
		   *message = layout_cell(layout, row, "error_message");
	const char *error = layout_cell(layout, row, "error_occurred");

	cJSON_AddStringToObject(
		object, "run_name",
		suffix ? arena_copy(&layout->reader->scratch, name, (size_t)(suffix - name))
		       : name);
	cJSON_AddStringToObject(object, "run_type", suffix ? "aggregate" : "iteration");
	if (suffix) {
		cJSON_AddStringToObject(object, "aggregate_name", suffix + 1);
		cJSON_AddNumberToObject(
			object, "repetitions",
			table_number(layout->table, layout_cell(layout, row, "iterations")));
	}
	if (*error) {
		bool failed = words_hold("true 1", span_of(error));

		cJSON_AddTrueToObject(object, failed ? "error_occurred" : "skipped");
		cJSON_AddStringToObject(object, failed ? "error_message" : "skip_message", message);
		return true;
	}
	for (size_t i = 0; i < layout->count; i++) {
		const char *cell = row->cells[i];
		double value;
		const char *key = headings[i];

		for (size_t k = 0; k < COUNT_OF(members); k++)
			key = heading_matches(members[k], key) ? members[k] : key;
		if (*cell && text_equal(key, "time_unit"))
			cJSON_AddStringToObject(object, key, cell);
		if (!*key || heading_matches("name|label|time_unit|error_*", key))
			continue;
		if (number_parse(span_of(cell), layout->table->decimal, &value,
				 layout->reader->error))
			cJSON_AddNumberToObject(object, key, value);
		else if (cell_is_number(cell) ||
			 (text_equal(key, "real_time") && !cell_is_value(cell)))
			return error_prefix(layout->reader->error, "line %zu: ", row->line);
		else if (text_equal(key, "real_time"))
			cJSON_AddNullToObject(object, key);
	}
	return true;
}

static bool read_runs(struct layout *layout)
{
	struct reader *reader = layout->reader;
	cJSON *root = cJSON_CreateObject(), *rows = cJSON_AddArrayToObject(root, "benchmarks");
	size_t at = layout_find(layout, "name"), count = layout_find(layout, "iterations");
	struct map counts = { 0 };
	bool ok = true;

	EACH_ROW (row, layout->table)
		map_keep_first(&counts, span_of(row->cells[at]), row->cells[count]);
	EACH_ROW (row, layout->table) {
		const char *name = row->cells[at],
			   *suffix = aggregate_suffix(reader, &counts, name, row->cells[count]);

		if (!*row->cells[count] && (text_ends(name, "_BigO") || text_ends(name, "_RMS")))
			continue;
		ok = ok && add_row(layout, row, suffix, json_add_element(rows));
	}
	ok = ok && google_read(reader, root) != READ_FAILED;
	cJSON_Delete(root);
	map_release(&counts);
	return ok;
}

enum reading google_csv_read(struct reader *reader, struct table *table)
{
	static const struct column columns[] = { { .role = ROLE_IGNORED } };
	static const struct table_format format = {
		{ "name", "iterations", "real_time", "cpu_time" }, columns, true, .read = read_runs
	};

	/* What AddCustomContext() was given stands above the table, as "key: value". */
	VEC_EACH (row, table->rows)
		if (heading_matches("gpu: *|gpu_name: *|gpu_model: *|device_name: *",
				    row->cells[0]))
			reader->gpu = strchr(row->cells[0], ' ') + 1;
	enum reading reading = table_format_read(reader, table, &format);

	reader->gpu = NULL;
	return reading;
}
