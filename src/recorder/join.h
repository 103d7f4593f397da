/* join.h - turns the journals of a command into a capture. */
#ifndef KREPLAY_RECORDER_JOIN_H
#define KREPLAY_RECORDER_JOIN_H

#include "capture/capture.h"

struct join_settings {
	const char *root;      /* of the repository; absolute */
	uint64_t max_contents; /* bytes of distinct recorded contents */
	bool has_several_devices;
};

struct gaps {
	struct gap *items;
	size_t count, capacity;
};

/* What the user should hear of. Lists and strings live as long as the capture. */
struct join_report {
	size_t launches, failed_compiles;
	size_t inputs_not_recorded;
	struct gaps gaps, advice;
	/* A bit for each enum runtime_cause: in any process, and in those that launched nothing. */
	unsigned runtime_causes, idle_runtime_causes;
	bool runtime_in_bindings; /* one of the copies was that of cuda.bindings */
};

/* NULL on failure. Journals stay mapped until kreplay ends. */
struct capture *join_journals(const char *folder, const struct join_settings *settings,
			      struct join_report *report, struct error *error);

/* Marks the schedules of `first` that `second`, another capture of the same command, does not
 * repeat, and drops the kernels outside any schedule that it lacks. Returns how many it dropped. */
size_t join_mark_unstable(struct capture *first, const struct capture *second);

#endif
