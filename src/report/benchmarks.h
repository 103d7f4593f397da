/* benchmarks.h - the rows of all benchmarks, as the reports show them. */
#ifndef KREPLAY_REPORT_BENCHMARKS_H
#define KREPLAY_REPORT_BENCHMARKS_H

#include "base/json.h"
#include "base/strbuf.h"

struct benchmark_row;
struct outcome;

/* An array, which the caller owns. */
cJSON *benchmark_rows_json(const struct outcome *outcome);

/* The baseline runs and then head, as a line of block characters; nothing without history. */
void benchmark_add_trend(struct strbuf *out, const struct benchmark_row *row);

#endif
