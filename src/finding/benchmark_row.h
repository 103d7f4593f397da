/* benchmark_row.h - one benchmark in the reports, whether or not it gave a finding. */
#ifndef KREPLAY_FINDING_BENCHMARK_ROW_H
#define KREPLAY_FINDING_BENCHMARK_ROW_H

#include <stddef.h>

#include "finding/names.h"

/* Numbers are in `unit`, and NAN where there is none. Strings may hold foreign text. */
struct benchmark_row {
	const char *name;
	enum row_status status;
	const char *unit;   /* "" if it has none */
	const char *better; /* "lower", "higher" or NULL */
	double base, head;
	double base_range[2], head_range[2]; /* of the samples, outliers left out */
	size_t samples;                      /* of head, outliers left out */

	/* With history: */
	double anchor;
	const char *anchor_reason, *anchor_commit; /* the commit may be NULL */
	const double *trend;                       /* the baseline runs, oldest first */
	size_t trend_count;
};

#endif
