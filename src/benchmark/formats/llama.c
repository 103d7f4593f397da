/* llama-bench's JSON, JSON Lines, CSV and Markdown. Markdown shortens the headings, and leaves out
 * the settings that are at their default; names leave those out in every form, so that they stay
 * short and outlast the columns that new versions add. */
#include <ctype.h>

#include "base/match.h"
#include "base/text.h"
#include "benchmark/records.h"
#include "benchmark/table_format.h"

static const struct column columns[] = {
	{ "model_type|model", ROLE_NAME, .rank = 1 },
	{ "test|n_prompt", ROLE_NAME, .rank = 2 },
	{ "avg_ts|t/s", ROLE_VALUE, 1, "", .unit = "tok/s" },
	{ "stddev_ts", .role = ROLE_RANGE },
	{ "samples_ts", .role = ROLE_SAMPLES },
	{ "gpu_info", .role = ROLE_GPU },
	{ "cpu_info", .role = ROLE_CPU },
	{ "n_gen|n_depth|build_*|test_time|*_ns|params|model_n_params", .role = ROLE_IGNORED },
	{ "backends|backend", ROLE_SETTING, .label = "backend", .usual = "CUDA" },
	{ "n_gpu_layers|ngl", ROLE_SETTING, .label = "ngl", .usual = "-1 99 999" },
	{ "n_threads|threads", ROLE_SETTING, .label = "threads" },
	{ "n_batch", ROLE_SETTING, .usual = "2048" },
	{ "n_ubatch", ROLE_SETTING, .usual = "512" },
	{ "type_k|type_v", ROLE_SETTING, .usual = "f16" },
	{ "flash_attn|fa", ROLE_SETTING, .label = "fa", .usual = "0 -1 auto" },
	{ "split_mode|sm", ROLE_SETTING, .label = "sm", .usual = "layer" },
	{ "no_kv_offload|nkvo", ROLE_SETTING, .label = "nkvo", .usual = "0" },
	{ "embeddings|embd", ROLE_SETTING, .label = "embd", .usual = "0" },
	{ "no_op_offload|nopo", ROLE_SETTING, .label = "nopo", .usual = "0" },
	{ "no_host|noh", ROLE_SETTING, .label = "noh", .usual = "0" },
	{ "use_mmap|mmap", ROLE_SETTING, .label = "mmap", .usual = "1" },
	{ "devices|dev", ROLE_SETTING, .label = "dev", .usual = "auto" },
	{ "tensor_split|ts", ROLE_SETTING, .label = "ts", .usual = "0" },
	{ "tensor_buft_overrides|ot", ROLE_SETTING, .label = "ot", .usual = "none" },
	{ "n_cpu_moe|main_gpu|cpu_strict", ROLE_SETTING, .usual = "0" },
	{ "cpu_mask", ROLE_SETTING, .usual = "0x0" },
	{ "poll", ROLE_SETTING, .usual = "50" },
	{ .role = ROLE_DETAIL },
};

/* As Markdown has it: "pp512", "tg128", "pp512+tg128 @ d4096". */
static const char *describe_test(struct layout *layout, const struct row *row)
{
	static const char *const parts[][3] = { { "n_prompt", "", "pp" },
						{ "n_gen", "+", "tg" },
						{ "n_depth", " @ ", "d" } };
	struct strbuf text = STRBUF_INIT;

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		double tokens = table_number(layout->table, layout_cell(layout, row, parts[i][0]));

		if (tokens > 0) {
			strbuf_separate(&text, parts[i][1]);
			strbuf_printf(&text, "%s%.0f", parts[i][2], tokens);
		}
	}
	return strbuf_move_to(&text, &layout->reader->scratch);
}

static bool read_tests(struct layout *layout)
{
	size_t prompt = layout_find(layout, "n_prompt");

	EACH_ROW (row, layout->table) {
		if (prompt < layout->count)
			row->cells[prompt] = describe_test(layout, row);
		for (size_t i = 0; i < layout->count; i++)
			if (words_hold("true false", span_of(row->cells[i])))
				row->cells[i] =
					tolower((unsigned char)*row->cells[i]) == 't' ? "1" : "0";
	}
	return layout_read(layout);
}

static const struct table_format format = { { "model_type|model", "n_gen|test", "avg_ts|t/s" },
					    columns,
					    .read = read_tests };

/* Markdown names no GPU, but the log above it does: "Device 0: NAME, compute capability 8.9". */
static const char *gpus_in_log(struct reader *reader, const struct table *table)
{
	struct strbuf gpus = STRBUF_INIT;

	VEC_EACH (row, table->rows) {
		const char *line = row->cells[0], *start = strstr(line, ": ");
		const char *end = start ? strstr(start, ", compute capability") : NULL;

		if (!text_starts(line, "Device ") || !end)
			continue;
		if (text_starts(line, "Device 0:"))
			strbuf_set_size(&gpus, 0);
		strbuf_separate(&gpus, ", ");
		strbuf_add(&gpus, start + 2, (size_t)(end - start - 2));
	}
	return strbuf_move_to(&gpus, &reader->scratch);
}

enum reading llama_read(struct reader *reader, struct table *table)
{
	reader->gpu = gpus_in_log(reader, table);
	enum reading reading = table_format_read(reader, table, &format);

	reader->gpu = NULL;
	return reading;
}

enum reading llama_json_read(struct reader *reader, struct span text)
{
	const char *member = "avg_ts";

	if (!span_contains(text, "\"avg_ts\""))
		return READ_OTHER_FORMAT;
	struct table table = records_table(reader, text, &(struct strings){ &member, 1, 1 });

	return table_format_read(reader, &table, &format);
}
