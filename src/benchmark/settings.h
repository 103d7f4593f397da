/* settings.h - how benchmark files are read and judged. Strings and lists are borrowed. */
#ifndef KREPLAY_BENCHMARK_SETTINGS_H
#define KREPLAY_BENCHMARK_SETTINGS_H

#include "base/alloc.h"
#include "benchmark/column.h"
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
	/* Of merged rules: `better` was also meant for the result's main value, as with "gemm*",
	 * and so yields to the result's own unit. */
	bool is_broad;
};

/* A metric in a log; see benchmark/pattern.h. */
struct log_metric {
	const char *name, *pattern;
	const char *unit, *files; /* each may be NULL */
	enum better better;
	size_t skip; /* the first matches in each file are warm-up */
};

/* A table as the user describes it. Headings stand for themselves. */
struct table_description {
	const char *files; /* may be NULL */
	VEC(struct column) columns;
};

struct bench_settings {
	double threshold; /* percent */
	struct amount floor;
	bool any_gpu; /* compare results from different GPU models */
	enum decimal decimal;
	struct strings ignore, x_columns;
	VEC(struct bench_rule) rules;
	VEC(struct log_metric) logs;
	VEC(struct table_description) tables;
};

enum { NAME_AS_READ, NAME_ALIAS, NAME_SET_APART, OWN_NAME_COUNT };

/* What a pattern may match to reach a result. Any may be NULL. */
struct rule_names {
	const char *own[OWN_NAME_COUNT];
	const char *inherited[2]; /* of its row or main value, whose unit and direction it lacks */
};

/* From 0 up, with or without the sign. */
bool percent_parse(double *percent, const char *text, struct error *error);
bool amount_parse(struct amount *amount, const char *text, struct error *error);

/* All the rules that match, merged. */
struct bench_rule bench_rule_for(const struct bench_settings *settings,
				 const struct rule_names *names);
bool bench_ignores(const struct bench_settings *settings, const struct rule_names *names);
/* The floor is in the dimension's own unit; one for another dimension does not apply. */
struct limits bench_limits_for(const struct bench_settings *settings,
			       const struct rule_names *names, const struct unit *unit);

#endif
