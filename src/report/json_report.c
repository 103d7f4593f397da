#include "report/json_report.h"

#include "base/json.h"
#include "finding/outcome.h"
#include "report/benchmarks.h"
#include "report/explained.h"
#include "report/measured.h"
#include "shard/codec.h"

enum { REPORT_VERSION = 1 };

static void add_count(cJSON *object, const char *key, uint64_t count)
{
	cJSON_AddNumberToObject(object, key, (double)count);
}

static void add_counts(cJSON *object, const char *side, const uint64_t *counts)
{
#define COUNT_KEY(id, key, words) key,
	static const char *const keys[CPU_COUNT_KINDS] = { CPU_COUNTS(COUNT_KEY) };
	cJSON *amounts = cJSON_AddObjectToObject(object, side);

	for (int i = 0; i < CPU_COUNT_KINDS; i++)
		add_count(amounts, keys[i], counts[i]);
}

static void add_measures(cJSON *object, const struct finding *finding)
{
	if (finding->has_change)
		cJSON_AddNumberToObject(object, "change", finding->change);
	if (finding->base_resources && finding->head_resources) {
		cJSON *resources = cJSON_AddObjectToObject(object, "resources");

		cJSON_AddItemToObject(resources, "base", resources_json(finding->base_resources));
		cJSON_AddItemToObject(resources, "head", resources_json(finding->head_resources));
	}
	if (finding->base_launches || finding->head_launches) {
		cJSON *launches = cJSON_AddObjectToObject(object, "launches");

		add_count(launches, "base", finding->base_launches);
		add_count(launches, "head", finding->head_launches);
	}
	if (finding->cost) {
		cJSON *counts = cJSON_AddObjectToObject(object, "counts");

		add_counts(counts, "base", finding->cost->base);
		add_counts(counts, "head", finding->cost->head);
		cJSON_AddBoolToObject(counts, "sampled", finding->cost->sampled);
	}
}

static void fill_entry(cJSON *object, const struct changed_entry *entry)
{
	json_add_text(object, "name", entry->name);
	json_add_text(object, "symbol", entry->symbol);
	json_add_text(object, "message", entry->message);
	cJSON *resources = cJSON_AddObjectToObject(object, "resources");

	if (entry->base)
		cJSON_AddItemToObject(resources, "base", resources_json(entry->base));
	if (entry->head)
		cJSON_AddItemToObject(resources, "head", resources_json(entry->head));
	if (entry->source.file) {
		cJSON *source = cJSON_AddObjectToObject(object, "source");

		json_add_text(source, "file", entry->source.file);
		add_count(source, "line", entry->source.line);
	}
}

static void add_entries(cJSON *object, const struct finding *finding)
{
	cJSON *entries = finding->entry_count ? cJSON_AddArrayToObject(object, "entries") : NULL;

	for (size_t i = 0; i < finding->entry_count; i++)
		fill_entry(json_add_element(entries), &finding->entries[i]);
}

static cJSON *finding_object(const struct finding *finding)
{
	cJSON *object = cJSON_CreateObject();

	json_add_text(object, "kind", finding_kind_name(finding->kind));
	json_add_text(object, "name", finding->name);
	json_add_text(object, "demangled", finding->symbol ? finding->name : NULL);
	json_add_text(object, "schedule", finding->schedule);
	json_add_text(object, "base", finding->base);
	json_add_text(object, "head", finding->head);
	json_add_text(object, "reason", reason_names[finding->reason]);
	json_add_text(object, "inputs", family_names[finding->inputs]);
	cJSON_AddBoolToObject(object, "fails", finding->fails);
	cJSON_AddBoolToObject(object, "accepted", finding->accepted);
	json_add_text(object, "message", finding->message);
	json_add_text(object, "detail", finding->detail);
	if (finding->origin.file) {
		cJSON *origin = cJSON_AddObjectToObject(object, "origin");

		json_add_text(origin, "file", finding->origin.file);
		if (finding->origin.line)
			add_count(origin, "line", finding->origin.line);
	}
	add_measures(object, finding);
	add_entries(object, finding);
	explained_add_evidence(object, finding);
	return object;
}

static void add_totals(cJSON *report, const struct outcome *outcome)
{
	cJSON *kernels = cJSON_AddObjectToObject(report, "kernels");
	cJSON *schedules = cJSON_AddObjectToObject(report, "schedules");
	cJSON *ignored = cJSON_AddObjectToObject(report, "ignored");

	add_count(kernels, "identical", outcome->kernels.identical);
	add_count(kernels, "source", outcome->kernels.source);
	add_count(kernels, "code", outcome->kernels.code);
	add_count(kernels, "broken", outcome->kernels.broken);
	add_count(kernels, "added", outcome->kernels.added);
	add_count(kernels, "removed", outcome->kernels.removed);
	if (outcome->kernels.unjudged)
		add_count(kernels, "unjudged", outcome->kernels.unjudged);
	add_count(schedules, "compared", outcome->schedules.compared);
	add_count(schedules, "launched", outcome->schedules.launched);
	add_count(schedules, "judged", outcome->schedules.judged);
	add_count(ignored, "kernels", outcome->ignored.kernels);
	add_count(ignored, "schedules", outcome->ignored.schedules);
	add_count(ignored, "benchmarks", outcome->ignored.benchmarks);
	add_count(report, "compiled", outcome->kernels.compiled);
}

