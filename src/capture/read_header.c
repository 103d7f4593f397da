/* read_header.c - the "capture" record. A capture's files must agree on what it says. */
#include <stdio.h>

#include "base/partition.h"
#include "base/text.h"
#include "capture/reader.h"

static bool check_version(struct reader *reader, const cJSON *record)
{
	const cJSON *requirements, *requirement;
	uint64_t version;

	if (!field_number(reader, record, "version", REQUIRED, UINT32_MAX, &version))
		return false;
	if (version != CAPTURE_VERSION)
		return error_set(reader->error,
				 "format version %u is unknown: this kreplay reads %d%s",
				 (unsigned)version, CAPTURE_VERSION, version ? "; upgrade it" : "");
	if (!field_array(reader, record, "requires", OPTIONAL, &requirements))
		return false;
	cJSON_ArrayForEach (requirement, requirements) {
		const char *feature = cJSON_GetStringValue(requirement);

		if (text_equal(feature, FEATURE_TENSOR_MAPS))
			continue;
		if (!text_equal(feature, FEATURE_REGENERATED))
			return error_set(reader->error,
					 "it requires '%s', which this kreplay lacks; upgrade it",
					 feature ? feature : "a feature");
		reader->capture->regenerated = true;
	}
	return true;
}

/* Versions may be structured; they are only compared and shown. */
static const char *as_text(struct reader *reader, const cJSON *value)
{
	return json_is(value, cJSON_String) ? arena_strdup(reader->arena, value->valuestring)
					    : json_print(reader->arena, value);
}

static bool join_descriptions(struct reader *reader, const cJSON *record)
{
	struct capture *capture = reader->capture;
	const struct {
		const char *key, **kept;
		bool must_agree;
	} rows[] = {
		{ "producer", &capture->producer, false },
		{ "driver", &capture->driver, false },
		{ "device", &capture->device, false },
		{ "compiler", &capture->compiler, false },
		{ "commit", &capture->commit, true },
		{ "variant", &capture->variant, true },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		const char *text = as_text(reader, json_get(record, rows[i].key));
		const char *kept = *rows[i].kept;

		if (text && kept && rows[i].must_agree && !text_equal(text, kept))
			return error_set(
				reader->error,
				"this file has the %s '%s', but another file of the capture has the %s '%s'",
				rows[i].key, text, rows[i].key, kept);
		text_keep_least(rows[i].kept, text);
	}
	return true;
}

static bool join_part(struct reader *reader, const char *part)
{
	struct capture *capture = reader->capture;
	struct partition partition;

	if (!partition_parse(&partition, part, reader->error))
		return error_prefix(reader->error, "\"part\" is '%s': ", part);
	if (!capture->part_count) {
		capture->part_count = partition.count;
		capture->parts_seen = ARENA_NEW(reader->arena, bool, partition.count);
	}
	if (partition.count != capture->part_count)
		return error_set(
			reader->error,
			"this file is part %s, but another file says that the capture has %u parts",
			part, capture->part_count);
	capture->parts_seen[partition.index - 1] = true;
	return true;
}

bool record_read_header(struct reader *reader, const cJSON *record)
{
	const cJSON *exit_status = json_get(record, "exit_status");
	const char *part = NULL;
	bool partial = false;
	uint64_t status = 0;

	if (!check_version(reader, record) || !join_descriptions(reader, record) ||
	    !field_flag(reader, record, "partial", OPTIONAL, &partial) ||
	    !field_text(reader, record, "part", OPTIONAL, &part) ||
	    (part && !join_part(reader, part)))
		return false;
	if (exit_status && !value_scalar(reader, exit_status, DTYPE_I32, &status))
		return error_prefix(reader->error, "\"exit_status\": ");
	reader->capture->partial |= partial;
	if (status)
		reader->capture->exit_status = (int)status;
	return true;
}
