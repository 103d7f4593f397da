#include "benchmark/reader.h"

#include <math.h>

#include "base/match.h"
#include "base/text.h"

void result_apply_settings(struct result *result, const struct bench_settings *settings)
{
	struct bench_rule rule = bench_rule_for(settings, &result->names);

	if (rule.better && !(rule.is_broad && result->better))
		result->better = rule.better;
	result->ignored |= bench_ignores(settings, &result->names);
}

static struct result *find_result(struct reader *reader, const struct entry *entry)
{
	struct results *results = reader->results;
	struct arena *arena = &results->arena;
	struct result wanted = {
		.name = entry->name,
		.identity = entry->identity ? entry->identity : entry->name,
		.family = entry->family,
		.main = entry->main,
		.names = { { entry->name, entry->alias },
			   { entry->inherited[0], entry->inherited[1] } },
		.gpu = entry->gpu || !reader->gpu || !*reader->gpu ? entry->gpu : reader->gpu,
		.twin = entry->twin,
		.ignored = entry->ignored,
	};
	const char *unit = entry->unit && *entry->unit
				   ? entry->unit
				   : bench_rule_for(reader->settings, &wanted.names).unit;

	wanted.unit_name = unit ? unit : "";
	wanted.unit = unit_parse(unit);
	const char *key = result_key(&wanted, SAME_HARDWARE, &reader->scratch);

	for (enum origin_kind kind = 0; kind < ORIGIN_KIND_COUNT; kind++) {
		const char *origin = kind == ORIGIN_FILE ? results->file : entry->origins[kind];

		wanted.origins[kind] = origin ? origin : "";
		if (*wanted.origins[kind])
			key = arena_printf(&reader->scratch, "%s\x1f%s", key, origin);
	}
	struct result *result = map_get(&results->by_key, span_of(key));

	reader->entries++;
	if (result)
		return result;
	result = ARENA_NEW(arena, struct result, 1);
	*result = wanted;
	const char **const texts[] = { &result->name,
				       &result->identity,
				       &result->family,
				       &result->main,
				       &result->gpu,
				       &result->unit_name,
				       &result->names.own[NAME_ALIAS],
				       &result->names.inherited[0],
				       &result->names.inherited[1],
				       &result->origins[ORIGIN_DETAILS],
				       &result->origins[ORIGIN_COUNTS] };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = arena_strdup(arena, *texts[i]);
	result->names.own[NAME_AS_READ] = result->name;
	result->better =
		entry->better ? entry->better : unit_better_for(&result->unit, result->name);
	result_apply_settings(result, reader->settings);
	map_keep_first(&results->by_key, span_of(arena_strdup(arena, key)), result);
	ARENA_PUSH(arena, results->all, result);
	return result;
}

struct entry entry_labelled(struct reader *reader, const struct entry *entry, const char *label)
{
	struct entry labelled = *entry;
	const char **const texts[] = { &labelled.name, &labelled.identity, &labelled.family,
				       &labelled.alias };

	for (size_t i = 0; *label && i < COUNT_OF(texts); i++)
		if (*texts[i])
			*texts[i] = arena_printf(&reader->scratch, "%s %s", *texts[i], label);
	return labelled;
}

void entry_belongs_to(struct entry *entry, const struct entry *main)
{
	entry->main = main->identity ? main->identity : main->name;
	entry->inherited[0] = main->name;
	entry->inherited[1] = main->alias;
}

void reader_note(struct reader *reader, struct strings *list, const char *text)
{
	struct results *results = reader->results;

	if (map_get(&results->seen, span_of(text)))
		return;
	text = arena_strdup(&results->arena, text);
	map_keep_first(&results->seen, span_of(text), text);
	ARENA_PUSH(&results->arena, *list, text);
}

bool reader_wants(struct reader *reader, const struct entry *entry, const char *label)
{
	VEC_EACH (rule, reader->settings->rules)
		if (rule->better && strstr(rule->match, label) &&
		    pattern_matches(rule->match, entry->name))
			return true;
	reader_note(reader, &reader->results->unread, label);
	return false;
}

