/* settings.h - how benchmark files are read and judged. Strings and lists are borrowed. */
#ifndef KREPLAY_BENCHMARK_SETTINGS_H
#define KREPLAY_BENCHMARK_SETTINGS_H

#include "base/alloc.h"
#include "benchmark/number.h"
#include "benchmark/stats.h"
#include "benchmark/units.h"

/* An absolute floor, such as "2 us". With no unit it is in each result's own. */
struct amount {
	double value; /* in the dimension's own unit */
	struct unit unit;
};

/* What the user says about the results whose names match. A later rule overrides an earlier. */
struct bench_rule {
	const char *match;
	bool has_threshold, has_floor;
	double threshold; /* percent */
	struct amount floor;
	enum better better;
	const char *unit; /* for results that state none; may be NULL */
};

/* A metric in a log; see benchmark/pattern.h. */
struct log_metric {
	const char *name, *pattern;
	const char *unit, *files; /* each may be NULL */
	enum better better;
	size_t skip; /* the first matches in each file are warm-up */
};

struct bench_settings {
	double threshold; /* percent */
	struct amount floor;
	bool any_gpu; /* compare results from different GPU models */
	enum decimal decimal;
	struct strings ignore, x_columns;
	VEC(struct bench_rule) rules;
	VEC(struct log_metric) logs;
};

/* From 0 up, with or without the sign. */
bool percent_parse(double *percent, const char *text, struct error *error);
bool amount_parse(struct amount *amount, const char *text, struct error *error);

/* All the rules that match, merged. */
struct bench_rule bench_rule_for(const struct bench_settings *settings, const char *name);
/* The floor is in the dimension's own unit; one for another dimension does not apply. */
struct limits bench_limits_for(const struct bench_settings *settings, const char *name,
			       const struct unit *unit);

#endif
