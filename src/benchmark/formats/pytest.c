/* pytest-benchmark's JSON: statistics in seconds per call, and sometimes the samples. */
#include <math.h>

#include "benchmark/reader.h"

/* A normal distribution's interquartile range, in standard deviations. */
static const double normal_iqr = 1.349;

static bool read_benchmark(struct reader *reader, const cJSON *benchmark, size_t index,
			   const char *gpu)
{
	const cJSON *stats = json_get(benchmark, "stats");
	const char *key = json_get(benchmark, "fullname") ? "fullname" : "name";
	struct entry entry = { reader_name(reader, benchmark, key, index), "s", .gpu = gpu };
	size_t rounds = reader_count(json_get(stats, "rounds"));
	const cJSON *data = json_get(stats, "data");
	double value;

	if (!entry.name)
		return false;
	reader_add_optional(reader, &entry, json_get(benchmark, "extra_info"), NULL, NULL);
	if (reader_add_samples(reader, &entry, data,
			       rounds ? rounds : (size_t)cJSON_GetArraySize(data)))
		return true;
	if (!reader_value(reader, stats, cJSON_HasObjectItem(stats, "median") ? "median" : "mean",
			  entry.name, &value))
		return false;
	/* Outliers, which a host timer always has, swell the deviation but not the quartiles. */
	double iqr = reader_number(json_get(stats, "iqr"));
	double deviation = iqr > 0 && rounds >= 10 ? iqr / normal_iqr
						   : reader_number(json_get(stats, "stddev"));
	struct measure measure = measure_of_summary(value, deviation / value, rounds);

	measure_set_range(&measure, reader_number(json_get(stats, "min")),
			  reader_number(json_get(stats, "max")));
	reader_add_summary(reader, &entry, measure);
	return true;
}

enum reading pytest_read(struct reader *reader, const cJSON *root)
{
	const cJSON *benchmarks = json_get(root, "benchmarks"), *benchmark;
	const cJSON *cpu = json_get(json_get(root, "machine_info"), "cpu");
	const char *brand =
		json_get_string(cpu, json_get(cpu, "brand_raw") ? "brand_raw" : "brand");
	size_t index = 0;

	if (!reader_any_has(benchmarks, "stats"))
		return READ_OTHER_FORMAT;
	if (brand)
		reader->results->cpu = arena_strdup(&reader->results->arena, brand);
	cJSON_ArrayForEach (benchmark, benchmarks)
		if (!read_benchmark(reader, benchmark, index++,
				    reader_gpu(json_get(root, "machine_info"))))
			return READ_FAILED;
	return READ_DONE;
}
