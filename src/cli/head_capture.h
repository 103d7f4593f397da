/* head_capture.h - the head capture of `kreplay ci`, with the files that --benchmarks names. */
#ifndef KREPLAY_CLI_HEAD_CAPTURE_H
#define KREPLAY_CLI_HEAD_CAPTURE_H

#include "cli/options.h"

struct capture;

/* Loads the capture at `path` and adds the benchmark files, on disk too if it is a folder. With
 * such files, `path` may be NULL or a folder that does not exist yet. Returns NULL after concluding
 * the outcome as an error. */
struct capture *head_capture_load(const struct options *options, const char *path,
				  struct outcome *outcome);

/* Writes the benchmarks' history, unless it is absent, into a capture that is a folder, for the
 * workflows that upload that folder themselves. */
bool head_capture_keep_history(const struct capture *head, const char *path, struct span history,
			       struct error *error);

#endif
