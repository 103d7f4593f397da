/* read_tensor_map.c - a pointer's "tensor_map". Whether it can be encoded is the driver's to say.
 */
#include <math.h>

#include "base/text.h"
#include "capture/reader.h"

static bool read_choice(struct reader *reader, const cJSON *json, struct tensor_map *map,
			const struct tensor_map_field *field)
{
	const char *word = field->words[0];
	bool is_dtype = field->offset == offsetof(struct tensor_map, dtype);

	if (!field_word(reader, json, field->key, is_dtype ? REQUIRED : OPTIONAL, &word))
		return false;
	for (int64_t i = 0; field->words[i]; i++) {
		*tensor_map_values(map, field) = i;
		if (text_equal(word, field->words[i]))
			return true;
	}
	return error_set(reader->error, "\"%s\" is '%s', which this kreplay does not know",
			 field->key, word);
}

static bool read_numbers(struct reader *reader, const cJSON *json, struct tensor_map *map,
			 const struct tensor_map_field *field)
{
	const cJSON *given = json_get(json, field->key);
	const cJSON *item = json_is(given, cJSON_Array) ? given->child : given;
	size_t count = tensor_map_count(map, field);
	int64_t *values = tensor_map_values(map, field);
	/* The driver takes sizes and strides in 64 bits, and the rest in 32. */
	double most = values == map->sizes || values == map->strides ? 0x1p48 : INT32_MAX;
	double least = field->extent == EXTENT_CORNER ? -most : 0;
	bool ok = json_is(given, cJSON_Array) ? (size_t)cJSON_GetArraySize(given) == count
					      : count == (given != NULL);

	if (!given && values == map->element_strides) {
		while (count)
			values[--count] = 1;
		return true;
	}
	for (size_t i = 0; ok && i < count; i++, item = item->next) {
		ok = cJSON_IsNumber(item) && item->valuedouble >= least &&
		     item->valuedouble <= most && item->valuedouble == floor(item->valuedouble);
		values[i] = ok ? (int64_t)item->valuedouble : 0;
	}
	return ok || error_set(reader->error,
			       "\"%s\" must be %zu whole number%s from %.0f to %.0f in this map",
			       field->key, count, text_plural(count), least, most);
}

static bool read_fields(struct reader *reader, const cJSON *json, struct tensor_map *map)
{
	const cJSON *sizes;

	if (!field_array(reader, json, "sizes", REQUIRED, &sizes))
		return false;
	map->rank = cJSON_GetArraySize(sizes);
	if (!tensor_map_is_known(map))
		return error_set(reader->error, "\"sizes\" must be 1 to %d numbers",
				 TENSOR_MAP_MOST_RANK);
	for (const struct tensor_map_field *field = tensor_map_fields; field->key; field++)
		if (!(field->words ? read_choice : read_numbers)(reader, json, map, field))
			return false;
	return true;
}

bool field_tensor_map(struct reader *reader, const cJSON *object, enum field_rule rule,
		      const struct tensor_map **out)
{
	const cJSON *json = json_get(object, "tensor_map");

	if (!json)
		return rule == OPTIONAL || error_set(reader->error, "\"tensor_map\" is missing");
	struct tensor_map *map = ARENA_NEW(reader->arena, struct tensor_map, 1);

	*out = map;
	return read_fields(reader, json, map) || error_prefix(reader->error, "\"tensor_map\": ");
}
