/* capture_window.h - when a job's captures ran, kept as the times of two files in $RUNNER_TEMP.
 *
 * A benchmark file from before or after that was not timed on the CPU device. Outside a job, or if
 * the files cannot be written, there is no window.
 */
#ifndef KREPLAY_CLI_CAPTURE_WINDOW_H
#define KREPLAY_CLI_CAPTURE_WINDOW_H

#include "base/arena.h"

/* The job's first call counts. */
void capture_window_open(struct arena *arena);
/* The job's last call counts. */
void capture_window_close(struct arena *arena);
/* Whether there is a window, and the file was last written outside it. */
bool capture_window_excludes(const char *path, struct arena *arena);

#endif
