/* Each struct is an object with a key per row of its members. Zeros and NULLs are left out. Numbers
 * are strings, since a JSON number holds neither NaN nor 64 bits. So an earlier version's shard
 * reads with zeros for newer rows; a later version's is refused if it holds what has no row. */
#include "shard/codec.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/text.h"
#include "shard/fields.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* Rises when a fact moves from a finding's words into a row. Release 1 wrote none. */
enum { REVISION = 2 };

/* The layout of every VEC. Copied in and out, which aliasing rules allow. */
struct list {
	char *items;
	size_t count, capacity;
};

/* Between kinds as they rank and as they are stored. Other numbers stay as they are. */
static unsigned renumber(enum member_type type, unsigned number, bool to_stored)
{
#define STORED(id, name, stored) stored,
	static const unsigned stored[] = { FINDING_KINDS(STORED) };
	unsigned set = 0;

	for (unsigned kind = 0; kind < FINDING_KIND_COUNT; kind++) {
		unsigned from = to_stored ? kind : stored[kind],
			 to = to_stored ? stored[kind] : kind;

		if (type == MEMBER_KIND && number == from)
			return to;
		set |= number & KIND_BIT(from) ? KIND_BIT(to) : 0;
	}
	return type == MEMBER_KINDS ? set : number;
}

static cJSON *encode_struct(const struct member_list *list, const char *object);

static cJSON *encode_items(const struct member_list *list, const char *items, size_t count)
{
	cJSON *array = count ? cJSON_CreateArray() : NULL;

	for (size_t i = 0; i < count; i++)
		cJSON_AddItemToArray(array, encode_struct(list, items + i * list->size));
	return array;
}

static cJSON *encode_scalar(const struct member *member, const void *at)
{
	char text[40];

	if (member->type == MEMBER_REAL)
		snprintf(text, sizeof text, "%.17g", *(const double *)at);
	else if (member->type == MEMBER_WORD)
		snprintf(text, sizeof text, "%" PRIu64, *(const uint64_t *)at);
	else
		snprintf(text, sizeof text, "%u",
			 member->type == MEMBER_BOOL
				 ? *(const bool *)at
				 : renumber(member->type, *(const unsigned *)at, true));
	return text_equal(text, "0") ? NULL : cJSON_CreateString(text);
}

static cJSON *encode_member(const struct member *member, const char *object)
{
	const char *at = object + member->offset;
	struct list list = { 0 };

	switch (member->type) {
	case MEMBER_TEXT:
	case MEMBER_OPTIONAL:
		memcpy(&list.items, at, sizeof list.items);
		return list.items ? json_text(list.items) : NULL;
	case MEMBER_NAMED:
		return *(const unsigned *)at ? json_text(member->names[*(const unsigned *)at])
					     : NULL;
	case MEMBER_CHARS:
		return json_text(at);
	case MEMBER_FIXED:
		return encode_items(member->list, at, member->extra);
	case MEMBER_POINTER:
		memcpy(&list.items, at, sizeof list.items);
		return encode_items(member->list, list.items, list.items != NULL);
	case MEMBER_VEC:
		memcpy(&list, at, sizeof list);
		return encode_items(member->list, list.items, list.count);
	case MEMBER_ARRAY:
		memcpy(&list.items, at, sizeof list.items);
		memcpy(&list.count, object + member->extra, sizeof list.count);
		return encode_items(member->list, list.items, list.count);
	default:
		return encode_scalar(member, at);
	}
}

static cJSON *encode_struct(const struct member_list *list, const char *object)
{
	cJSON *json = cJSON_CreateObject();

	for (const struct member *member = list->members; member->key; member++) {
		cJSON *value = encode_member(member, object);

		if (value)
			cJSON_AddItemToObjectCS(json, member->key, value);
	}
	return json;
}

static void hash_members(struct hasher *hasher, const struct member_list *list)
{
	for (const struct member *member = list->members; member->key; member++) {
		hasher_add_text(hasher, member->key);
		hasher_add_number(hasher, member->type);
		hasher_add_number(hasher, member->extra);
		if (member->list)
			hash_members(hasher, member->list);
	}
}

/* Changes whenever the rows do. */
static struct digest_hex layout(void)
{
	struct hasher hasher;

	hasher_init(&hasher);
	hash_members(&hasher, &outcome_members);
	struct digest digest = hasher_finish(&hasher);

	return digest_hex(&digest);
}

cJSON *shard_encode(const struct outcome *outcome)
{
	cJSON *json = cJSON_CreateObject();

	cJSON_AddNumberToObject(json, "index", outcome->sharding.shard.index);
	cJSON_AddNumberToObject(json, "count", outcome->sharding.shard.count);
	json_add_text(json, "layout", layout().text);
	cJSON_AddNumberToObject(json, "revision", REVISION);
	cJSON_AddItemToObject(json, "outcome",
			      encode_struct(&outcome_members, (const char *)outcome));
	return json;
}

struct decoder {
	struct arena *arena;
	struct error *error;
};

static bool decode_struct(struct decoder *decoder, const struct member_list *list,
			  const cJSON *json, char *object);

