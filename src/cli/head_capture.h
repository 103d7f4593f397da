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

/* Stores what a baseline needs beside the capture's own files: the benchmarks' history, unless it
 * is absent, and what loose files include. Unless the history alone goes into the user's folder,
 * the capture is copied to a new one, which outlasts kreplay and which outcome->staged names. */
bool head_capture_store_baseline(const struct capture *head, const char *path, struct span history,
				 struct outcome *outcome, struct error *error);

#endif
