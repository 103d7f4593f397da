/* fields.c - the kinds of value that records hold. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/reader.h"

static bool absent(struct reader *reader, const char *key, enum presence presence)
{
	return presence == OPTIONAL || error_set(reader->error, "\"%s\" is missing", key);
}

bool field_string(struct reader *reader, const cJSON *object, const char *key,
		  enum presence presence, const char **out)
{
	const cJSON *value = json_get(object, key);

	if (!value)
		return absent(reader, key, presence);
	if (!cJSON_IsString(value))
		return error_set(reader->error, "\"%s\" must be a string", key);
	if (!*value->valuestring)
		return presence == OPTIONAL || error_set(reader->error, "\"%s\" is empty", key);
	*out = arena_strdup(reader->arena, value->valuestring);
	return true;
}

bool field_number(struct reader *reader, const cJSON *object, const char *key,
		  enum presence presence, uint64_t limit, uint64_t *out)
{
	const cJSON *value = json_get(object, key);

	if (!value)
		return absent(reader, key, presence);
	bool ok = cJSON_IsString(value) ? dtype_parse(DTYPE_U64, value->valuestring, out)
					: json_to_u64(value, out);

	return (ok && *out <= limit) ||
	       error_set(reader->error, "\"%s\" must be a whole number from 0 to %" PRIu64, key,
			 limit);
}

bool field_bool(struct reader *reader, const cJSON *object, const char *key, bool *out)
{
	const cJSON *value = json_get(object, key);

	if (value && !cJSON_IsBool(value))
		return error_set(reader->error, "\"%s\" must be true or false", key);
	if (value)
		*out = cJSON_IsTrue(value);
	return true;
}

bool field_array(struct reader *reader, const cJSON *object, const char *key,
		 enum presence presence, const cJSON **out)
{
	*out = json_get(object, key);
	if (!*out)
		return absent(reader, key, presence);
	return cJSON_IsArray(*out) || error_set(reader->error, "\"%s\" must be an array", key);
}

bool field_strings(struct reader *reader, const cJSON *object, const char *key, struct strings *out)
{
	const cJSON *array, *item;

	if (!field_array(reader, object, key, OPTIONAL, &array))
		return false;
	cJSON_ArrayForEach (item, array) {
		if (!cJSON_IsString(item))
			return error_set(reader->error, "\"%s\" must hold only strings", key);
		VEC_PUSH(*out, arena_strdup(reader->arena, item->valuestring));
	}
	return true;
}

bool field_origin(struct reader *reader, const cJSON *object, struct origin *out)
{
	const cJSON *origin = json_get(object, "origin");
	uint64_t line = 0;

	if (!origin)
		return true;
	if (!field_string(reader, origin, "file", REQUIRED, &out->file) ||
	    !field_number(reader, origin, "line", OPTIONAL, INT_MAX, &line))
		return error_prefix(reader->error, "\"origin\": ");
	out->line = (unsigned)line;
	return true;
}

bool value_hex(struct reader *reader, const cJSON *value, struct span *out)
{
	struct span hex = span_of(cJSON_GetStringValue(value));
	char *bytes = arena_alloc(reader->arena, hex.size / 2 + 1, 1);
	bool ok = hex.data && hex.size % 2 == 0;

	for (size_t i = 0; ok && i < hex.size; i += 2) {
		int high = text_hex_digit(hex.data[i]), low = text_hex_digit(hex.data[i + 1]);

		ok = high >= 0 && low >= 0;
		bytes[i / 2] = (char)(high * 16 + low);
	}
	*out = (struct span){ bytes, hex.size / 2 };
	return ok || error_set(reader->error, "\"%s\" must be pairs of hex digits", value->string);
}

static bool load_blob(struct reader *reader, const char *hash, struct span *out)
{
	struct strbuf path = STRBUF_INIT, bytes = STRBUF_INIT;

	strbuf_printf(&path, "%s/blobs/%s", reader->folder, hash);
	if (!file_is_regular(path.data) && reader->capture->root) {
		strbuf_release(&path);
		strbuf_printf(&path, "%s/blobs/%s", reader->capture->root, hash);
	}
	bool ok = file_is_regular(path.data)
			  ? file_read(path.data, &bytes, reader->error)
			  : error_set(reader->error, "blobs/%s is missing", hash);
	struct digest digest = digest_of(strbuf_span(&bytes));

	if (ok && strcmp(digest_hex(&digest).text, hash) != 0)
		ok = error_set(reader->error, "blobs/%s is damaged: its SHA-256 is not its name",
			       hash);
	out->size = bytes.size;
	out->data = strbuf_move_to(&bytes, reader->arena);
	strbuf_release(&path);
	return ok;
}

static bool value_blob(struct reader *reader, const char *hash, struct span *out)
{
	if (!hash || strlen(hash) != 64 || hash[strspn(hash, "0123456789abcdef")])
		return error_set(reader->error,
				 "\"blob\" must be a SHA-256 in 64 lower-case hex digits");
	struct span *blob = map_get(&reader->blobs, span_of(hash));

	if (!blob) {
		blob = ARENA_NEW(reader->arena, struct span, 1);
		if (!load_blob(reader, hash, blob))
			return false;
		*map_slot(&reader->blobs, span_of(arena_strdup(reader->arena, hash))) = blob;
	}
	*out = *blob;
	return true;
}

bool value_data(struct reader *reader, const cJSON *value, struct span *out)
{
	if (cJSON_IsString(value)) {
		*out = span_of(arena_strdup(reader->arena, value->valuestring));
		return true;
	}
	if (json_get(value, "hex"))
		return value_hex(reader, json_get(value, "hex"), out);
	if (json_get(value, "blob"))
		return value_blob(reader, json_get_string(value, "blob"), out);
	return error_set(reader->error, "expected a string, {\"hex\": ...} or {\"blob\": ...}");
}

bool field_data(struct reader *reader, const cJSON *object, const char *key, enum presence presence,
		struct span *out)
{
	const cJSON *value = json_get(object, key);

	if (!value)
		return absent(reader, key, presence);
	return value_data(reader, value, out) || error_prefix(reader->error, "\"%s\": ", key);
}

bool value_scalar(struct reader *reader, const cJSON *value, enum dtype dtype, uint64_t *bits)
{
	const char *text = cJSON_GetStringValue(value), *name = dtypes[dtype].name;
	char number[32];

	if (cJSON_IsBool(value) && dtype == DTYPE_BOOL)
		text = cJSON_IsTrue(value) ? "1" : "0";
	if (cJSON_IsNumber(value)) {
		snprintf(number, sizeof number, "%.17g", value->valuedouble);
		text = number;
		/* 2^53 itself may be what 2^53 + 1 was rounded to. */
		if (dtypes[dtype].class != CLASS_FLOAT && dtypes[dtype].size == 8 &&
		    fabs(value->valuedouble) >= 0x1p53)
			return error_set(reader->error,
					 "an %s from 2^53 up must be a string, or it loses digits",
					 name);
	}
	if (!text)
		return error_set(reader->error, "a value of type %s must be a number or a string",
				 name);
	return dtype_parse(dtype, text, bits) ||
	       error_set(reader->error, "%s is not a value of type %s", text, name);
}
