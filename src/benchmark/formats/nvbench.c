/* NVBench's JSON: a state per device and combination of axis values. The value is the cold mean,
 * and the batch mean is a further measurement.
 *
 * Before 2022, states, summaries and axis values were objects keyed by name, not arrays.
 */
#include <math.h>

#include "base/text.h"
#include "benchmark/reader.h"

/* The first whose mean a state has is used. */
static const struct statistic {
	const char *suffix; /* keeps unlike times from being compared */
	const char *mean, *noise, *count;
} statistics[] = {
	{ "", "nv/cold/time/gpu/mean", "nv/cold/time/gpu/stdev/relative", "nv/cold/sample_size" },
	{ "", "Average GPU Time (Cold)", "GPU Relative Standard Deviation (Cold)",
	  "Number of Samples (Cold)" },
	{ "", "nv/cpu_only/time/cpu/mean", "nv/cpu_only/time/cpu/stdev/relative",
	  "nv/cpu_only/sample_size" },
	{ " (batch)", "nv/batch/time/gpu/mean", "", "" },
	{ " (batch)", "Average GPU Time (Batch)", "", "" },
};

/* An array's element whose `key` is `name`, or an object's member of that name. */
static const cJSON *find_named(const cJSON *list, const char *key, const char *name)
{
	const cJSON *element;

	if (!cJSON_IsArray(list))
		return json_get(list, name);
	cJSON_ArrayForEach (element, list)
		if (text_equal(json_get_string(element, key), name))
			return element;
	return NULL;
}

static const cJSON *summary_value(const cJSON *state, const char *tag)
{
	const cJSON *summary = find_named(json_get(state, "summaries"), "tag", tag);
	const cJSON *data = json_get(summary, "data");

	return json_get(find_named(data ? data : summary, "name", "value"), "value");
}

static bool runs_on(const cJSON *benchmark, double id)
{
	const cJSON *ids = json_get(benchmark, "devices"), *used;

	cJSON_ArrayForEach (used, ids)
		if (reader_number(used) == id)
			return true;
	return !ids;
}

/* Indexes change with CUDA_VISIBLE_DEVICES, so a device is its model, and its place among the
 * devices of that model which the benchmark uses. */
static void find_device(struct entry *entry, const cJSON *devices, const cJSON *benchmark,
			double id)
{
	const cJSON *device;

	cJSON_ArrayForEach (device, devices)
		if (reader_number(json_get(device, "id")) == id)
			entry->gpu = json_get_string(device, "name");
	cJSON_ArrayForEach (device, devices) {
		double other = reader_number(json_get(device, "id"));

		entry->twin += other < id && runs_on(benchmark, other) &&
			       text_equal(json_get_string(device, "name"), entry->gpu);
	}
}

/* The state's own name will not do: it rounds floats, so that two may collide. */
static const char *describe_axes(struct reader *reader, const cJSON *state)
{
	struct strbuf text = STRBUF_INIT;
	const cJSON *axis;

	cJSON_ArrayForEach (axis, json_get(state, "axis_values")) {
		const char *name = axis->string ? axis->string : json_get_string(axis, "name");
		const char *value = json_get_string(axis, "value");

		if (!value)
			value = arena_printf(&reader->scratch, "%.17g",
					     reader_number(json_get(axis, "value")));
		name_add_parameter(&text, name ? name : "", value);
	}
	const char *axes = arena_printf(&reader->scratch, "%s%s", text.size ? " " : "", text.data);

	strbuf_release(&text);
	return axes;
}

static void add_further(struct reader *reader, const struct entry *main, const cJSON *state)
{
	const cJSON *summary;

	for (size_t i = 0; i < COUNT_OF(statistics); i++) {
		const cJSON *mean = summary_value(state, statistics[i].mean);

		if (!*statistics[i].suffix || !mean)
			continue;
		struct entry entry = entry_labelled(reader, main, statistics[i].suffix + 1);

		entry_belongs_to(&entry, main);
		reader_add_sample(reader, &entry, reader_number(mean));
	}
	cJSON_ArrayForEach (summary, json_get(state, "summaries")) {
		const char *tag = json_get_string(summary, "tag"),
			   *name = json_get_string(summary, "name");
		bool is_read = false;

		for (size_t i = 0; i < COUNT_OF(statistics); i++)
			is_read |= text_equal(tag, statistics[i].mean);
		if (!tag || !name || is_read || json_get(summary, "hide") ||
		    strstr(tag, "/stdev/") || text_ends(tag, "/sample_size"))
			continue;
		struct entry entry = entry_labelled(reader, main, name);

		entry_belongs_to(&entry, main);
		entry.unit = text_equal(json_get_string(summary, "hint"), "duration") ? "s" : NULL;
		if (reader_wants(reader, &entry, name))
			reader_add_sample(reader, &entry, reader_number(summary_value(state, tag)));
	}
}

static void read_state(struct reader *reader, const cJSON *root, const cJSON *benchmark,
		       const char *name, const cJSON *state)
{
	const struct statistic *statistic = NULL;
	double id = reader_number(json_get(state, "device"));
	const char *reason = json_get_string(state, "skip_reason");
	struct entry entry = { .unit = "s" };

	for (size_t i = 0; i < COUNT_OF(statistics) && !statistic; i++)
		if (summary_value(state, statistics[i].mean))
			statistic = &statistics[i];
	const char *axes = arena_printf(&reader->scratch, "%s%s", describe_axes(reader, state),
					statistic ? statistic->suffix : "");

	entry.name = entry.identity = arena_printf(&reader->scratch, "%s%s", name, axes);
	if (id >= 0)
		entry.name = arena_printf(&reader->scratch, "%s Device=%.0f%s", name, id, axes);
	find_device(&entry, json_get(root, "devices"), benchmark, id);
	if (cJSON_IsTrue(json_get(state, "is_skipped")))
		reader_add_valueless(reader, &entry,
				     reason && text_starts(reason, "Unexpected error")
					     ? RESULT_FAILED
					     : RESULT_SKIPPED,
				     reason);
	else if (!statistic)
		reader_add_valueless(reader, &entry, RESULT_NOT_FINITE, "it records no mean time");
	else
		reader_add_summary(
			reader, &entry,
			measure_of_summary(reader_number(summary_value(state, statistic->mean)),
					   reader_number(summary_value(state, statistic->noise)),
					   reader_count(summary_value(state, statistic->count))));
	if (statistic && !*statistic->suffix)
		add_further(reader, &entry, state);
}

enum reading nvbench_read(struct reader *reader, const cJSON *root)
{
	const cJSON *benchmarks = json_get(root, "benchmarks"), *benchmark, *state;
	const cJSON *version = json_get(json_get(json_get(root, "meta"), "version"), "json");
	size_t index = 0, major = reader_count(json_get(version, "major"));

	if (!reader_any_has(benchmarks, "states"))
		return READ_OTHER_FORMAT;
	if (major > 1) {
		error_format(reader->error, "NVBench's JSON version %zu is newer than kreplay",
			     major);
		return READ_FAILED;
	}
	cJSON_ArrayForEach (benchmark, benchmarks) {
		const char *name = reader_name(reader, benchmark, "name", index++);

		if (!name)
			return READ_FAILED;
		cJSON_ArrayForEach (state, json_get(benchmark, "states"))
			read_state(reader, root, benchmark, name, state);
	}
	return READ_DONE;
}
