/* pattern.h - patterns that pick a metric out of a line of a log.
 *
 * A pattern is a POSIX extended regular expression, with \d, \s, \w and (?:...) as elsewhere.
 * {value} stands for the number; {name} and {unit} for a word each. They may also be written as
 * named groups, (?<name>...) or (?P<name>...). With neither, the first group is the value.
 * PCRE2 does the matching, but as in POSIX the longest match wins.
 */
#ifndef KREPLAY_BENCHMARK_PATTERN_H
#define KREPLAY_BENCHMARK_PATTERN_H

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/error.h"
#include "base/span.h"

enum field { FIELD_VALUE, FIELD_NAME, FIELD_UNIT, FIELD_COUNT };

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *context;
	size_t groups[FIELD_COUNT]; /* 0 where there is none */
	bool own_value;             /* the user wrote the value's expression, not {value} */
};

/* Release the pattern only after success. */
bool pattern_compile(struct pattern *pattern, const char *text, struct error *error);
void pattern_release(struct pattern *pattern);

enum search { SEARCH_FOUND, SEARCH_ENDED, SEARCH_FAILED };

/* Finds the next match at or after *offset, and moves *offset past it. Fields that the pattern
 * lacks are absent. */
enum search pattern_find(const struct pattern *pattern, const char *line, size_t *offset,
			 struct span fields[FIELD_COUNT], struct error *error);

#endif
