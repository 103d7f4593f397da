/* benchmark_history.h - what a baseline run does with its benchmarks. */
#ifndef KREPLAY_CLI_BENCHMARK_HISTORY_H
#define KREPLAY_CLI_BENCHMARK_HISTORY_H

#include "cli/options.h"

struct api;
struct capture;
struct event;

/* Whether --reset-anchor asks for all anchors, so that the predecessor is not needed. */
bool benchmark_history_resets_all(const struct options *options);

/* Reports head's benchmarks against `base`, which is NULL or what outcome->baseline describes, and
 * appends the extended history to *history. Returns false after concluding the outcome. */
bool benchmark_history_extend(const struct options *options, struct api *api,
			      const struct event *event, const struct capture *base,
			      const struct capture *head, struct strbuf *history,
			      struct outcome *outcome);

#endif
