/* column.h - what a table's column means. Built-in formats and the configuration both say it so. */
#ifndef KREPLAY_BENCHMARK_COLUMN_H
#define KREPLAY_BENCHMARK_COLUMN_H

#include <stddef.h>

#include "benchmark/units.h"

enum role {
	ROLE_IGNORED, /* it describes the run, as a date does */

	/* These say which result a row is. */
	ROLE_NAME,    /* its cell starts the name */
	ROLE_KEY,     /* "heading=cell" joins the name */
	ROLE_SETTING, /* the same, but a result that is alone of its kind may change in it */
	ROLE_DEVICE,  /* a GPU's index, which is in the name but not in the identity */
	ROLE_DETAIL,  /* not in the name, unless benchmark/repetitions.h finds that it must be */
	ROLE_COUNT,   /* the same, for what differs between repetitions as a rule */

	/* Each of these gives a result. */
	ROLE_VALUE,
	ROLE_FURTHER,  /* one that belongs to the row's main value, or to column `of` */
	ROLE_OPTIONAL, /* the same if a rule asks for it; otherwise it is named as unread */

	/* These describe the row's main value, or that of column `of`. */
	ROLE_UNIT,
	ROLE_BETTER,
	ROLE_RANGE, /* taken as ± */
	ROLE_NOISE, /* the standard deviation, as a fraction */
	ROLE_SAMPLE_COUNT,
	ROLE_SAMPLES, /* a JSON list */
	ROLE_LOW,
	ROLE_HIGH,
	ROLE_STATUS, /* with `usual`, any other cell is a failure */

	ROLE_GPU,
	ROLE_CPU,
};

struct column {
	/* In a built-in format, patterns with "|" between them. */
	const char *heading;
	enum role role;
	/* Orders the names. Among values, the filled one of the lowest rank above 0 is the main. */
	unsigned rank;
	const char *label; /* what a result's name calls it; NULL for the heading */
	const char *unit;
	enum better better;
	const char *usual; /* words; such a cell is a detail, and is left out of the name */
	size_t of;         /* a column's number, from 1 */
	bool also_detail;  /* a value that may be a parameter instead */
	bool in_alias;     /* see struct entry */
};

#endif