static void add_results(cJSON *report, const struct outcome *outcome)
{
	cJSON *results = cJSON_AddObjectToObject(report, "results");

	add_count(results, "identical", outcome->results.identical);
	add_count(results, "close", outcome->results.close);
	add_count(results, "different", outcome->results.different);
	add_count(results, "unjudged", outcome->results.unjudged);
	if (!outcome->results.largest.schedule)
		return;
	cJSON *largest = cJSON_AddObjectToObject(report, "largest_error");

	cJSON_AddNumberToObject(largest, "error", outcome->results.largest.error);
	cJSON_AddNumberToObject(largest, "base", outcome->results.largest.base);
	json_add_text(largest, "schedule", outcome->results.largest.schedule);
	json_add_text(largest, "buffer", outcome->results.largest.buffer);
}

static void add_relaid(cJSON *report, const struct outcome *outcome)
{
	cJSON *list = outcome->relaid.count ? cJSON_AddArrayToObject(report, "relaid") : NULL;

	VEC_EACH (buffer, outcome->relaid) {
		cJSON *object = json_add_element(list);

		json_add_text(object, "schedule", buffer->schedule);
		json_add_text(object, "buffer", buffer->buffer);
		json_add_text(object, "role", buffer->is_upload ? "upload" : "scratch");
	}
}

static void add_hard_inputs(cJSON *report, const struct outcome *outcome)
{
	if (!outcome->hard_inputs.tried && !outcome->hard_inputs.dropped.count)
		return;
	cJSON *hard = cJSON_AddObjectToObject(report, "hard_inputs");

	add_count(hard, "tried", outcome->hard_inputs.tried);
	cJSON *list = cJSON_AddArrayToObject(hard, "dropped");

	VEC_EACH (dropped, outcome->hard_inputs.dropped) {
		cJSON *object = json_add_element(list);

		json_add_text(object, "schedule", dropped->schedule);
		json_add_text(object, "inputs", family_names[dropped->family]);
		json_add_text(object, "reason", drop_cause_names[dropped->cause]);
	}
}

static void add_benchmarks(cJSON *report, const struct outcome *outcome)
{
	cJSON *benchmarks = cJSON_AddObjectToObject(report, "benchmarks");

	add_count(benchmarks, "compared", outcome->benchmarks.compared);
	add_count(benchmarks, "judged", outcome->benchmarks.judged);
	cJSON_AddItemToObject(benchmarks, "results", benchmark_rows_json(outcome));
}

cJSON *json_report_build(const struct outcome *outcome)
{
	cJSON *report = cJSON_CreateObject();

	add_count(report, "version", REPORT_VERSION);
	json_add_text(report, "verdict", verdict_name(outcome->verdict));
	json_add_text(report, "why", outcome->why);
	json_add_text(report, "next_step", outcome->next_step);
	json_add_text(report, "device",
		      outcome->device ? device_kind_names[outcome->device] : "none");
	json_add_text(report, "device_name", outcome->device_name);
	json_add_text(report, "compiler", outcome->compiler);
	if (outcome->baseline.description) {
		cJSON *baseline = cJSON_AddObjectToObject(report, "baseline");

		json_add_text(baseline, "commit", outcome->baseline.commit);
		json_add_text(baseline, "run_id", outcome->baseline.run_id);
		json_add_text(baseline, "url", outcome->baseline.url);
	}
	add_totals(report, outcome);
	add_results(report, outcome);
	add_relaid(report, outcome);
	add_hard_inputs(report, outcome);
	cJSON *notes = cJSON_AddArrayToObject(report, "notes");
	cJSON *findings = cJSON_AddArrayToObject(report, "findings");

	VEC_EACH (note, outcome->notes)
		cJSON_AddItemToArray(notes, json_text(note->text));
	VEC_EACH (finding, outcome->findings)
		cJSON_AddItemToArray(findings, finding_object(finding));
	explained_add_summary(report, outcome);
	measured_add_json(report, &outcome->measured);
	add_benchmarks(report, outcome);
	return report;
}

/* The HTML page shows demangled names, but scripts look for those that the capture has. */
static void restore_symbols(cJSON *report, const struct outcome *outcome)
{
	cJSON *object = json_get(report, "findings")->child;

	VEC_EACH (finding, outcome->findings) {
		if (finding->symbol)
			cJSON_ReplaceItemInObjectCaseSensitive(object, "name",
							       json_text(finding->symbol));
		object = object->next;
	}
}

bool json_report_write(const char *path, const struct outcome *outcome, struct error *error)
{
	cJSON *report = json_report_build(outcome);

	restore_symbols(report, outcome);
	if (outcome->sharding.shard.count)
		cJSON_AddItemToObject(report, SHARD_KEY, shard_encode(outcome));
	return json_write_file(path, report, error);
}
