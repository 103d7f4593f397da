#include "benchmark/results.h"

#include <strings.h>

#include "base/match.h"
#include "benchmark/input_text.h"
#include "benchmark/records.h"

#define JSON_ROW(id, name) id##_read,
static enum reading (*const json_formats[])(struct reader *,
					    const cJSON *) = { JSON_FORMATS(JSON_ROW) };

#define TEXT_ROW(id, name, shares) { id##_read, shares },
static const struct {
	enum reading (*read)(struct reader *, struct span);
	bool shares;
} text_formats[] = { TEXT_FORMATS(TEXT_ROW) };

static enum reading (*const table_formats[])(struct reader *,
					     struct table *) = { TABLE_FORMATS(JSON_ROW) };

#define FORMAT_NAME(id, name, ...) "; " name
static const char format_names[] =
	JSON_FORMATS(FORMAT_NAME) TEXT_FORMATS(FORMAT_NAME) TABLE_FORMATS(FORMAT_NAME);

/* Reads every JSON value in the text that is in a known format; others may be a logger's. */
static enum reading read_json(struct reader *reader, struct span text, bool *malformed)
{
	enum reading whole = READ_OTHER_FORMAT;
	size_t offset = 0;
	cJSON *root;

	while (input_text_next_json(text, &offset, &root, reader->error)) {
		enum reading reading = READ_OTHER_FORMAT;

		if (!root)
			return whole;
		for (size_t i = 0; i < COUNT_OF(json_formats) && reading == READ_OTHER_FORMAT; i++)
			reading = json_formats[i](reader, root);
		cJSON_Delete(root);
		if (reading == READ_FAILED)
			return reading;
		whole = MAX_OF(whole, reading);
	}
	*malformed = true;
	return whole == READ_DONE ? READ_FAILED : whole;
}

/* Each format tries every delimiter before the next has its turn, since the last ask for little. */
static enum reading read_table(struct reader *reader, struct span text)
{
	struct tables tables = table_split(reader, text);
	enum reading reading = READ_OTHER_FORMAT;

	for (size_t i = 0; i < COUNT_OF(table_formats); i++)
		for (size_t k = 0; k < tables.count && reading == READ_OTHER_FORMAT; k++)
			reading = table_formats[i](reader, &tables.items[k]);
	return reading;
}

static enum reading read_plain_records(struct reader *reader, struct span text)
{
	struct table table = records_table(reader, text, NULL);
	enum reading reading = plain_read(reader, &table);

	return reading == READ_OTHER_FORMAT ? plain_by_units_read(reader, &table) : reading;
}

static enum reading read_text(struct reader *reader, struct span text, bool only_logs)
{
	enum reading whole = READ_OTHER_FORMAT;

	for (size_t i = 0; i < COUNT_OF(text_formats) && whole != READ_FAILED; i++) {
		if (!text_formats[i].shares && (whole == READ_DONE || only_logs))
			continue;
		enum reading reading = text_formats[i].read(reader, text);

		whole = MAX_OF(whole, reading);
	}
	if (whole == READ_OTHER_FORMAT && !only_logs)
		whole = read_table(reader, text);
	return whole == READ_OTHER_FORMAT && !only_logs ? read_plain_records(reader, text) : whole;
}

static bool read_any_format(struct reader *reader, struct span text)
{
	bool malformed = false;

	if (!span_trim(text).size)
		return error_set(reader->error, "the file is empty; did its benchmarks run?");
	if (memchr(text.data, '\0', text.size))
		return error_set(reader->error,
				 "not a benchmark file: it is binary, or UTF-16 without a "
				 "byte order mark; save it as UTF-8");
	enum reading reading = described_read(reader, text);

	if (reading == READ_OTHER_FORMAT)
		reading = read_json(reader, text, &malformed);
	struct error about_json = *reader->error;

	if (reading == READ_OTHER_FORMAT)
		reading = read_text(reader, text, malformed);
	if (reading == READ_OTHER_FORMAT && malformed) {
		*reader->error = about_json;
		return false;
	}
	if (reading == READ_OTHER_FORMAT && described_suggest(reader, text))
		return false;
	if (reading == READ_OTHER_FORMAT && !span_is(span_trim(text), "[]"))
		return error_set(reader->error, "not in a known benchmark format (%s)",
				 format_names + 2);
	return reading != READ_FAILED &&
	       (reader->entries || error_set(reader->error, "it holds no benchmark results"));
}

bool results_read(struct results *results, const struct bench_settings *settings,
		  struct span contents, const char *shown_as, const char *title,
		  struct error *error)
{
	struct reader reader = { results, settings, shown_as, title, .error = error };
	struct strbuf text = STRBUF_INIT;

	error->message[0] = '\0';
	input_text_clean(&text, contents);
	bool ok = read_any_format(&reader, strbuf_span(&text));

	strbuf_release(&text);
	arena_release(&reader.scratch);
	return ok || error_prefix(error, "%s: ", shown_as);
}

/* Drivers differ in whether they put the maker before the model. */
static const char *model_of(const char *gpu)
{
	return gpu && strncasecmp(gpu, "NVIDIA ", 7) == 0 ? gpu + 7 : gpu;
}

void results_finish(struct results *results, const char *gpu)
{
	VEC_EACH (each, results->all) {
		struct result *result = *each;

		result->gpu = model_of(result->gpu    ? result->gpu
				       : results->gpu ? results->gpu
						      : gpu);
		if (result->samples.count)
			VEC_PUSH(result->summaries,
				 measure_of_samples(result->samples.items, result->samples.count));
		if (result->state == RESULT_MEASURED)
			result->measure =
				measure_pool(result->summaries.items, result->summaries.count);
		VEC_RELEASE(result->samples);
		VEC_RELEASE(result->summaries);
	}
}

void results_release(struct results *results)
{
	VEC_EACH (result, results->all) {
		VEC_RELEASE((*result)->samples);
		VEC_RELEASE((*result)->summaries);
	}
	map_release(&results->by_key);
	map_release(&results->seen);
	arena_release(&results->arena);
	*results = (struct results){ 0 };
}
