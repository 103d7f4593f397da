/* renames.h - finding a result again when its name has changed. Private to benchmarks.c. */
#ifndef KREPLAY_COMPARE_BENCHMARKS_RENAMES_H
#define KREPLAY_COMPARE_BENCHMARKS_RENAMES_H

#include "benchmark/history.h"
#include "benchmark/results.h"

/* The identity with its "key=value" words in sorted order. */
const char *renames_sorted_identity(const struct result *result, struct arena *arena);

/* Base's files are read anew in every run, but its history has the names that an earlier version or
 * configuration gave. Hands each series that no result claims to the result that it was made of. */
void renames_carry_history(struct history *history, const struct results *base,
			   const struct bench_settings *settings);

#endif
