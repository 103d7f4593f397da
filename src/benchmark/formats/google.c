/* Google Benchmark's JSON: a row per repetition, then rows of aggregates. The value is real_time,
 * and each counter is a further measurement. */
#include <math.h>

#include "base/match.h"
#include "base/text.h"
#include "benchmark/reader.h"

/* What the aggregate rows of one benchmark say. They count only if it has no others. */
struct aggregates {
	struct entry entry;
	bool has_repetitions, has_mean, has_median;
	double mean, median, stddev;
	size_t count;
};

struct benchmarks {
	struct map by_name;
	VEC(struct aggregates *) all;
};

static struct aggregates *aggregates_of(struct reader *reader, struct benchmarks *benchmarks,
					const struct entry *entry)
{
	void **slot = map_slot(&benchmarks->by_name, span_of(entry->name));

	if (!*slot) {
		struct aggregates *fresh = ARENA_NEW(&reader->scratch, struct aggregates, 1);

		*fresh = (struct aggregates){ *entry, .stddev = NAN };
		ARENA_PUSH(&reader->scratch, benchmarks->all, fresh);
		*slot = fresh;
	}
	return *slot;
}

/* Before run_type, only a suffix on the name of an earlier row marked an aggregate. */
static bool is_old_aggregate(const struct benchmarks *benchmarks, const cJSON *row,
			     const char *name)
{
	const char *suffix = strrchr(name, '_');

	return !json_get(row, "run_type") && suffix &&
	       word_is_among(span_of(suffix), "_mean _median _stddev") &&
	       map_get(&benchmarks->by_name, (struct span){ name, (size_t)(suffix - name) });
}

static void note_aggregate(struct aggregates *aggregates, const cJSON *row, double value)
{
	const char *name = json_get_string(row, "aggregate_name");

	if (text_equal(name, "mean")) {
		aggregates->has_mean = true;
		aggregates->mean = value;
	} else if (text_equal(name, "median")) {
		aggregates->has_median = true;
		aggregates->median = value;
	} else if (text_equal(name, "stddev")) {
		aggregates->stddev = value;
	}
	aggregates->count = reader_count(json_get(row, "repetitions"));
}

static void add_run(struct reader *reader, struct aggregates *aggregates, const struct entry *entry,
		    const cJSON *row, double value)
{
	if (text_equal(json_get_string(row, "run_type"), "aggregate")) {
		note_aggregate(aggregates, row, value);
	} else {
		reader_add_sample(reader, entry, value);
		aggregates->has_repetitions = true;
	}
}

static void read_counters(struct reader *reader, struct benchmarks *benchmarks,
			  const struct entry *main, const cJSON *row)
{
	static const char no_counters[] =
		"family_index per_family_instance_index repetitions repetition_index threads iterations real_time";

	for (const cJSON *member = row->child; member; member = member->next) {
		const char *key = member->string;

		if (!cJSON_IsNumber(member) || words_hold(no_counters, span_of(key)))
			continue;
		struct entry entry = entry_labelled(reader, main, key);

		entry_belongs_to(&entry, main);
		if (!text_equal(key, "cpu_time"))
			entry.unit = unit_in_heading(key, &reader->scratch);
		/* A counter is a sum over the iterations unless its author asked otherwise, so a
		 * size says nothing of its direction. */
		if (text_equal(unit_parse(entry.unit).dimension, "byte"))
			entry.unit = NULL;
		/* Around a GPU's work, the host's time is only that of the launch. */
		if (!text_equal(key, "cpu_time") || reader_wants(reader, &entry, key))
			add_run(reader, aggregates_of(reader, benchmarks, &entry), &entry, row,
				member->valuedouble);
	}
}

static bool read_row(struct reader *reader, struct benchmarks *benchmarks, const cJSON *row,
		     size_t index, const char *gpu)
{
	const char *key = json_get(row, "run_name") ? "run_name" : "name";
	const char *unit = json_get_string(row, "time_unit");
	struct entry entry = { reader_name(reader, row, key, index), unit ? unit : "ns",
			       .gpu = gpu };
	bool failed = cJSON_IsTrue(json_get(row, "error_occurred"));
	double value;

	if (!entry.name)
		return false;
	if (json_get(row, "big_o") || json_get(row, "rms") ||
	    is_old_aggregate(benchmarks, row, entry.name))
		return true;
	struct aggregates *aggregates = aggregates_of(reader, benchmarks, &entry);

	if (failed || cJSON_IsTrue(json_get(row, "skipped"))) {
		reader_add_valueless(
			reader, &entry, failed ? RESULT_FAILED : RESULT_SKIPPED,
			json_get_string(row, failed ? "error_message" : "skip_message"));
		aggregates->has_repetitions = true;
		return true;
	}
	if (!reader_value(reader, row, "real_time", entry.name, &value))
		return false;
	add_run(reader, aggregates, &entry, row, value);
	read_counters(reader, benchmarks, &entry, row);
	return true;
}

static void add_aggregates(struct reader *reader, const struct aggregates *aggregates)
{
	double value = aggregates->has_median ? aggregates->median : aggregates->mean;

	if (aggregates->has_median || aggregates->has_mean)
		reader_add_summary(
			reader, &aggregates->entry,
			measure_of_summary(value, aggregates->stddev / value, aggregates->count));
	else
		reader_add_valueless(reader, &aggregates->entry, RESULT_SKIPPED,
				     "it has aggregates, but no mean or median");
}

/* The clock rate is left out: it is a reading, and differs from run to run. */
static void describe_host(struct reader *reader, const cJSON *context)
{
	struct strbuf text = STRBUF_INIT;
	size_t cores = reader_count(json_get(context, "num_cpus"));
	const cJSON *cache;

	if (!cores)
		return;
	strbuf_printf(&text, "%zu CPU%s", cores, text_plural(cores));
	cJSON_ArrayForEach (cache, json_get(context, "caches"))
		if (reader_count(json_get(cache, "level")) > 1)
			strbuf_printf(&text, ", L%zu %zu KiB",
				      reader_count(json_get(cache, "level")),
				      reader_count(json_get(cache, "size")) / 1024);
	reader->results->cpu = strbuf_move_to(&text, &reader->results->arena);
}

enum reading google_read(struct reader *reader, const cJSON *root)
{
	const cJSON *rows = json_get(root, "benchmarks"), *context = json_get(root, "context"),
		    *row;
	/* The library knows no GPU, but AddCustomContext() is commonly given it. */
	const char *gpu = reader_gpu(context);
	struct benchmarks benchmarks = { 0 };
	size_t index = 0;
	bool ok = true;

	if (!cJSON_IsArray(rows) ||
	    (!context && rows->child && !reader_any_has(rows, "real_time") &&
	     !reader_any_has(rows, "run_type")))
		return READ_OTHER_FORMAT;
	describe_host(reader, context);
	cJSON_ArrayForEach (row, rows)
		ok = ok && read_row(reader, &benchmarks, row, index++, gpu);
	VEC_EACH (aggregates, benchmarks.all)
		if (!(*aggregates)->has_repetitions)
			add_aggregates(reader, *aggregates);
	map_release(&benchmarks.by_name);
	return ok ? READ_DONE : READ_FAILED;
}
