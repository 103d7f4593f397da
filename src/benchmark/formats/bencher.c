/* Bencher Metric Format. Version 0 maps a benchmark to its measures; version 1 to a list of
 * variants, each with parameters and measures. Only the built-in measures have units. */
#include <strings.h>

#include "base/text.h"
#include "benchmark/reader.h"

static const struct {
	const char *slug, *name, *unit;
} built_in[] = {
	{ "latency", "Latency", "ns" },
	{ "throughput", "Throughput", "ops/s" },
	{ "build-time", "Build Time", "s" },
	{ "file-size", "File Size", "bytes" },
};

static const char mute_suffix[] = "-bencher-ignore";

static bool read_measure(struct reader *reader, const char *name, bool muted, const cJSON *metrics)
{
	const char *measure_name = metrics->string;
	struct entry entry = { .ignored = muted };
	double value;

	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		if (strcasecmp(measure_name, built_in[i].slug) == 0 ||
		    strcasecmp(measure_name, built_in[i].name) == 0) {
			measure_name = built_in[i].slug;
			entry.unit = built_in[i].unit;
		}
	entry.name = arena_printf(&reader->scratch, "%s %s", name, measure_name);
	if (cJSON_IsObject(metrics) && metrics->child && !cJSON_HasObjectItem(metrics, "value")) {
		/* Version 1 lets metrics have other names, such as p50 and p99. */
		const char *stem = entry.name;

		for (const cJSON *metric = metrics->child; metric; metric = metric->next) {
			entry.name = arena_printf(&reader->scratch, "%s %s", stem, metric->string);
			if (!reader_value(reader, metrics, metric->string, stem, &value))
				return false;
			reader_add_sample(reader, &entry, value);
		}
		return true;
	}
	if (!reader_value(reader, metrics, "value", entry.name, &value))
		return false;
	struct measure measure = measure_of_value(value);

	measure_set_range(&measure, reader_number(json_get(metrics, "lower_value")),
			  reader_number(json_get(metrics, "upper_value")));
	reader_add_summary(reader, &entry, measure);
	return true;
}

static bool read_variant(struct reader *reader, const char *benchmark, const cJSON *parameters,
			 const cJSON *measures)
{
	bool muted = text_ends(benchmark, mute_suffix);
	struct strbuf text = STRBUF_INIT;
	const cJSON *metrics;

	if (!cJSON_IsObject(measures))
		return error_set(reader->error, "%s has no object of measures", benchmark);
	strbuf_add(&text, benchmark, strlen(benchmark) - (muted ? strlen(mute_suffix) : 0));
	name_add_parameters(&text, parameters);
	const char *name = strbuf_move_to(&text, &reader->scratch);

	cJSON_ArrayForEach (metrics, measures)
		if (!read_measure(reader, name, muted, metrics))
			return false;
	return true;
}

static bool is_recognised(const cJSON *root)
{
	const cJSON *benchmark, *metrics;

	if (!cJSON_IsObject(root))
		return false;
	cJSON_ArrayForEach (benchmark, root) {
		if (reader_any_has(benchmark, "measures"))
			return true;
		if (cJSON_IsObject(benchmark))
			cJSON_ArrayForEach (metrics, benchmark)
				if (cJSON_IsObject(metrics) &&
				    cJSON_HasObjectItem(metrics, "value"))
					return true;
	}
	return false;
}

enum reading bencher_read(struct reader *reader, const cJSON *root)
{
	const cJSON *benchmark, *variant;
	bool ok = true;

	if (!is_recognised(root))
		return READ_OTHER_FORMAT;
	cJSON_ArrayForEach (benchmark, root) {
		if (!cJSON_IsArray(benchmark)) {
			ok = ok && read_variant(reader, benchmark->string, NULL, benchmark);
			continue;
		}
		cJSON_ArrayForEach (variant, benchmark)
			ok = ok && read_variant(reader, benchmark->string,
						json_get(variant, "parameters"),
						json_get(variant, "measures"));
	}
	return ok ? READ_DONE : READ_FAILED;
}
