/* publish.h - hand an outcome to the runner: annotations, the step summary and outputs. */
#ifndef KREPLAY_GITHUB_PUBLISH_H
#define KREPLAY_GITHUB_PUBLISH_H

#include "base/error.h"

struct outcome;

/* `summary_copy`, unless NULL, is a file that also gets the summary. Files that the runner did not
 * name are left out. If one cannot be written, the outcome becomes an error. */
void publish_outcome(struct outcome *outcome, const char *summary_copy);

/* The summary alone. */
void publish_summary(struct outcome *outcome, const char *summary_copy);

/* Sets outputs of the step from "name=value" lines, which must hold no foreign text. */
bool publish_outputs(const char *lines, struct error *error);

#endif
