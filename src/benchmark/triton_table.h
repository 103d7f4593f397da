/* triton_table.h - Triton's kind of table: x columns say what was run, the others how fast. */
#ifndef KREPLAY_BENCHMARK_TRITON_TABLE_H
#define KREPLAY_BENCHMARK_TRITON_TABLE_H

#include "benchmark/table.h"

/* Adds a result, named "PLOT X=1 COLUMN", per cell outside the x columns. The first row is the
 * header, and all are equally long. `unit`, which may be NULL, is for columns that name none. */
bool triton_table_add(struct reader *reader, struct table *table, const char *plot,
		      const char *unit);

/* Whether the configuration lists an x column of it, or it or the plot's name gives a unit or
 * direction. */
bool triton_table_is_declared(struct reader *reader, const struct table *table, const char *plot);
/* As K, N_CTX and batch_size do. */
bool triton_names_dimension(const char *heading);

#endif
