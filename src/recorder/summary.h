/* summary.h - what `kreplay capture` says on standard error once the command has ended. */
#ifndef KREPLAY_RECORDER_SUMMARY_H
#define KREPLAY_RECORDER_SUMMARY_H

#include "recorder/command.h"
#include "recorder/join.h"

void summary_print(const struct capture *capture, const struct join_report *report,
		   const struct command_setup *setup, const char *folder);

#endif
