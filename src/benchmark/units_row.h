/* units_row.h - a row of units below a table's header. */
#ifndef KREPLAY_BENCHMARK_UNITS_ROW_H
#define KREPLAY_BENCHMARK_UNITS_ROW_H

#include "benchmark/table.h"

/* Takes out each such row, and puts its units in the headings, as in "Triton (ms)". */
void units_row_fold(struct table *table, struct arena *arena);

#endif
