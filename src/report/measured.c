#include "report/measured.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

static void add_real(cJSON *object, const char *key, double value)
{
	if (isfinite(value))
		cJSON_AddNumberToObject(object, key, value);
}

cJSON *resources_json(const struct resources *resources)
{
#define RESOURCE_KEY(id, key, words, unit) key,
	static const char *const keys[RESOURCE_COUNT] = { RESOURCES(RESOURCE_KEY) };
	cJSON *amounts = cJSON_CreateObject();

	for (int i = 0; i < RESOURCE_COUNT; i++)
		if (resources->amount[i] != RESOURCE_UNKNOWN)
			add_real(amounts, keys[i], (double)resources->amount[i]);
	return amounts;
}

static void add_timed_side(cJSON *row, const char *key, const struct timed_side *side)
{
	if (isnan(side->seconds))
		return;
	cJSON *object = cJSON_AddObjectToObject(row, key);

	add_real(object, "seconds", side->seconds);
	add_real(object, "uncertainty", side->uncertainty);
	add_real(object, "samples", (double)side->samples);
	add_real(object, "occupancy", side->occupancy > 0 ? side->occupancy : NAN);
}

static void fill_timing(cJSON *object, const struct timing_row *row)
{
	json_add_text(object, "schedule", row->schedule);
	add_real(object, "launch", row->launch ? (double)row->launch : NAN);
	json_add_text(object, "name", row->name);
	json_add_text(object, "status", row_status_names[row->status]);
	add_timed_side(object, "base", &row->base);
	add_timed_side(object, "head", &row->head);
}

static void fill_profile(cJSON *object, const struct profile_row *row)
{
	json_add_text(object, "name", row->name);
	json_add_text(object, "id", row->id);
	add_real(object, "compile_seconds", row->compile_seconds);
	add_real(object, "launches", (double)row->launches);
	add_real(object, "seconds", row->seconds);
	add_real(object, "warp_instructions", row->instructions ? (double)row->instructions : NAN);
	if (row->resources)
		cJSON_AddItemToObject(object, "resources", resources_json(row->resources));
}

static void fill_search(cJSON *object, const struct search_row *row)
{
	json_add_text(object, "name", row->name);
	json_add_text(object, "ranked_by", ranking_names[row->ranked_by]);
	json_add_text(object, "winner", row->head_winner);
	json_add_text(object, "base_winner", row->base_winner);
	cJSON *survivors = cJSON_AddArrayToObject(object, "survivors");
	cJSON *failures = cJSON_AddArrayToObject(object, "failures");

	for (const struct candidate_row *c = row->candidates;
	     c < row->candidates + row->candidate_count; c++) {
		cJSON *candidate = json_add_element(c->reason ? failures : survivors);

		json_add_text(candidate, "name", c->name);
		json_add_text(candidate, "reason", reason_names[c->reason]);
		json_add_text(candidate, "message", c->message);
		if (c->reason)
			cJSON_AddBoolToObject(candidate, "new", c->newly_fails);
		else
			add_real(candidate, "score", c->score);
	}
}

void measured_add_json(cJSON *report, const struct measurements *measured)
{
	cJSON *timings = measured->timings.count ? cJSON_AddArrayToObject(report, "timings") : NULL;
	cJSON *profile = measured->profile.count ? cJSON_AddArrayToObject(report, "profile") : NULL;
	cJSON *searches =
		measured->searches.count ? cJSON_AddArrayToObject(report, "searches") : NULL;

	VEC_EACH (row, measured->timings)
		fill_timing(json_add_element(timings), row);
	VEC_EACH (row, measured->profile)
		fill_profile(json_add_element(profile), row);
	VEC_EACH (row, measured->searches)
		fill_search(json_add_element(searches), row);
}

static void print_amount(FILE *stream, const struct resources *resources, enum resource which)
{
	if (resources && resources->amount[which] != RESOURCE_UNKNOWN)
		fprintf(stream, " %7" PRId64, resources->amount[which]);
	else
		fprintf(stream, " %7s", "-");
}

void measured_print_profile(FILE *stream, const struct measurements *measured)
{
	static const enum resource columns[] = { RESOURCE_REGISTERS, RESOURCE_SPILL_STORES,
						 RESOURCE_SHARED, RESOURCE_SIZE };
	bool timed = measured->timings.count;

	if (!measured->profile.count)
		return;
	fprintf(stream, "%13s launches    regs  spills  shared    size compile ms  kernel\n",
		timed ? "GPU us" : "warp instrs");
	VEC_EACH (row, measured->profile) {
		if (!isnan(row->seconds))
			fprintf(stream, "%13.2f", row->seconds * 1e6);
		else if (row->instructions)
			fprintf(stream, "%13" PRIu64, row->instructions);
		else
			fprintf(stream, "%13s", "-");
		fprintf(stream, " %8zu", row->launches);
		for (size_t i = 0; i < COUNT_OF(columns); i++)
			print_amount(stream, row->resources, columns[i]);
		fprintf(stream, " %10.0f  ", row->compile_seconds * 1e3);
		text_print_safe(stream, row->name, strlen(row->name));
		fputc('\n', stream);
	}
	fputc('\n', stream);
}
