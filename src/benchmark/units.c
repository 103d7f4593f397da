#include "benchmark/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/match.h"

/* A unit is a quantity, or one quantity per another. */
static const struct quantity {
	const char *names; /* in any letter case */
	const char *dimension;
	double scale;
	enum better better;
	bool prefixed; /* takes k, M, Gi and the like */
} quantities[] = {
	{ "ps picosecond picoseconds", "s", 1e-12, BETTER_LOWER, false },
	{ "ns nsec nsecs nsecond nanos nanosecond nanoseconds", "s", 1e-9, BETTER_LOWER, false },
	{ "us \u00b5s \u03bcs \xb5s usec usecs usecond micros microsecond microseconds", "s", 1e-6,
	  BETTER_LOWER, false },
	{ "ms msec msecs msecond millis millisecond milliseconds", "s", 1e-3, BETTER_LOWER, false },
	{ "s sec secs second seconds", "s", 1, BETTER_LOWER, false },
	{ "min mins minute minutes", "s", 60, BETTER_LOWER, false },
	{ "h hr hrs hour hours", "s", 3600, BETTER_LOWER, false },
	{ "b byte bytes", "byte", 1, BETTER_LOWER, true },
	{ "bit bits", "byte", 0.125, BETTER_LOWER, true },
	{ "flop", "flop", 1, BETTER_UNKNOWN, true },
	{ "flops", "flop/s", 1, BETTER_HIGHER, true },
	{ "op ops operation operations it iter iters iteration iterations call calls", "op", 1,
	  BETTER_UNKNOWN, true },
	{ "tok toks token tokens", "token", 1, BETTER_UNKNOWN, true },
	{ "item items elem elems element elements", "item", 1, BETTER_UNKNOWN, true },
	{ "req reqs request requests query queries", "request", 1, BETTER_UNKNOWN, true },
	{ "sample samples", "sample", 1, BETTER_UNKNOWN, true },
	{ "img imgs image images", "image", 1, BETTER_UNKNOWN, true },
	{ "frame frames", "frame", 1, BETTER_UNKNOWN, false },
	{ "fps", "frame/s", 1, BETTER_HIGHER, false },
	{ "qps rps", "request/s", 1, BETTER_HIGHER, true },
	{ "hz", "op/s", 1, BETTER_HIGHER, true },
	{ "count counts", "count", 1, BETTER_LOWER, false },
	{ "cycle cycles", "cycle", 1, BETTER_LOWER, true },
	{ "inst instruction instructions", "instruction", 1, BETTER_LOWER, true },
	{ "alloc allocs allocation allocations", "allocation", 1, BETTER_LOWER, false },
	{ "reg regs register registers", "register", 1, BETTER_LOWER, false },
	{ "error errors failure failures miss misses fault faults", "fault", 1, BETTER_LOWER,
	  false },
	{ "% percent pct", "%", 1, BETTER_UNKNOWN, false },
};

static const struct {
	const char *name;
	double scale;
} prefixes[] = {
	{ "k", 1e3 },     { "m", 1e6 },       { "g", 1e9 },       { "t", 1e12 },
	{ "p", 1e15 },    { "ki", 0x1p10 },   { "mi", 0x1p20 },   { "gi", 0x1p30 },
	{ "ti", 0x1p40 }, { "kilo", 1e3 },    { "mega", 1e6 },    { "giga", 1e9 },
	{ "tera", 1e12 }, { "kibi", 0x1p10 }, { "mebi", 0x1p20 }, { "gibi", 0x1p30 },
};

static bool find_quantity(struct span word, bool prefixed, struct unit *unit)
{
	for (const struct quantity *row = quantities; row < quantities + COUNT_OF(quantities);
	     row++)
		if ((row->prefixed || !prefixed) && words_hold(row->names, word)) {
			*unit = (struct unit){ "", row->scale, row->better, true };
			snprintf(unit->dimension, sizeof unit->dimension, "%s", row->dimension);
			return true;
		}
	return false;
}

static struct unit parse_quantity(struct span word)
{
	struct unit unit = { .scale = 1 };

	word = span_trim(word);
	if (find_quantity(word, false, &unit))
		return unit;
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		size_t size = strlen(prefixes[i].name);

		if (word.size <= size || strncasecmp(word.data, prefixes[i].name, size) != 0)
			continue;
		struct span rest = span_trim(span_from(word, size));

		if (!find_quantity(rest, true, &unit))
			continue;
		/* Gb is a gigabit, but gb is somebody's GB. */
		bool bits = span_is(rest, "b") && isupper((unsigned char)word.data[0]);

		unit.scale *= prefixes[i].scale / (bits ? 8 : 1);
		return unit;
	}
	for (size_t i = 0; i < MIN_OF(word.size, sizeof unit.dimension - 1); i++)
		unit.dimension[i] = (char)tolower((unsigned char)word.data[i]);
	return unit;
}

static struct unit divide(struct unit above, struct unit below)
{
	struct unit unit = { .scale = above.scale / below.scale, .known = above.known };

	/* A time or size per iteration is what a bare one means too, and FLOPS/s is FLOPS. */
	if ((strcmp(below.dimension, "op") == 0 && above.better == BETTER_LOWER) ||
	    (strcmp(below.dimension, "s") == 0 && above.better == BETTER_HIGHER)) {
		above.scale = unit.scale;
		return above;
	}
	snprintf(unit.dimension, sizeof unit.dimension, "%.31s/%.31s", above.dimension,
		 below.dimension);
	if (strcmp(below.dimension, "s") == 0 && strcmp(above.dimension, "s") != 0) {
		unit.better = strcmp(above.dimension, "fault") == 0 ? BETTER_LOWER : BETTER_HIGHER;
		unit.known = true;
	} else if (below.better == BETTER_UNKNOWN) {
		unit.better = above.better;
	} else if (strcmp(above.dimension, "s") == 0 && strcmp(below.dimension, "s") != 0) {
		unit.better = BETTER_LOWER;
	}
	return unit;
}

