/* github-action-benchmark's custom JSON: an array of name, value, unit and a free-form range. */
#include "benchmark/reader.h"

enum reading custom_read(struct reader *reader, const cJSON *root)
{
	const cJSON *row;
	size_t index = 0;

	if (!reader_any_has(root, "name") ||
	    !(reader_any_has(root, "value") || reader_any_has(root, "unit")))
		return READ_OTHER_FORMAT;
	cJSON_ArrayForEach (row, root) {
		struct entry entry = { reader_name(reader, row, "name", index++),
				       .unit = json_get_string(row, "unit") };
		const char *range = json_get_string(row, "range");
		double value;

		if (!entry.name || !reader_value(reader, row, "value", entry.name, &value))
			return READ_FAILED;
		if (!range)
			range = arena_printf(&reader->scratch, "%e",
					     reader_number(json_get(row, "range")));
		reader_add_ranged(reader, &entry, value, span_of(range), reader->settings->decimal);
	}
	return READ_DONE;
}
