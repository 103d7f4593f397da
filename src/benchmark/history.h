/* history.h - the tracks of all results, which travel from one baseline's artifact to the next. */
#ifndef KREPLAY_BENCHMARK_HISTORY_H
#define KREPLAY_BENCHMARK_HISTORY_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/strbuf.h"
#include "benchmark/track.h"

#define HISTORY_PATH "benchmarks/kreplay-history.json"

struct series {
	const char *key; /* result_key() for SAME_HARDWARE */
	struct track track;
	size_t idle; /* baseline runs since it last had a value */
};

/* All zeros is an empty one. */
struct history {
	struct arena arena;
	VEC(struct series *) all;
	struct map by_key;
};

/* On failure the history holds some of the file, and is only fit to be released. */
bool history_read(struct history *history, struct span text, struct error *error);
/* Leaves out the series that are empty, or have been idle for TRACK_LENGTH runs. */
void history_write(const struct history *history, struct strbuf *out);
void history_release(struct history *history);

/* NULL if there is none. */
struct series *history_find(const struct history *history, const char *key);
/* The same, but adds an empty one. */
struct series *history_series(struct history *history, const char *key);

#endif