static bool decode_scalar(struct decoder *decoder, const struct member *member, const char *text,
			  void *at)
{
	char *end = NULL;
	uint64_t number = 0;

	if (!text)
		return false;
	if (member->type == MEMBER_TEXT || member->type == MEMBER_OPTIONAL) {
		*(const char **)at = arena_strdup(decoder->arena, text);
		return true;
	}
	if (member->type == MEMBER_NAMED) {
		while (number < member->extra && !text_equal(member->names[number], text))
			number++;
		*(unsigned *)at = (unsigned)number;
		return number < member->extra;
	}
	if (member->type == MEMBER_CHARS) {
		snprintf(at, member->extra, "%s", text);
		return true;
	}
	if (member->type == MEMBER_REAL)
		*(double *)at = strtod(text, &end);
	else
		number = strtoull(text, &end, 10);
	if (member->type == MEMBER_WORD)
		*(uint64_t *)at = number;
	else if (member->type == MEMBER_BOOL)
		*(bool *)at = number;
	else if (member->type != MEMBER_REAL)
		*(unsigned *)at = renumber(member->type, (unsigned)number, false);
	return *text && !*end && (!member->extra || number < member->extra);
}

static bool decode_items(struct decoder *decoder, const struct member *member, const cJSON *array,
			 char *object)
{
	size_t count = (size_t)cJSON_GetArraySize(array), size = member->list->size;
	struct list list = { object + member->offset, count, count };
	const cJSON *item;

	if (!cJSON_IsArray(array) || !count || (member->type == MEMBER_POINTER && count != 1) ||
	    (member->type == MEMBER_FIXED && count != member->extra))
		return error_set(decoder->error, "\"%s\" is not valid", member->key);
	if (member->type == MEMBER_VEC) {
		list.items = xcalloc(count, size);
		memcpy(object + member->offset, &list, sizeof list);
	} else if (member->type != MEMBER_FIXED) {
		list.items = arena_alloc(decoder->arena, count, size);
		memcpy(object + member->offset, &list.items, sizeof list.items);
	}
	if (member->type == MEMBER_ARRAY)
		memcpy(object + member->extra, &count, sizeof count);
	cJSON_ArrayForEach (item, array) {
		if (!decode_struct(decoder, member->list, item, list.items))
			return error_prefix(decoder->error, "%s: ", member->key);
		list.items += size;
	}
	return true;
}

static bool has_row(const struct member_list *list, const char *key)
{
	for (const struct member *member = list->members; member->key; member++)
		if (text_equal(member->key, key))
			return true;
	return false;
}

static bool decode_struct(struct decoder *decoder, const struct member_list *list,
			  const cJSON *json, char *object)
{
	if (!cJSON_IsObject(json))
		return error_set(decoder->error, "expected an object");
	for (const cJSON *field = json->child; field; field = field->next)
		if (!has_row(list, field->string))
			return error_set(decoder->error, "\"%s\" is unknown", field->string);
	for (const struct member *member = list->members; member->key; member++) {
		const cJSON *value = json_get(json, member->key);

		if (!value && member->type != MEMBER_TEXT)
			continue;
		if (member->list && !decode_items(decoder, member, value, object))
			return false;
		if (!member->list && !decode_scalar(decoder, member, cJSON_GetStringValue(value),
						    object + member->offset))
			return error_set(decoder->error, "\"%s\" is not valid", member->key);
	}
	return true;
}

static bool is_made_of(const char *text, const char *characters)
{
	return !text || !text[strspn(text, characters)];
}

/* Outputs and links take these as they are. */
static bool has_plain_words(const struct outcome *outcome)
{
	const char *url = outcome->baseline.url;

	return is_made_of(outcome->baseline.commit, LETTERS_AND_DIGITS) &&
	       is_made_of(outcome->baseline.run_id, LETTERS_AND_DIGITS) &&
	       is_made_of(url, LETTERS_AND_DIGITS ":/._-") && (!url || text_starts(url, "http"));
}

/* Release 1 stored these fields only as words. */
static void upgrade(struct finding *finding, struct arena *arena)
{
	const char *detail = finding->detail;

	finding->uncompared |=
		finding->kind == FINDING_CODE && strstr(finding->message, "could not be compared");
	finding->fused |= finding->fusions && text_starts(finding->fusions, "fused");
	if (detail && finding->kind != FINDING_SCHEDULE && !strchr("-+", *detail) &&
	    !text_starts(detail, "in "))
		finding_set_log(finding, detail, arena);
}

bool shard_decode(const cJSON *json, struct outcome *outcome, struct arena *arena,
		  struct error *error)
{
	struct decoder decoder = { arena, error };
	const struct sharding *sharding = &outcome->sharding;
	bool ours = text_equal(json_get_string(json, "layout"), layout().text);

	if (!decode_struct(&decoder, &outcome_members, json_get(json, "outcome"), (char *)outcome))
		return error_prefix(error, ours ? "the shard is damaged: "
						: "another version of kreplay wrote it: ");
	if (!json_get(json, "revision")) {
		VEC_EACH (finding, outcome->findings)
			upgrade(finding, arena);
		VEC_EACH (finding, sharding->spare)
			upgrade(finding, arena);
	}
	return (sharding->shard.index && sharding->shard.index <= sharding->shard.count &&
		!sharding->policy == !sharding->flags &&
		sharding->note_count <= outcome->notes.count && has_plain_words(outcome)) ||
	       error_set(error, "the shard is damaged");
}
