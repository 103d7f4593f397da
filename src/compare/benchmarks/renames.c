#include "compare/benchmarks/renames.h"

#include <math.h>

#include "base/text.h"

/* Bounds the work where thousands of results have one value. */
enum { MOST_RIVALS = 64 };

static struct strings words_of(struct span text, struct arena *arena)
{
	struct strings words = { 0 };
	char *rest = arena_copy(arena, text.data, text.size);

	for (const char *word; (word = strsep(&rest, " "));)
		ARENA_PUSH(arena, words, word);
	return words;
}

const char *renames_sorted_identity(const struct result *result, struct arena *arena)
{
	struct strings words = words_of(span_of(result->identity), arena), parameters = { 0 };
	struct strbuf text = STRBUF_INIT;

	VEC_EACH (word, words)
		if (strchr(*word, '='))
			ARENA_PUSH(arena, parameters, *word);
		else
			strbuf_printf(&text, "%s ", *word);
	VEC_SORT(parameters, strings_order);
	VEC_EACH (word, parameters)
		strbuf_printf(&text, "%s ", *word);
	return strbuf_move_to(&text, arena);
}

/* The series of one dimension that end in one value. */
struct rivals {
	struct series **items;
	size_t count, capacity;
};

struct carrying {
	struct history *history;
	const struct bench_settings *settings;
	struct arena arena;
	struct map claimed;  /* series, by their keys */
	struct map by_value; /* of struct rivals */
};

static struct span value_key(struct arena *arena, struct span dimension, double value)
{
	return span_of(
		arena_printf(arena, "%.*s %.10g", (int)dimension.size, dimension.data, value));
}

/* Field `index` of what result_key() made. */
static struct span key_field(const char *key, int index)
{
	for (; index && strchr(key, '\x1f'); index--)
		key = strchr(key, '\x1f') + 1;
	return (struct span){ key, strcspn(key, "\x1f") };
}

static void list_orphans(struct carrying *carrying)
{
	struct arena *arena = &carrying->arena;

	VEC_EACH (each, carrying->history->all) {
		const struct track *track = &(*each)->track;

		if ((*each)->idle || map_get(&carrying->claimed, span_of((*each)->key)))
			continue;
		struct rivals *rivals =
			map_keep_first(&carrying->by_value,
				       value_key(arena, key_field((*each)->key, 1),
						 track->points[track->count - 1].value),
				       ARENA_NEW(arena, struct rivals, 1));

		ARENA_PUSH(arena, *rivals, *each);
	}
}

/* The rival whose name has the most words in common with the result's, if any has one. */
static struct series *likest(struct carrying *carrying, struct span dimension, double value,
			     const struct result *result)
{
	struct arena *arena = &carrying->arena;
	struct rivals *rivals = map_get(&carrying->by_value, value_key(arena, dimension, value));
	struct strings own = words_of(span_of(result->identity), arena);
	struct series *best = NULL;
	size_t most = 0, seen = 0;

	for (size_t i = 0; rivals && i < rivals->count && seen < MOST_RIVALS; i++) {
		struct series *series = rivals->items[i];
		struct span name = key_field(series->key, 0);
		size_t common = 0;

		if (map_get(&carrying->claimed, span_of(series->key)))
			continue;
		seen++;
		VEC_EACH (word, own)
			common += span_contains(name, *word);
		if (common > most) {
			most = common;
			best = series;
		}
	}
	return best;
}

/* Unless a rule gave it one, a series without a unit had no direction. Its anchor then never moved,
 * and cannot be trusted. */
static void give_unit(struct track *track, const struct result *result, bool had_direction)
{
	struct anchor *const anchors[] = { &track->anchor, &track->candidate, &track->former };

	for (size_t i = 0; i < track->count; i++)
		track->points[i].value *= result->unit.scale;
	for (size_t i = 0; i < COUNT_OF(anchors); i++)
		anchors[i]->measure = measure_scaled(anchors[i]->measure, result->unit.scale);
	if (had_direction || !result->better)
		return;
	track->points[track->count - 1].moved = true;
	track->anchor = (struct anchor){ result->measure, .reason = ANCHOR_RESET };
}

/* A series ends in the value that its result had in the last baseline run, whatever it was called.
 */
static void carry(struct carrying *carrying, const struct result *result, const char *key)
{
	double value = result->measure.value;
	struct series *old = likest(carrying, span_of(result->unit.dimension), value, result);
	bool unitless = !old;

	if (unitless && !(old = likest(carrying, span_of(""), value / result->unit.scale, result)))
		return;
	struct series *series = history_series(carrying->history, key);

	map_keep_first(&carrying->claimed, span_of(old->key), old);
	series->track = old->track;
	series->idle = 0;
	if (unitless)
		give_unit(&series->track, result,
			  bench_rule_for(carrying->settings, &result->names).better);
	old->idle = TRACK_LENGTH;
}

/* An idle series of the same name is from before the result was renamed and renamed back. */
static bool lacks_series(const struct history *history, const struct result *result,
			 const char *key)
{
	const struct series *series = history_find(history, key);

	return result->state == RESULT_MEASURED && !result->ignored && (!series || series->idle);
}

void renames_carry_history(struct history *history, const struct results *base,
			   const struct bench_settings *settings)
{
	struct carrying carrying = { history, .settings = settings };
	struct strings keys = { 0 };

	if (!history->all.count)
		return;
	VEC_EACH (result, base->all) {
		const char *key = result_key(*result, SAME_HARDWARE, &carrying.arena);

		ARENA_PUSH(&carrying.arena, keys, key);
		map_keep_first(&carrying.claimed, span_of(key), key);
	}
	list_orphans(&carrying);
	for (size_t i = 0; carrying.by_value.count && i < keys.count; i++)
		if (lacks_series(history, base->all.items[i], keys.items[i]))
			carry(&carrying, base->all.items[i], keys.items[i]);
	map_release(&carrying.claimed);
	map_release(&carrying.by_value);
	arena_release(&carrying.arena);
}
