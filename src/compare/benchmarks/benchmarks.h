/* benchmarks.h - compare the result files of two captures, and carry their history on.
 *
 * Each function returns false after concluding the outcome as an error.
 */
#ifndef KREPLAY_COMPARE_BENCHMARKS_BENCHMARKS_H
#define KREPLAY_COMPARE_BENCHMARKS_BENCHMARKS_H

#include "base/alloc.h"
#include "base/strbuf.h"

struct bench_settings;
struct capture;
struct outcome;

/* Only reads them. */
bool benchmarks_validate(const struct bench_settings *settings, const struct capture *head,
			 struct outcome *outcome);

/* Adds findings, rows and counts. Base's history, if it has one, gives anchors and noise. */
bool benchmarks_compare(const struct bench_settings *settings, const struct capture *base,
			const struct capture *head, struct outcome *outcome);

/* What a baseline run is allowed to do to anchors. */
struct history_update {
	unsigned accepted;           /* the kinds of finding that merged changes opted in to */
	const struct strings *reset; /* patterns of the results whose anchors start again */
	const char *commit;
};

/* For a baseline run: compares with its predecessor, which may be NULL, and appends the extended
 * history file to *history. */
bool benchmarks_succeed(const struct bench_settings *settings, const struct capture *base,
			const struct capture *head, const struct history_update *update,
			struct strbuf *history, struct outcome *outcome);

#endif
