#include "report/built.h"

#include <inttypes.h>

#include "report/measured.h"
#include "report/totals.h"

enum { MOST_GROWN = 10, LONGEST_NAME = 60 };

void built_add_archs(struct strbuf *out, const struct finding *finding)
{
	const struct arch_change *rows = finding->archs;

	for (size_t i = 0; finding->arch_count > 1 && i < finding->arch_count; i++) {
		bool goes_on = i + 1 < finding->arch_count &&
			       text_equal(rows[i].change, rows[i + 1].change);

		strbuf_puts(out, rows[i].arch);
		if (goes_on)
			strbuf_puts(out, ", ");
		else
			strbuf_printf(out, ": %s\n", rows[i].change);
	}
}

static void add_size(struct strbuf *out, uint64_t bytes)
{
	if (bytes < 1000000)
		strbuf_printf(out, "%.1f kB", (double)bytes / 1e3);
	else
		strbuf_printf(out, "%.1f MB", (double)bytes / 1e6);
}

void built_add_size(struct strbuf *out, const struct outcome *outcome)
{
	uint64_t base = outcome->device_code_size[0], head = outcome->device_code_size[1];

	if (base != head) {
		add_size(out, base);
		strbuf_puts(out, " -> ");
	}
	if (base || head)
		add_size(out, head);
	if (!base || base == head)
		return;
	strbuf_puts(out, " (");
	total_add_change(out, &(struct total){ .base = base, .head = head });
	strbuf_putc(out, ')');
}

/* Over all its architectures. */
static int64_t growth_of(const struct finding *finding)
{
	int64_t growth = 0;

	for (size_t i = 0; finding->kind == FINDING_CODE && i < finding->arch_count; i++) {
		const struct arch_change *row = &finding->archs[i];

		if (row->base_resources && row->head_resources)
			growth += (int32_t)row->head_resources->amount[RESOURCE_SIZE] -
				  (int64_t)(int32_t)row->base_resources->amount[RESOURCE_SIZE];
	}
	return growth;
}

/* Returns how many. */
static size_t find_grown(const struct outcome *outcome, const struct finding *grown[MOST_GROWN + 1])
{
	size_t count = 0;

	VEC_EACH (finding, outcome->findings) {
		int64_t growth = growth_of(finding);
		size_t at = count;

		if (growth <= 0)
			continue;
		for (; at && growth_of(grown[at - 1]) < growth; at--)
			grown[at] = grown[at - 1];
		grown[at] = finding;
		count = MIN_OF(count + 1, MOST_GROWN);
	}
	return count;
}

void built_add_grown(struct strbuf *out, const struct outcome *outcome, size_t most_names)
{
	const struct finding *grown[MOST_GROWN + 1];
	size_t count = outcome_count(outcome, FINDING_CODE) > 1 ? find_grown(outcome, grown) : 0;

	for (size_t i = 0; i < MIN_OF(count, most_names); i++) {
		const char *name = grown[i]->name;
		size_t size = text_cut(span_of(name), LONGEST_NAME);

		strbuf_separate(out, ", ");
		strbuf_printf(out, "%.*s%s (+%" PRId64 " B)", (int)size, name,
			      name[size] ? "..." : "", growth_of(grown[i]));
	}
}

static void fill_row(cJSON *object, const struct arch_change *row)
{
	json_add_text(object, "arch", row->arch);
	json_add_text(object, "change", row->change);
	if (row->base_resources && row->head_resources) {
		cJSON *resources = cJSON_AddObjectToObject(object, "resources");

		cJSON_AddItemToObject(resources, "base", resources_json(row->base_resources));
		cJSON_AddItemToObject(resources, "head", resources_json(row->head_resources));
	}
	if (row->occupancy[0] >= 0 && row->occupancy[1] >= 0) {
		cJSON *occupancy = cJSON_AddObjectToObject(object, "occupancy");

		cJSON_AddNumberToObject(occupancy, "base", row->occupancy[0]);
		cJSON_AddNumberToObject(occupancy, "head", row->occupancy[1]);
	}
}

void built_add_finding(cJSON *object, const struct finding *finding)
{
	json_add_text(object, "signature", finding->signature);
	json_add_text(object, "template", finding->template_name);
	if (!finding->arch_count)
		return;
	cJSON *names = cJSON_AddArrayToObject(object, "archs");
	cJSON *rows = cJSON_AddArrayToObject(object, "by_arch");

	for (size_t i = 0; i < finding->arch_count; i++) {
		cJSON_AddItemToArray(names, json_text(finding->archs[i].arch));
		fill_row(json_add_element(rows), &finding->archs[i]);
	}
}

void built_add_summary(cJSON *report, const struct outcome *outcome)
{
	const struct finding *grown[MOST_GROWN + 1];

	if (!outcome->device_code_size[0] && !outcome->device_code_size[1])
		return;
	cJSON *object = cJSON_AddObjectToObject(report, "device_code");

	cJSON_AddNumberToObject(object, "base", (double)outcome->device_code_size[0]);
	cJSON_AddNumberToObject(object, "head", (double)outcome->device_code_size[1]);
	cJSON *indexes = cJSON_AddArrayToObject(object, "grew_most");

	for (size_t i = 0, count = find_grown(outcome, grown); i < count; i++)
		cJSON_AddItemToArray(
			indexes, cJSON_CreateNumber((double)(grown[i] - outcome->findings.items)));
}
