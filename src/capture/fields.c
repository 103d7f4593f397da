/* fields.c - the kinds of value that records hold. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/reader.h"

static bool absent(struct reader *reader, const char *key, enum field_rule rule)
{
	return !(rule & REQUIRED) || error_set(reader->error, "\"%s\" is missing", key);
}

bool field_word(struct reader *reader, const cJSON *object, const char *key, enum field_rule rule,
		const char **out)
{
	const cJSON *value = json_get(object, key);

	if (!value)
		return absent(reader, key, rule);
	if (!json_is(value, cJSON_String))
		return error_set(reader->error, "\"%s\" must be a string", key);
	if (!*value->valuestring)
		return !(rule & REQUIRED) || error_set(reader->error, "\"%s\" is empty", key);
	*out = value->valuestring;
	return true;
}

FIELD_READER(text)
{
	const char *word = NULL;
	bool ok = field_word(reader, object, key, rule, &word);

	if (word)
		*out = arena_strdup(reader->arena, word);
	return ok;
}

bool field_number(struct reader *reader, const cJSON *object, const char *key, enum field_rule rule,
		  uint64_t limit, uint64_t *out)
{
	const cJSON *value = json_get(object, key);

	if (!value)
		return absent(reader, key, rule);
	bool ok = json_is(value, cJSON_String) ? dtype_parse(DTYPE_U64, value->valuestring, out)
					       : json_to_u64(value, out);

	return (ok && *out <= limit) ||
	       error_set(reader->error, "\"%s\" must be a whole number from 0 to %" PRIu64, key,
			 limit);
}

FIELD_READER(flag)
{
	const cJSON *value = json_get(object, key);

	if (!value)
		return absent(reader, key, rule);
	*out = cJSON_IsTrue(value);
	return cJSON_IsBool(value) || error_set(reader->error, "\"%s\" must be true or false", key);
}

FIELD_READER(size)
{
	return field_number(reader, object, key, rule, LARGEST_BUFFER, out);
}

FIELD_READER(int)
{
	uint64_t number = *out;
	bool ok = field_number(reader, object, key, rule, INT32_MAX, &number);

	*out = (uint32_t)number;
	return ok;
}

FIELD_READER(dtype)
{
	const char *name = NULL;

	if (!field_word(reader, object, key, rule, &name))
		return false;
	*out = name ? dtype_named(span_of(name)) : *out;
	return *out != DTYPE_COUNT || error_set(reader->error, "unknown dtype '%s'", name);
}

FIELD_READER(dimensions)
{
	const cJSON *array;

	if (!field_array(reader, object, key, rule, &array))
		return false;
	const cJSON *value = array ? array->child : NULL;
	bool ok = value;

	for (int i = 0; ok && i < 3; i++) {
		uint64_t size = 1;

		ok = (!value || json_to_u64(value, &size)) && size >= 1 && size <= UINT32_MAX;
		(*out)[i] = (uint32_t)size;
		value = value ? value->next : NULL;
	}
	return !array || (ok && !value) ||
	       error_set(reader->error, "\"%s\" must be one to three whole numbers from 1 to %u",
			 key, UINT32_MAX);
}

bool field_array(struct reader *reader, const cJSON *object, const char *key, enum field_rule rule,
		 const cJSON **out)
{
	*out = json_get(object, key);
	if (!*out)
		return absent(reader, key, rule);
	return json_is(*out, cJSON_Array) ||
	       error_set(reader->error, "\"%s\" must be an array", key);
}

FIELD_READER(strings)
{
	const cJSON *array, *item;

	if (!field_array(reader, object, key, rule, &array))
		return false;
	if (array && array->child)
		out->items = ARENA_NEW(reader->arena, const char *, cJSON_GetArraySize(array));
	cJSON_ArrayForEach (item, array) {
		if (!cJSON_IsString(item))
			return error_set(reader->error, "\"%s\" must hold only strings", key);
		out->items[out->count++] = arena_strdup(reader->arena, item->valuestring);
	}
	return true;
}

FIELD_READER(origin)
{
	const cJSON *origin = json_get(object, key);

	if (!origin)
		return absent(reader, key, rule);
	return (field_text(reader, origin, "file", REQUIRED, &out->file) &&
		field_int(reader, origin, "line", OPTIONAL, &out->line)) ||
	       error_prefix(reader->error, "\"%s\": ", key);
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

static bool read_blob_file(struct reader *reader, const char *name, struct strbuf *bytes)
{
	struct strbuf path = STRBUF_INIT;

	strbuf_printf(&path, "%s/blobs/%s", reader->folder, name);
	if (!file_is_regular(path.data) && reader->capture->root) {
		strbuf_release(&path);
		strbuf_printf(&path, "%s/blobs/%s", reader->capture->root, name);
	}
	bool ok = file_is_regular(path.data)
			  ? file_read_at_most(path.data, BLOB_MOST_MIB, bytes, reader->error)
			  : error_set(reader->error, "blobs/%s is missing", name);

	strbuf_release(&path);
	return ok;
}

static const struct blob *keep_blob(struct reader *reader, const char *name, struct span bytes)
{
	struct capture *capture = reader->capture;
	const struct blob *original =
		capture->sibling ? map_get(&capture->sibling->blobs, span_of(name)) : NULL;

	if (original && span_equal(original->bytes, bytes))
		return original;
	struct blob *blob = ARENA_NEW(&capture->blob_arena, struct blob, 1);

	blob->digest = digest_of(bytes);
	if (strcmp(digest_hex(&blob->digest).text, name) != 0) {
		error_format(reader->error, "blobs/%s is damaged: its SHA-256 is not its name",
			     name);
		return NULL;
	}
	blob->bytes = (struct span){ arena_copy(&capture->blob_arena, bytes.data, bytes.size),
				     bytes.size };
	return blob;
}

/* NULL on failure. */
static const struct blob *value_blob(struct reader *reader, const cJSON *value)
{
	const char *name = json_get_string(value, "blob");
	struct capture *capture = reader->capture;
	struct strbuf bytes = STRBUF_INIT;

	if (!name || strlen(name) != 64 || name[strspn(name, "0123456789abcdef")]) {
		error_format(reader->error,
			     "\"blob\" must be a SHA-256 in 64 lower-case hex digits");
		return NULL;
	}
	const struct blob *blob = map_get(&capture->blobs, span_of(name));

	if (!blob && read_blob_file(reader, name, &bytes) &&
	    (blob = keep_blob(reader, name, strbuf_span(&bytes))))
		map_keep_first(&capture->blobs, span_of(arena_strdup(&capture->blob_arena, name)),
			       blob);
	strbuf_release(&bytes);
	return blob;
}

/* Sets *blob if the data is one. */
static bool read_data(struct reader *reader, const cJSON *value, struct span *out,
		      const struct blob **blob)
{
	if (cJSON_IsString(value)) {
		out->size = strlen(value->valuestring);
		out->data = arena_copy(reader->arena, value->valuestring, out->size);
		return true;
	}
	if (json_get(value, "hex"))
		return value_hex(reader, json_get(value, "hex"), out);
	if (!json_get(value, "blob"))
		return error_set(reader->error,
				 "expected a string, {\"hex\": ...} or {\"blob\": ...}");
	if ((*blob = value_blob(reader, value)))
		*out = (*blob)->bytes;
	return *blob;
}

bool value_digested(struct reader *reader, const cJSON *value, struct span *out,
		    struct digest *digest)
{
	const struct blob *blob = NULL;

	if (!read_data(reader, value, out, &blob))
		return false;
	*digest = blob ? blob->digest : digest_of(*out);
	return true;
}

FIELD_READER(bytes)
{
	const cJSON *value = json_get(object, key);
	const struct blob *blob;

	if (!value)
		return absent(reader, key, rule);
	return read_data(reader, value, out, &blob) || error_prefix(reader->error, "\"%s\": ", key);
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
