/* options.h - the one table of options, from which flags, help and action inputs derive. */
#ifndef KREPLAY_CLI_OPTIONS_H
#define KREPLAY_CLI_OPTIONS_H

#include <stdio.h>

#include "base/map.h"
#include "compare/pairs/settings.h"
#include "finding/policy.h"
#include "generator/settings.h"
#include "github/settings.h"
#include "recorder/settings.h"

enum command_bit {
	FOR_DIFF = 1 << 0,
	FOR_CI = 1 << 1,
	FOR_DOCTOR = 1 << 2,
	FOR_CAPTURE = 1 << 3,
	FOR_FETCH = 1 << 4,
	FOR_REPLAY = 1 << 5,
	FOR_SHOW = 1 << 6,
	FOR_GATE = 1 << 7,
	FOR_STATUS = 1 << 8,
	FOR_MERGE = 1 << 9,
};

/* Strings are borrowed from argv or the arena, and NULL unless given. An empty value, which is how
 * an action passes an input that was not set, leaves the default. */
struct options {
	struct strings operands;
	bool help;
	const char *config;
	struct span config_text; /* absent until it is read */
	struct arena arena;
	struct map given; /* the names of the options on the command line */

	struct compare_settings compare;
	double time_budget;
	struct policy policy;
	const char *message;
	const char *json, *html, *markdown;

	const char *capture;
	bool captured_here;
	struct github_settings github;
	const char *baseline, *base_capture;
	const char *regenerated;
	const char *summary;
	struct strings benchmarks, reset_anchor;

	const char *output;
	struct record_settings record;
	struct generator_settings generator;
	struct {
		const char *kernel, *schedule;
		bool raw;
	} show;
	bool nvrtc_path;
};

/* `argv` starts after the command's name and ends in NULL. The --config file is not yet read. */
bool options_parse(struct options *options, enum command_bit command, char **argv,
		   struct error *error);
/* One entry per option of the command, each starting "  --name". */
void options_print_help(FILE *stream, enum command_bit command);
void options_release(struct options *options);

#endif
