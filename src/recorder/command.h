/* command.h - runs the user's command with the hook in it. */
#ifndef KREPLAY_RECORDER_COMMAND_H
#define KREPLAY_RECORDER_COMMAND_H

#include <stdint.h>

#include "base/alloc.h"
#include "base/arena.h"

struct command_setup {
	const struct strings *words;
	bool on_cpu;           /* offer it the CPU device as its libcuda */
	const char *arch;      /* that the CPU device says it has */
	unsigned cpu_devices;  /* how many it says there are */
	const char *nvrtc;     /* or NULL: a library to offer it, should it find none of its own */
	const char *cuda_root; /* or NULL: the folder above that NVRTC's headers */
	bool no_execute;
	uint64_t max_input, max_contents; /* bytes */
};

struct command_run {
	const char *journals; /* the folder */
	int status;           /* as a shell gives it */
	int signal;           /* that kreplay was sent meanwhile and passed on; or 0 */
};

/* Standard input, output and error are the command's. A command that cannot be started is no
 * failure here: it has said so, and its status is 126 or 127. run->status is good even on failure.
 */
bool command_record(const struct command_setup *setup, struct arena *arena, struct command_run *run,
		    struct error *error);

/* Not if the folder is mounted noexec, or a search path could not hold its name. */
bool command_can_load_from(const char *folder);

/* The clients' switches that the command is given, as NAME=value; those the user set are left. */
void command_list_switches(struct strings *list);

/* For kreplay itself, run by a captured command: nothing that it starts is to be recorded. */
void command_leave_capture(void);

#endif