void reader_add_optional(struct reader *reader, const struct entry *main, const cJSON *object,
			 const char *keys, const char *unit)
{
	for (const cJSON *member = json_is(object, cJSON_Object) ? object->child : NULL; member;
	     member = member->next) {
		if (!cJSON_IsNumber(member) || (keys && !words_hold(keys, span_of(member->string))))
			continue;
		struct entry entry = entry_labelled(reader, main, member->string);

		entry_belongs_to(&entry, main);
		entry.unit = unit ? unit : unit_in_heading(member->string, &reader->scratch);
		if (reader_wants(reader, &entry, member->string))
			reader_add_sample(reader, &entry, member->valuedouble);
	}
}

const char *reader_gpu(const cJSON *object)
{
	static const char *const keys[] = { "gpu", "gpu_name", "gpu_model", "device_name" };

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const cJSON *member = json_get(object, keys[i]);
		const char *name = cJSON_IsObject(member) ? json_get_string(member, "name")
							  : json_get_string(object, keys[i]);

		if (name && *name)
			return name;
	}
	return NULL;
}

static void raise_state(struct reader *reader, struct result *result, enum result_state state,
			const char *why)
{
	if (state < result->state || (state == result->state && result->why))
		return;
	struct span rest = span_of(why), line = { 0 };

	span_take_line(&rest, &line);
	result->state = state;
	result->why = line.size
			      ? arena_copy(&reader->results->arena, line.data, text_cut(line, 200))
			      : NULL;
}

/* The factor from the entry's unit to its dimension's. */
static double scale_of(const struct entry *entry, const struct result *result)
{
	bool other = entry->unit && *entry->unit && strcmp(entry->unit, result->unit_name) != 0;

	return other ? unit_parse(entry->unit).scale : result->unit.scale;
}

static bool admit(struct reader *reader, struct result *result, double value)
{
	if (!isfinite(value))
		raise_state(reader, result, RESULT_NOT_FINITE, NULL);
	else if (value < 0 && text_equal(result->unit.dimension, "s"))
		raise_state(reader, result, RESULT_FAILED, "its time is negative");
	else
		raise_state(reader, result, RESULT_MEASURED, NULL);
	return result->state == RESULT_MEASURED;
}

static void add_scaled(struct reader *reader, struct result *result, double value)
{
	if (admit(reader, result, value))
		VEC_PUSH(result->samples, value);
}

void reader_add_sample(struct reader *reader, const struct entry *entry, double value)
{
	struct result *result = find_result(reader, entry);

	add_scaled(reader, result, value * scale_of(entry, result));
}

void reader_add_summary(struct reader *reader, const struct entry *entry, struct measure measure)
{
	if (measure.count == 1 && measure.low == measure.high) {
		reader_add_sample(reader, entry, measure.value);
		return;
	}
	struct result *result = find_result(reader, entry);

	measure = measure_scaled(measure, scale_of(entry, result));
	if (admit(reader, result, measure.value))
		VEC_PUSH(result->summaries, measure);
}

void reader_add_valueless(struct reader *reader, const struct entry *entry, enum result_state state,
			  const char *why)
{
	raise_state(reader, find_result(reader, entry), state, why);
}

void reader_add_ranged(struct reader *reader, const struct entry *entry, double value,
		       struct span range, enum decimal decimal)
{
	static const char *const signs[] = { "\u00b1", "+/-", "+-", "stddev:" };
	struct measure measure = measure_of_value(value);
	struct error ignored;
	double reach;

	range = span_trim(range);
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (span_starts(range, signs[i]))
			range = span_trim(span_from(range, strlen(signs[i])));
	struct span number = { range.data, number_size(range, true) };