static struct unit parse_span(struct span text)
{
	static const char *const dividers[] = { "/", " per ", "_per_" };
	struct unit second = parse_quantity(span_of("s"));

	text = span_trim(text);
	for (size_t i = 0; text.size && i < COUNT_OF(dividers); i++) {
		const char *at = memmem(text.data, text.size, dividers[i], strlen(dividers[i]));
		size_t size = at ? (size_t)(at - text.data) : 0;

		if (at)
			return divide(parse_quantity((struct span){ text.data, size }),
				      parse_quantity(span_from(text, size + strlen(dividers[i]))));
	}
	struct unit whole = parse_quantity(text);

	/* In capitals these are rates, as FLOPS is. */
	if (words_hold("ops mops gops tops", text) && text.data[text.size - 1] == 'S')
		return divide(whole, second);
	if (!whole.known && text.size > 2 && words_hold("ps", span_from(text, text.size - 2))) {
		struct unit amount = parse_quantity((struct span){ text.data, text.size - 2 });

		if (amount.known)
			return divide(amount, second);
	}
	return whole;
}

struct unit unit_parse(const char *text)
{
	return parse_span(span_of(text ? text : ""));
}

enum better unit_better_for(const struct unit *unit, const char *name)
{
	bool amount = words_hold("byte count", span_of(unit->dimension));

	if (amount &&
	    (words_occur(
		     "free available remaining saved hit hits passed processed completed throughput bandwidth",
		     name) ||
	     (words_occur("score", name) && !words_occur("memory", name))))
		return BETTER_UNKNOWN;
	return unit->better;
}

struct span unit_split_label(struct span label, struct span *name)
{
	*name = label = span_trim(label);
	char last = label.size ? label.data[label.size - 1] : '\0';
	const char *open = last == ')' || last == ']'
				   ? memrchr(label.data, last == ')' ? '(' : '[', label.size)
				   : NULL;

	if (!open)
		return (struct span){ 0 };
	size_t before = (size_t)(open - label.data);
	struct span inside = { open + 1, label.size - before - 2 };

	if (!parse_span(inside).known)
		return (struct span){ 0 };
	*name = span_trim((struct span){ label.data, before });
	return inside;
}

const char *unit_in_heading(const char *heading, struct arena *arena)
{
	struct span name, label = unit_split_label(span_of(heading), &name);

	if (label.data)
		return arena_copy(arena, label.data, label.size);
	for (const char *at = heading; *at; at++) {
		if (at != heading && !strchr("_ .-", at[-1]))
			continue;
		struct unit unit = unit_parse(at);
		const char *per = strstr(at, "_per_");

		/* At the end of a heading, "min", "h" and "b" are seldom units, nor is a lone "s".
		 */
		if (!unit.known || words_hold("min mins h b ps", span_of(at)) ||
		    (at == heading && !at[1]) ||
		    strcspn(at, "_ .-") < (per ? (size_t)(per - at) : strlen(at)))
			continue;
		if (unit.better == BETTER_HIGHER ||
		    words_hold("s byte cycle", span_of(unit.dimension)))
			return per ? arena_printf(arena, "%.*s/%s", (int)(per - at), at,
						  words_hold("sec second", span_of(per + 5))
							  ? "s"
							  : per + 5)
				   : at;
	}
	return NULL;
}

/* From the smallest up. */
static const struct {
	const char *dimension, *names[6];
} ladders[] = {
	{ "s", { "ns", "us", "ms", "s" } },
	{ "byte", { "bytes", "kB", "MB", "GB", "TB" } },
	{ "byte/s", { "bytes/s", "kB/s", "MB/s", "GB/s", "TB/s" } },
	{ "flop/s", { "FLOPS", "kFLOPS", "MFLOPS", "GFLOPS", "TFLOPS", "PFLOPS" } },
	{ "item/s", { "items/s", "k items/s", "M items/s", "G items/s", "T items/s" } },
};

const char *unit_for_showing(const char *name, double value, double *factor)
{
	struct unit unit = unit_parse(name);
	double size = fabs(value), least = strcmp(name, "s") == 0 ? 1 : 0.1;

	*factor = 1;
	if (!isfinite(size) || size == 0 || (size >= least && size < 1e4))
		return name;
	for (size_t i = 0; i < COUNT_OF(ladders); i++) {
		const char *const *step = ladders[i].names;

		if (strcmp(ladders[i].dimension, unit.dimension) != 0)
			continue;
		while (step + 1 < ladders[i].names + COUNT_OF(ladders[i].names) && step[1] &&
		       size * unit.scale >= unit_parse(step[1]).scale)
			step++;
		*factor = unit.scale / unit_parse(*step).scale;
		return *step;
	}
	return name;
}

const char *better_name(enum better better)
{
	return better == BETTER_LOWER ? "lower" : better == BETTER_HIGHER ? "higher" : NULL;
}

enum better better_named(const char *word)
{
	if (words_hold("lower smaller", span_of(word)))
		return BETTER_LOWER;
	return words_hold("higher bigger", span_of(word)) ? BETTER_HIGHER : BETTER_UNKNOWN;
}
