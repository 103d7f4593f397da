/* Logs, read by the patterns in the configuration: each match is a sample. */
#include <ctype.h>

#include "base/file.h"
#include "base/match.h"
#include "benchmark/pattern.h"
#include "benchmark/reader.h"

struct match {
	struct entry entry;
	struct span number;
	size_t line;
};

struct matches {
	struct match *items;
	size_t count, capacity;
};

/* The whole number of which `part` may be only the middle. */
static struct span whole_number(const char *line, struct span part)
{
	const char *start = part.data;

	if (!part.size || isalpha((unsigned char)part.data[part.size - 1]))
		return part;
	for (bool more = true; more && start > line; start -= more) {
		bool after_digit = start - line > 1 && isdigit((unsigned char)start[-2]);
		bool exponent = after_digit && tolower((unsigned char)start[-1]) == 'e';
		bool exponent_sign = start - line > 2 && strchr("+-", start[-1]) &&
				     tolower((unsigned char)start[-2]) == 'e' &&
				     isdigit((unsigned char)start[-3]);

		more = isdigit((unsigned char)start[-1]) || exponent || exponent_sign ||
		       (after_digit && strchr(".,'", start[-1]));
	}
	struct span whole = { start, number_size(span_of(start), false) };

	return whole.data + whole.size >= part.data + part.size ? whole : part;
}

static struct entry entry_of(struct reader *reader, const struct log_metric *metric,
			     const struct span fields[FIELD_COUNT])
{
	struct entry entry = { metric->name, metric->unit, .better = metric->better };
	struct span name = fields[FIELD_NAME], unit = fields[FIELD_UNIT];

	if (name.size)
		entry.name = arena_printf(&reader->scratch, "%s %.*s", metric->name, (int)name.size,
					  name.data);
	if (unit.size)
		entry.unit = arena_copy(&reader->scratch, unit.data, unit.size);
	return entry;
}

static bool find_matches(struct reader *reader, const struct log_metric *metric,
			 const struct pattern *pattern, struct span text, struct matches *matches)
{
	struct strbuf copy = STRBUF_INIT;
	struct span line, fields[FIELD_COUNT];
	bool ok = true;

	for (size_t number = 1; ok && span_take_line(&text, &line); number++) {
		strbuf_set_size(&copy, 0);
		strbuf_add(&copy, line.data, line.size);
		for (size_t offset = 0; ok;) {
			enum search search =
				pattern_find(pattern, copy.data, &offset, fields, reader->error);

			if (search == SEARCH_FAILED)
				ok = error_prefix(reader->error,
						  "line %zu: the pattern of %s: ", number,
						  metric->name);
			if (search != SEARCH_FOUND)
				break;
			struct span part = span_trim(fields[FIELD_VALUE]);
			struct span whole = whole_number(copy.data, part);

			if (!part.size)
				continue;
			if (pattern->own_value && whole.size != part.size)
				ok = error_set(
					reader->error,
					"line %zu: the pattern of %s takes '%.*s' out of '%.*s'; "
					"write {value} where the number stands",
					number, metric->name, (int)part.size, part.data,
					(int)whole.size, whole.data);
			whole.data = line.data + (whole.data - copy.data);
			VEC_PUSH(*matches,
				 (struct match){ entry_of(reader, metric, fields), whole, number });
		}
	}
	strbuf_release(&copy);
	return ok;
}

static struct span key_of(const struct log_metric *metric)
{
	return (struct span){ (const char *)metric, sizeof metric->name + sizeof metric->pattern };
}

static bool add_matches(struct reader *reader, const struct log_metric *metric,
			const struct matches *matches)
{
	enum decimal decimal = reader->settings->decimal;
	struct map counts = { 0 };
	bool ok = true;

	VEC_EACH (match, *matches)
		decimal |= reader->settings->decimal ? 0 : number_evidence(match->number);
	for (size_t i = 0; ok && i < matches->count; i++) {
		const struct match *match = &matches->items[i];
		size_t *seen = map_keep_first(&counts, span_of(match->entry.name),
					      ARENA_NEW(&reader->scratch, size_t, 1));
		double value;

		if (++*seen <= metric->skip) {
			reader_add_valueless(reader, &match->entry, RESULT_SKIPPED,
					     "`skip` leaves out all its matches as warm-up");
		} else if (number_parse(match->number, decimal, &value, reader->error)) {
			reader_add_sample(reader, &match->entry, value);
			map_keep_first(&reader->results->seen, key_of(metric), metric);
		} else {
			ok = error_prefix(reader->error, "line %zu: ", match->line);
		}
	}
	map_release(&counts);
	return ok;
}

static bool read_metric(struct reader *reader, const struct log_metric *metric, struct span text)
{
	struct matches matches = { 0 };
	struct pattern pattern;

	if (!pattern_compile(&pattern, metric->pattern, reader->error))
		return false;
	bool ok = find_matches(reader, metric, &pattern, text, &matches) &&
		  add_matches(reader, metric, &matches);

	pattern_release(&pattern);
	VEC_RELEASE(matches);
	return ok;
}

enum reading log_read(struct reader *reader, struct span text)
{
	size_t before = reader->entries;

	VEC_EACH (metric, reader->settings->logs) {
		if (metric->files && !pattern_matches(metric->files, path_name(reader->path)))
			continue;
		if (!read_metric(reader, metric, text))
			return READ_FAILED;
	}
	return reader->entries > before ? READ_DONE : READ_OTHER_FORMAT;
}

const struct log_metric *results_unmatched_metric(const struct results *results,
						  const struct bench_settings *settings)
{
	VEC_EACH (metric, settings->logs)
		if (!map_get(&results->seen, key_of(metric)))
			return metric;
	return NULL;
}
