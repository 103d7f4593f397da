/* hyperfine's JSON: each command's times in seconds, which include those of runs that failed. */
#include "benchmark/reader.h"

static const char *find_failure(struct reader *reader, const cJSON *result)
{
	const cJSON *code;

	cJSON_ArrayForEach (code, json_get(result, "exit_codes")) {
		if (cJSON_IsNull(code))
			return "a signal ended it";
		if (reader_number(code) != 0)
			return arena_printf(&reader->scratch, "exit status %.0f",
					    reader_number(code));
	}
	return NULL;
}

/* Parameters are usually spelt out in the command, and then add nothing to its name. */
static bool spells_out(const char *command, const cJSON *parameters)
{
	const cJSON *parameter;

	cJSON_ArrayForEach (parameter, parameters)
		if (!cJSON_IsString(parameter) || !strstr(command, parameter->valuestring))
			return false;
	return true;
}

static bool read_result(struct reader *reader, const cJSON *result, size_t index)
{
	const char *command = reader_name(reader, result, "command", index);
	const cJSON *times = json_get(result, "times"),
		    *parameters = json_get(result, "parameters");
	const char *failure = find_failure(reader, result);
	struct strbuf identity = STRBUF_INIT;
	struct entry entry = { .unit = "s" };
	double value;

	if (!command)
		return false;
	strbuf_puts(&identity, command);
	name_add_parameters(&identity, parameters);
	entry.identity = strbuf_move_to(&identity, &reader->scratch);
	entry.name = spells_out(command, parameters) ? command : entry.identity;
	if (failure) {
		reader_add_valueless(reader, &entry, RESULT_FAILED, failure);
		return true;
	}
	reader_add_optional(reader, &entry, result, "user system", "s");
	if (reader_add_samples(reader, &entry, times, (size_t)cJSON_GetArraySize(times)))
		return true;
	if (!reader_value(reader, result, cJSON_HasObjectItem(result, "median") ? "median" : "mean",
			  entry.name, &value))
		return false;
	reader_add_summary(
		reader, &entry,
		measure_of_summary(value, reader_number(json_get(result, "stddev")) / value, 0));
	return true;
}

enum reading hyperfine_read(struct reader *reader, const cJSON *root)
{
	const cJSON *results = json_get(root, "results"), *result;
	size_t index = 0;

	if (!cJSON_IsArray(results) || (results->child && !reader_any_has(results, "command")))
		return READ_OTHER_FORMAT;
	cJSON_ArrayForEach (result, results)
		if (!read_result(reader, result, index++))
			return READ_FAILED;
	return READ_DONE;
}
