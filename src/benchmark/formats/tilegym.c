/* TileGym's JSON: Triton's tables, scraped. all_benchmarks.json repeats each *_results.json, and
 * system_info.json beside them names the GPU. */
#include "base/hash.h"
#include "base/match.h"
#include "benchmark/triton_table.h"

static const char *cell_text(struct reader *reader, const cJSON *cell)
{
	if (cell && cJSON_IsNumber(cell))
		return arena_printf(&reader->scratch, "%.17g", cell->valuedouble);
	return cell && cJSON_IsString(cell) ? cell->valuestring : "";
}

static bool read_table(struct reader *reader, const cJSON *benchmark, size_t index)
{
	const char *name = reader_name(reader, benchmark, "name", index);
	const cJSON *configs = json_get(benchmark, "configs"), *config, *cell;
	struct strings columns = { 0 };
	struct table table = { .decimal = DECIMAL_POINT };
	struct map known = { 0 };

	if (!name)
		return false;
	/* The first x is the one string, and leads even if a tool has sorted the keys. */
	for (int strings = 1; strings >= 0; strings--)
		cJSON_ArrayForEach (config, configs)
			cJSON_ArrayForEach (cell, config)
				if (cell->string &&
				    (!strings || (cJSON_IsString(cell) && !columns.count)) &&
				    !map_get(&known, span_of(cell->string))) {
					map_keep_first(&known, span_of(cell->string), cell);
					ARENA_PUSH(&reader->scratch, columns, cell->string);
				}
	table_add_row(&table, &columns, 0, &reader->scratch);
	cJSON_ArrayForEach (config, configs) {
		struct row *row = table_add_row(&table, &columns, 0, &reader->scratch);

		for (size_t i = 0; i < columns.count; i++)
			row->cells[i] = cell_text(reader, json_get(config, columns.items[i]));
	}
	bool ok = !columns.count ||
		  triton_table_add(reader, &table, name, json_get_string(benchmark, "unit"));

	map_release(&known);
	return ok || error_prefix(reader->error, "%s: ", name);
}

static bool was_read_before(struct reader *reader, const cJSON *file)
{
	struct digest *digest = ARENA_NEW(&reader->results->arena, struct digest, 1);

	*digest = digest_of(span_of(json_print(&reader->scratch, file)));
	return map_keep_first(&reader->results->seen, digest_span(digest), digest) != digest;
}

static bool read_file(struct reader *reader, const cJSON *file, size_t index)
{
	struct entry whole = { .name = reader_name(reader, file, "benchmark_file", index) };
	const char *status = json_get_string(file, "status");
	const char *message = json_get_string(file, "error_message");
	size_t before = reader->entries, tables = 0;
	const cJSON *benchmark;

	if (!whole.name)
		return false;
	if (was_read_before(reader, file)) {
		reader->entries++;
		return true;
	}
	if (status && !words_hold("passed", span_trim(span_of(status)))) {
		reader_add_valueless(reader, &whole, RESULT_FAILED,
				     arena_printf(&reader->scratch, "%s%s%s", status,
						  message ? ": " : "", message ? message : ""));
		return true;
	}
	cJSON_ArrayForEach (benchmark, json_get(file, "benchmarks"))
		if (!read_table(reader, benchmark, tables++))
			return false;
	if (reader->entries == before)
		reader_add_valueless(reader, &whole, RESULT_NOT_FINITE,
				     "it passed, but gave no rows");
	return true;
}

enum reading tilegym_read(struct reader *reader, const cJSON *root)
{
	const cJSON *files = json_get(root, "benchmarks"), *file;
	const cJSON *gpus = json_get(json_get(root, "gpu_info"), "gpus");
	size_t index = 0;

	if (cJSON_IsArray(gpus)) {
		reader->results->gpu =
			arena_strdup(&reader->results->arena, json_get_string(gpus->child, "name"));
		reader->entries++;
		return READ_DONE;
	}
	if (json_get(root, "benchmark_file"))
		return read_file(reader, root, 0) ? READ_DONE : READ_FAILED;
	if (!reader_any_has(files, "benchmark_file"))
		return READ_OTHER_FORMAT;
	cJSON_ArrayForEach (file, files)
		if (!read_file(reader, file, index++))
			return READ_FAILED;
	return READ_DONE;
}
