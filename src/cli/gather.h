/* gather.h - the head capture of `kreplay ci`, with the files that --benchmarks names. */
#ifndef KREPLAY_CLI_GATHER_H
#define KREPLAY_CLI_GATHER_H

#include "cli/options.h"

struct capture;

/* Loads the capture at `path` and adds the benchmark files, on disk too if it is a folder. With
 * such files, `path` may be NULL or a folder that does not exist yet. Returns NULL after concluding
 * the outcome as an error. */
struct capture *gather_head(const struct options *options, const char *path,
			    struct outcome *outcome);

/* Stores the history with the capture. One that is no folder is copied to a new one, which
 * outlasts kreplay and which outcome->staged names, since the artifact must hold both. */
bool gather_store_history(const struct capture *head, const char *path, struct span history,
			  struct outcome *outcome, struct error *error);

#endif
