/* tritonbench's results. Its CSV has a row per input and a column "PROVIDER-METRIC" for each
 * measurement. Its JSON has a member "tritonbench_OP[x_INPUT-PROVIDER]_METRIC" for each. */
#include "base/match.h"
#include "base/text.h"
#include "benchmark/headings.h"
#include "benchmark/table_format.h"

#define METRICS                                                                                    \
	"*-latency|*-tflops|*-gbps|*-speedup|*-accuracy|*-walltime|*-gpu_peak_mem|*-compile_time"

static const struct column columns[] = {
	{ "*-latency", ROLE_VALUE, .unit = "ms" },
	{ "*-tflops", ROLE_VALUE, .unit = "TFLOPS" },
	{ "*-gbps", ROLE_VALUE, .unit = "GB/s" },
	{ "*-gpu_peak_mem", ROLE_VALUE, .unit = "GB" },
	{ "*-accuracy", ROLE_VALUE, .better = BETTER_HIGHER },
	{ "*-walltime|*-compile_time", ROLE_OPTIONAL, .unit = "ms" },
	{ "*-cpu_peak_mem", ROLE_OPTIONAL, .unit = "GB" },
	{ "*-speedup", ROLE_OPTIONAL, .better = BETTER_HIGHER },
	{ "hw_roofline|*_config|*_configs|*_trace|*_rep|*_rep_ir|*_hash|*-error_msg",
	  .role = ROLE_IGNORED },
	{ .role = ROLE_OPTIONAL },
};

/* Its folder output is op_NAME_RANDOM.csv. */
static const char *title_of(struct reader *reader)
{
	size_t size = strlen(reader->title), random = strlen("_12345678");

	if (!text_starts(reader->title, "op_") || size <= 3 + random ||
	    reader->title[size - random] != '_')
		return reader->title;
	return arena_copy(&reader->scratch, reader->title + 3, size - 3 - random);
}

/* Makes the column a further measurement of its provider's latency, if there is one. */
static void attach_to_latency(struct layout *layout, size_t at)
{
	const char **headings = layout->table->rows.items[0].cells,
		   *dash = strrchr(headings[at], '-');
	struct column *column = &layout->columns[at];
	const char *latency = arena_printf(&layout->reader->scratch, "%.*s-latency",
					   dash ? (int)(dash - headings[at]) : 0, headings[at]);

	for (size_t i = 0; i < layout->count; i++)
		if (i != at && text_equal(headings[i], latency)) {
			column->of = i + 1;
			column->role = column->role == ROLE_VALUE ? ROLE_FURTHER : column->role;
		}
}

static bool read_inputs(struct layout *layout)
{
	struct table *table = layout->table;
	const char **headings = table->rows.items[0].cells;
	size_t x = 0, kept = 1;

	while (x < layout->count && (heading_matches(METRICS, headings[x]) || !*headings[x]))
		x++;
	if (x == layout->count)
		return row_fail(layout->reader, table->rows.items,
				"no column names tritonbench's inputs");
	bool timed = layout_find(layout, "*-latency|*-tflops|*-gbps") < layout->count;

	layout->title = title_of(layout->reader);
	layout->columns[x] = (struct column){ .role = ROLE_KEY };
	for (size_t i = 0; i < layout->count; i++) {
		if (i != x && *headings[i] && !strchr(headings[i], '-') && layout->columns[i].role)
			layout->columns[i] = plain_guess_column(layout, i);
		if (!timed && layout->columns[i].role == ROLE_OPTIONAL)
			layout->columns[i].role = ROLE_VALUE;
		if (strchr(headings[i], '-') && layout->columns[i].role >= ROLE_VALUE)
			attach_to_latency(layout, i);
	}
	EACH_ROW (row, table) {
		if (words_hold("hashes average", span_of(row->cells[x])))
			continue;
		for (size_t i = 0; i < layout->count; i++) {
			const char *cell = row->cells[i];

			/* An error's message stands where the provider's first number would. */
			if (strchr(headings[i], '-') && layout->columns[i].role >= ROLE_VALUE &&
			    (text_ends(headings[i], "-accuracy")
				     ? *cell && !(table_number(table, cell) > 0) &&
					       !words_hold("true", span_of(cell))
				     : !cell_is_value(cell) && !number_size(span_of(cell), false)))
				row->cells[i] = "failed";
			else if (i != x && words_hold("true", span_of(cell)))
				row->cells[i] = "1";
		}
		table->rows.items[kept++] = *row;
	}
	table->rows.count = kept;
	return layout_read(layout);
}

static const struct table_format format = { { METRICS }, columns, true, .read = read_inputs };

enum reading tritonbench_read(struct reader *reader, struct table *table)
{
	/* Only a header has no number, and a plain table's `end-to-end-latency` has a name beside
	 * it. */
	VEC_EACH (row, table->rows) {
		bool metrics = false, other = false;

		for (size_t i = 0; i < row->count; i++)
			metrics |= strchr(row->cells[i], '-') &&
				   heading_matches(METRICS, row->cells[i]);
		for (size_t i = 0; metrics && i < row->count; i++) {
			other |= cell_is_number(row->cells[i]) ||
				 heading_matches("name|benchmark", row->cells[i]);
		}
		if (metrics && row_width(row) > 1)
			return other ? READ_OTHER_FORMAT
				     : table_format_read(reader, table, &format);
	}
	return READ_OTHER_FORMAT;
}

/* Makes a table of one input's members, which stand together, and moves *member past them. */
static bool read_json_input(struct reader *reader, const cJSON **member, const char *open)
{
	const char *key = (*member)->string, *dash = strrchr(key, ']'), *title = reader->title;
	struct arena *arena = &reader->scratch;
	struct strings headings = { 0 }, cells = { 0 };
	struct table table = { 0 };

	while (dash > open + 3 && *dash != '-')
		dash--;
	size_t shared = (size_t)(dash - key) + 1;

	ARENA_PUSH(arena, headings, "x");
	ARENA_PUSH(arena, cells, arena_copy(arena, open + 3, (size_t)(dash - open - 3)));
	do {
		const char *provider = (*member)->string + shared, *close = strstr(provider, "]_");

		if (close) {
			ARENA_PUSH(arena, headings,
				   arena_printf(arena, "%.*s-%s", (int)(close - provider), provider,
						close + 2));
			ARENA_PUSH(arena, cells,
				   cJSON_IsString(*member) ? (*member)->valuestring
				   : cJSON_IsNull(*member) ? ""
							   : json_print(arena, *member));
		}
		*member = (*member)->next;
	} while (*member && strncmp((*member)->string, key, shared) == 0);
	table_add_row(&table, &headings, 0, arena);
	table_add_row(&table, &cells, 0, arena);
	key += strlen("tritonbench_");
	reader->title = arena_copy(arena, key, (size_t)(open - key));
	bool ok = table_format_read(reader, &table, &format) != READ_FAILED;

	reader->title = title;
	return ok;
}

enum reading tritonbench_json_read(struct reader *reader, const cJSON *root)
{
	enum reading reading = READ_OTHER_FORMAT;

	for (const cJSON *member = cJSON_IsObject(root) ? root->child : NULL; member;) {
		const char *open = strstr(member->string, "[x_");

		if (!text_starts(member->string, "tritonbench_") || !open || !strstr(open, "]_"))
			member = member->next;
		else if (read_json_input(reader, &member, open))
			reading = READ_DONE;
		else
			return READ_FAILED;
	}
	return reading;
}
