/* option_table.h - the rows that options.c parses by. Private to it and config.c. */
#ifndef KREPLAY_CLI_OPTION_TABLE_H
#define KREPLAY_CLI_OPTION_TABLE_H

#include "cli/options.h"

/* What a row's field is. */
enum option_type {
	OPTION_SWITCH,    /* bool */
	OPTION_TEXT,      /* const char * */
	OPTION_CHOICE,    /* an enum, whose values `value` lists in order as a|b|c */
	OPTION_NUMBER,    /* uint64_t */
	OPTION_REAL,      /* double, above 0 */
	OPTION_ARCH_NAME, /* const char * */
	OPTION_TOLERANCE, /* struct tolerance */
	OPTION_FAIL_ON,   /* struct policy */
	OPTION_KINDS,     /* unsigned, a set of kinds of finding */
	OPTION_FAMILIES,  /* unsigned, a set of families of hard inputs */
	OPTION_LIST,      /* struct strings; each use of the option adds one */
	OPTION_PERCENT,   /* double, from 0 */
	OPTION_AMOUNT,    /* struct amount */
	OPTION_ID,        /* uint64_t, as large as GitHub makes them */
	OPTION_SHA,       /* const char *, 40 digits in lower case */
	OPTION_SHARD,     /* struct partition */
};

struct option_row {
	const char *name;  /* also the action's input */
	const char *value; /* for help; NULL for a switch */
	enum option_type type;
	unsigned commands;
	size_t field;         /* offset in struct options */
	const char *fallback; /* the default, as a user would write it; or NULL */
	const char *help;
};

/* Ends in a row without a name. */
extern const struct option_row option_table[];

/* A heading in --help. It stands over the rows from `first` up to the next group's. */
struct option_group {
	const char *first, *heading;
};

/* In the table's order, and ends in a group without a row. */
extern const struct option_group option_groups[];

/* `value` is borrowed, and not empty. */
bool option_set(struct options *options, const struct option_row *row, const char *value,
		struct error *error);

#endif
