/* results.h - the benchmark results of one run, from any number of files in any formats. */
#ifndef KREPLAY_BENCHMARK_RESULTS_H
#define KREPLAY_BENCHMARK_RESULTS_H

#include "base/arena.h"
#include "base/map.h"
#include "benchmark/settings.h"

/* Of a result's repetitions, the one that comes last here gives the state. */
enum result_state { RESULT_SKIPPED, RESULT_MEASURED, RESULT_NOT_FINITE, RESULT_FAILED };

/* Where entries of one name may differ without being different results. */
enum origin_kind { ORIGIN_FILE, ORIGIN_DETAILS, ORIGIN_COUNTS, ORIGIN_KIND_COUNT };

struct result {
	const char *name;     /* as reports show it and patterns match it */
	const char *identity; /* the name without a device's index */
	const char *family;   /* the identity without its settings; may be NULL */
	const char *main;     /* of a further measurement: its main value's identity; else NULL */
	struct rule_names names;
	const char *gpu;       /* the model; NULL if unknown */
	unsigned twin;         /* tells GPUs of one model apart, from 0 */
	const char *unit_name; /* as first written; "" for none */
	struct unit unit;
	enum better better;
	bool ignored;
	enum result_state state;
	const char *why;        /* it has no value */
	struct measure measure; /* in the dimension's own unit */

	bool uncaptured; /* measured outside the captured command, so not on its device */
	const char *origins[ORIGIN_KIND_COUNT]; /* each as "key=value ...", or "" */
	/* Repetitions, until results_finish() pools them. */
	VEC(double) samples;
	VEC(struct measure) summaries;
};

/* All zeros is an empty one. */
struct results {
	struct arena arena;
	VEC(struct result *) all; /* in the order of the files */
	const char *cpu, *gpu;    /* where a file describes the machine; else NULL */
	const char *file;      /* the caller's name, alike on both sides, for the next file read */
	struct strings unread; /* measured columns, each once */
	struct strings summaries; /* rows such as "Total", each once */
	struct map by_key;
	struct map seen; /* what readers must remember from file to file */
};

/* Adds a file's results. Errors start with `shown_as`. `title` names a table that has no name but
 * its file's. */
bool results_read(struct results *results, const struct bench_settings *settings,
		  struct span contents, const char *shown_as, const char *title,
		  struct error *error);
/* Gives it the direction that rules give, and ignores it if the settings do. */
void result_apply_settings(struct result *result, const struct bench_settings *settings);
/* Call once, after the last file and repetitions_settle(). `gpu`, which may be NULL, is for results
 * that name none. */
void results_finish(struct results *results, const char *gpu);
/* NULL, or a log pattern that gave no sample in any file. */
const struct log_metric *results_unmatched_metric(const struct results *results,
						  const struct bench_settings *settings);
void results_release(struct results *results);

/* How closely two results must agree to be the same one. */
enum likeness { SAME_HARDWARE, SAME_DIMENSION, SAME_IDENTITY, LIKENESS_COUNT };

static inline const char *result_key(const struct result *result, enum likeness likeness,
				     struct arena *arena)
{
	return arena_printf(arena, "%s\x1f%s\x1f%s\x1f%u", result->identity,
			    likeness <= SAME_DIMENSION ? result->unit.dimension : "",
			    likeness == SAME_HARDWARE && result->gpu ? result->gpu : "",
			    likeness == SAME_HARDWARE ? result->twin : 0);
}

#endif
