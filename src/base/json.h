/* json.h - cJSON with its traps closed. Keys are case-sensitive; a NULL object has no members. */
#ifndef KREPLAY_BASE_JSON_H
#define KREPLAY_BASE_JSON_H

#include <cjson/cJSON.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/strbuf.h"

/* Exactly one value; free it with cJSON_Delete. NULs, which cJSON would cut strings at, are
 * refused. On failure returns NULL, with the place and cause (but no file name) in *error. */
cJSON *json_parse(struct span text, struct error *error);

/* The same for a file as editors save it, which the error names. */
cJSON *json_read_file(const char *path, struct error *error);

/* Copies `text`, which is not empty, up to the bracket that closes its first, and returns how much
 * that was. A bare NaN or Infinity, which Python writes and JSON forbids, gets quotes. */
size_t json_copy_value(struct strbuf *out, struct span text);

/* NULL if the member is absent or null. */
const cJSON *json_get(const cJSON *object, const char *key);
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