	if (number.size && number_parse(number, decimal, &reach, &ignored)) {
		struct span rest = span_trim(span_from(range, number.size));
		struct unit own = unit_parse(entry->unit);
		struct unit unit = unit_parse(arena_copy(&reader->scratch, rest.data, rest.size));

		if (span_is(rest, "%"))
			reach *= fabs(value) / 100;
		else if (rest.size)
			reach *= text_equal(unit.dimension, own.dimension) ? unit.scale / own.scale
									   : 0;
		measure_set_range(&measure, value - reach, value + reach);
	}
	reader_add_summary(reader, entry, measure);
}

double reader_number(const cJSON *value)
{
	struct error ignored;
	double number;

	if (value && cJSON_IsNumber(value))
		return value->valuedouble;
	if (value && cJSON_IsString(value) &&
	    number_parse(span_trim(span_of(value->valuestring)), DECIMAL_UNKNOWN, &number,
			 &ignored))
		return number;
	return NAN;
}

size_t reader_count(const cJSON *value)
{
	double number = reader_number(value);

	return number >= 1 && number < 1e15 ? (size_t)number : 0;
}

bool reader_value(struct reader *reader, const cJSON *object, const char *key, const char *name,
		  double *value)
{
	const char *text = json_get_string(object, key);
	const cJSON *member = json_get(object, key);

	*value = reader_number(member);
	if (text)
		return number_parse(span_trim(span_of(text)), reader->settings->decimal, value,
				    reader->error) ||
		       error_prefix(reader->error, "\"%s\" of %s: ", key, name);
	if (member ? cJSON_IsNumber(member) : cJSON_HasObjectItem(object, key))
		return true;
	return error_set(reader->error, "\"%s\" of %s is %s", key, name,
			 member ? "not a number" : "missing");
}

bool reader_add_samples(struct reader *reader, const struct entry *entry, const cJSON *samples,
			size_t count)
{
	const cJSON *sample;
	size_t found = 0;

	if (!cJSON_IsArray(samples))
		return false;
	cJSON_ArrayForEach (sample, samples) {
		const char *text = cJSON_GetStringValue(sample);
		struct error ignored;
		double value;

		if (text ? !number_parse(span_of(text), DECIMAL_POINT, &value, &ignored)
			 : !cJSON_IsNumber(sample))
			return false;
		found++;
	}
	if (!found || found != count)
		return false;
	struct result *result = find_result(reader, entry);
	double scale = scale_of(entry, result);

	cJSON_ArrayForEach (sample, samples)
		add_scaled(reader, result, reader_number(sample) * scale);
	return true;
}

const char *reader_name(struct reader *reader, const cJSON *object, const char *key, size_t index)
{
	const char *name = json_get_string(object, key);

	if (name && *name)
		return name;
	error_format(reader->error, "result %zu has no \"%s\"", index + 1, key);
	return NULL;
}

bool reader_any_has(const cJSON *array, const char *key)
{
	const cJSON *element;

	if (cJSON_IsArray(array))
		cJSON_ArrayForEach (element, array)
			if (json_get(element, key))
				return true;
	return false;
}

void name_add_parameter(struct strbuf *name, const char *key, const char *value)
{
	char *end;
	double number = strtod(value, &end);

	strbuf_separate(name, " ");
	/* Whole numbers stay as they are, since a double would lose the digits of long ones. */
	if (*end || end == value || !isfinite(number) || !strpbrk(value, ".eE") ||
	    strpbrk(value, "xX"))
		strbuf_printf(name, "%s=%s", key, value);
	else
		strbuf_printf(name, "%s=%.15g", key, number);
}

void name_add_parameters(struct strbuf *name, const cJSON *parameters)
{
	struct arena arena = { 0 };
	struct strings keys = { 0 };
	const cJSON *member;

	if (cJSON_IsObject(parameters))
		cJSON_ArrayForEach (member, parameters)
			ARENA_PUSH(&arena, keys, member->string);
	VEC_SORT(keys, strings_order);
	VEC_EACH (key, keys) {
		member = cJSON_GetObjectItemCaseSensitive(parameters, *key);
		strbuf_printf(name, " %s=%s", *key,
			      cJSON_IsString(member) ? member->valuestring
						     : json_print(&arena, member));
	}
	arena_release(&arena);
}
