/* benchmark_notes.h - what a comparison assumed or left out, as notes. Private to benchmarks.c. */
#ifndef KREPLAY_COMPARE_BENCHMARKS_BENCHMARK_NOTES_H
#define KREPLAY_COMPARE_BENCHMARKS_BENCHMARK_NOTES_H

#include "benchmark/repetitions.h"
#include "compare/benchmarks/benchmark_pair.h"

void benchmark_notes_add(const struct benchmark_pairs *pairs, const struct results *base,
			 const struct results *head, const struct pooling *pooling,
			 struct outcome *outcome);

#endif
