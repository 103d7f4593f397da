/* json.h - cJSON with its traps closed. Keys are case-sensitive; a NULL object has no members. */
#ifndef KREPLAY_BASE_JSON_H
#define KREPLAY_BASE_JSON_H

#include <cjson/cJSON.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"

/* Each takes some 80 bytes once parsed, however short its text. */
enum { JSON_MOST_VALUES = 30 * 1000 * 1000 };
bool json_has_too_many_values(struct span text);

/* Exactly one value; free it with cJSON_Delete. NULs, which cJSON would cut strings at, are
 * refused. On failure returns NULL, with the place and cause (but no file name) in *error. */
cJSON *json_parse(struct span text, struct error *error);

/* The same, with the tree in the arena, which is quicker. It must not be changed or deleted.
 * A NUL must follow the text. */
const cJSON *json_parse_in(struct span text, struct arena *arena, struct error *error);

/* The same for a file as editors save it, which the error names. */
const cJSON *json_read_file(struct arena *arena, const char *path, struct error *error);

/* On one line; NULL for NULL. */
char *json_print(struct arena *arena, const cJSON *value);
/* These two delete the value. */
enum json_layout { JSON_ONE_LINE, JSON_INDENTED };
void json_move_to(struct strbuf *out, cJSON *value, enum json_layout layout);
bool json_write_file(const char *path, cJSON *value, struct error *error);

/* Copies `text`, which is not empty, up to the bracket that closes its first, and returns how much
 * that was. A bare NaN or Infinity, which Python writes and JSON forbids, gets quotes. */
size_t json_copy_value(struct strbuf *out, struct span text);

/* As cJSON_IsString() and its like, but inline. The high bits of a type are flags. */
static inline bool json_is(const cJSON *value, int type)
{
	return value && (value->type & 0xff) == type;
}

/* NULL if the member is absent or null. */
static inline const cJSON *json_get(const cJSON *object, const char *key)
{
	if (!json_is(object, cJSON_Object))
		return NULL;
	for (const cJSON *member = object->child; member; member = member->next)
		if (text_is_word(member->string, key))
			return json_is(member, cJSON_NULL) ? NULL : member;
	return NULL;
}

/* NULL unless the member is a string. */
const char *json_get_string(const cJSON *object, const char *key);
/* False unless it is a whole number from 0 to 2^53, which is as far as a double is exact. */
bool json_to_u64(const cJSON *value, uint64_t *out);

/* A member's own text without blanks, given the text that `object` was parsed from. Printing it
 * instead would round large integers and turn 1.0 into 1. NULL if it is absent or null. */
char *json_member_as_written(struct span text, const cJSON *object, const char *key,
			     struct arena *arena);

/* Adds foreign text as valid UTF-8; nothing if `text` is NULL. */
void json_add_text(cJSON *object, const char *key, const char *text);
cJSON *json_text(const char *text);
/* Adds an empty object to the array, and returns it. */
cJSON *json_add_element(cJSON *array);

#endif
