/* The file is one JSON object:
 *
 *	{"version": 1, "series": [{"key": "...", "idle": 0, "values": [oldest, ..., newest],
 *	  "moved": [indexes of values], "anchor": A, "candidate": A, "former": A}]}
 *
 * where A is {"value", "low", "high", "centre", "spread", "count", "reason", "commit"}, as in
 *struct anchor, with null for NAN. Only the first anchor is required. Values are in the own unit of
 *the dimension that the key names. A key that is not UTF-8 is kept as it is, since it must match.
 */
#include "benchmark/history.h"

#include <float.h>
#include <math.h>

#include "base/alloc.h"
#include "base/json.h"
#include "base/text.h"

enum { HISTORY_VERSION = 1 };

struct series *history_find(const struct history *history, const char *key)
{
	return map_get(&history->by_key, span_of(key));
}

struct series *history_series(struct history *history, const char *key)
{
	struct series *series = history_find(history, key);

	if (!series) {
		series = ARENA_NEW(&history->arena, struct series, 1);
		series->key = arena_strdup(&history->arena, key);
		map_keep_first(&history->by_key, span_of(series->key), series);
		ARENA_PUSH(&history->arena, history->all, series);
	}
	return series;
}

static double finite_or_nan(const cJSON *value)
{
	return value && cJSON_IsNumber(value) && isfinite(value->valuedouble) ? value->valuedouble
									      : NAN;
}

static bool read_anchor(struct history *history, const cJSON *object, struct anchor *anchor)
{
	struct measure *measure = &anchor->measure;
	uint64_t count = 0;

	if (!object)
		return true;
	measure->value = finite_or_nan(json_get(object, "value"));
	measure->low = finite_or_nan(json_get(object, "low"));
	measure->high = finite_or_nan(json_get(object, "high"));
	measure->centre = finite_or_nan(json_get(object, "centre"));
	json_to_u64(json_get(object, "count"), &count);
	measure->count = count;
	measure->spread = count > 1 ? finite_or_nan(json_get(object, "spread")) : NAN;
	anchor->commit = arena_strdup(&history->arena, json_get_string(object, "commit"));
	for (enum anchor_reason reason = 0; reason < ANCHOR_REASON_COUNT; reason++)
		if (text_equal(json_get_string(object, "reason"), anchor_reason_name(reason)))
			anchor->reason = reason;
	return count && !isnan(measure->value) && measure->low <= measure->high;
}

static bool read_series(struct history *history, const cJSON *object)
{
	const char *key = json_get_string(object, "key");
	const cJSON *item;
	uint64_t number;

	if (!key || history_find(history, key) || !json_to_u64(json_get(object, "idle"), &number))
		return false;
	struct series *series = history_series(history, key);
	struct track *track = &series->track;

	series->idle = number;
	cJSON_ArrayForEach (item, json_get(object, "values")) {
		if (track->count == TRACK_LENGTH || isnan(finite_or_nan(item)))
			return false;
		track->points[track->count++].value = item->valuedouble;
	}
	cJSON_ArrayForEach (item, json_get(object, "moved")) {
		if (!json_to_u64(item, &number) || number >= track->count)
			return false;
		track->points[number].moved = true;
	}
	return track->count && json_get(object, "anchor") &&
	       read_anchor(history, json_get(object, "anchor"), &track->anchor) &&
	       read_anchor(history, json_get(object, "candidate"), &track->candidate) &&
	       read_anchor(history, json_get(object, "former"), &track->former);
}

bool history_read(struct history *history, struct span text, struct error *error)
{
	cJSON *root = json_parse(text, error);
	const cJSON *all = json_get(root, "series"), *series;
	uint64_t version = 0;
	size_t index = 0;
	bool ok = root;

	json_to_u64(json_get(root, "version"), &version);
	if (ok && (version != HISTORY_VERSION || !cJSON_IsArray(all)))
		ok = error_set(error, "not a history of version %d", HISTORY_VERSION);
	cJSON_ArrayForEach (series, all) {
		index++;
		ok = ok && (read_series(history, series) ||
			    error_set(error, "series %zu is malformed", index));
	}
	cJSON_Delete(root);
	return ok;
}

static void write_anchor(cJSON *parent, const char *key, const struct anchor *anchor)
{
	const struct measure *measure = &anchor->measure;

	if (!measure->count)
		return;
	cJSON *object = cJSON_AddObjectToObject(parent, key);

	cJSON_AddNumberToObject(object, "value", measure->value);
	cJSON_AddNumberToObject(object, "low", fmax(measure->low, -DBL_MAX));
	cJSON_AddNumberToObject(object, "high", fmin(measure->high, DBL_MAX));
	cJSON_AddNumberToObject(object, "centre", measure->centre);
	cJSON_AddNumberToObject(object, "spread", measure->spread);
	cJSON_AddNumberToObject(object, "count", (double)measure->count);
	json_add_text(object, "reason", anchor_reason_name(anchor->reason));
	json_add_text(object, "commit", anchor->commit);
}

static void write_series(const struct series *series, struct strbuf *out)
{
	const struct track *track = &series->track;
	cJSON *object = cJSON_CreateObject();

	cJSON_AddStringToObject(object, "key", series->key);
	cJSON_AddNumberToObject(object, "idle", (double)series->idle);
	cJSON *values = cJSON_AddArrayToObject(object, "values");
	cJSON *moved = cJSON_AddArrayToObject(object, "moved");

	for (size_t i = 0; i < track->count; i++) {
		cJSON_AddItemToArray(values, cJSON_CreateNumber(track->points[i].value));
		if (track->points[i].moved)
			cJSON_AddItemToArray(moved, cJSON_CreateNumber((double)i));
	}
	write_anchor(object, "anchor", &track->anchor);
	write_anchor(object, "candidate", &track->candidate);
	write_anchor(object, "former", &track->former);
	json_move_to(out, object, JSON_ONE_LINE);
}

void history_write(const struct history *history, struct strbuf *out)
{
	const char *separator = "\n";

	strbuf_printf(out, "{\"version\":%d,\"series\":[", HISTORY_VERSION);
	VEC_EACH (series, history->all) {
		if (!(*series)->track.count || (*series)->idle >= TRACK_LENGTH)
			continue;
		strbuf_puts(out, separator);
		write_series(*series, out);
		separator = ",\n";
	}
	strbuf_puts(out, "\n]}\n");
}

void history_release(struct history *history)
{
	map_release(&history->by_key);
	arena_release(&history->arena);
}
