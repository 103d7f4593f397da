/* github-action-benchmark's custom JSON: an array of name, value, unit and a free-form range. */
#include "base/match.h"
#include "benchmark/records.h"

static bool has_further_members(const cJSON *root)
{
	const cJSON *row, *member;

	cJSON_ArrayForEach (row, root)
		cJSON_ArrayForEach (member, row)
			if (member->string &&
			    !words_hold("name value unit range extra biggerIsBetter",
					span_of(member->string)))
				return true;
	return false;
}

enum reading custom_read(struct reader *reader, const cJSON *root)
{
	const cJSON *row;
	size_t index = 0;

	if (!reader_any_has(root, "name") ||
	    !(reader_any_has(root, "value") || reader_any_has(root, "unit")))
		return READ_OTHER_FORMAT;
	/* Those may be parameters or measurements, as a plain table's columns are. */
	if (reader_any_has(root, "value") && has_further_members(root)) {
		struct table table =
			records_table(reader, span_of(json_print(&reader->scratch, root)), NULL);

		return plain_read(reader, &table);
	}
	cJSON_ArrayForEach (row, root) {
		struct entry entry = { reader_name(reader, row, "name", index++),
				       .unit = json_get_string(row, "unit") };
		const char *range = json_get_string(row, "range");
		const char *extra = json_get_string(row, "extra");
		const cJSON *bigger = json_get(row, "biggerIsBetter");
		double value;

		if (!entry.name || !reader_value(reader, row, "value", entry.name, &value))
			return READ_FAILED;
		if (cJSON_IsBool(bigger))
			entry.better = cJSON_IsTrue(bigger) ? BETTER_HIGHER : BETTER_LOWER;
		if (extra && *extra)
			entry.origins[ORIGIN_COUNTS] =
				arena_printf(&reader->scratch, "extra=%s", extra);
		if (!range)
			range = arena_printf(&reader->scratch, "%e",
					     reader_number(json_get(row, "range")));
		reader_add_ranged(reader, &entry, value, span_of(range), reader->settings->decimal);
	}
	return READ_DONE;
}
