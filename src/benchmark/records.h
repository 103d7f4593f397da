/* records.h - JSON Lines, or a JSON array of objects, as a table. */
#ifndef KREPLAY_BENCHMARK_RECORDS_H
#define KREPLAY_BENCHMARK_RECORDS_H

#include "benchmark/table.h"

/* Gives a row for each object that has every member which `needs` lists, or for all if it is NULL;
 * the others are a logger's. A nested member's heading is "outer.inner", and a list stays JSON. The
 * table has no rows, not even a header, if there is no such object. */
struct table records_table(struct reader *reader, struct span text, const struct strings *needs);

#endif
