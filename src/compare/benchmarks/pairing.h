/* pairing.h - which of base's results stands for which of head's. Private to benchmarks.c. */
#ifndef KREPLAY_COMPARE_BENCHMARKS_PAIRING_H
#define KREPLAY_COMPARE_BENCHMARKS_PAIRING_H

#include "compare/benchmarks/benchmark_pair.h"

/* A pair for each of head's results, in their order, then one for each of base's that is left. */
struct benchmark_pairs pairing_of(const struct results *base, const struct results *head,
				  struct arena *arena);

#endif
