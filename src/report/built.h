/* built.h - what reports say of build outputs: changes by architecture, and sizes. */
#ifndef KREPLAY_REPORT_BUILT_H
#define KREPLAY_REPORT_BUILT_H

#include "base/json.h"
#include "finding/outcome.h"

/* A line for each change, after the architectures that share it. Nothing if the finding's message
 * has said it all. */
void built_add_archs(struct strbuf *out, const struct finding *finding);

/* The total size of device code, and the kernels that grew most. Each may add nothing. */
void built_add_size(struct strbuf *out, const struct outcome *outcome);
void built_add_grown(struct strbuf *out, const struct outcome *outcome, size_t most_names);

void built_add_finding(cJSON *object, const struct finding *finding);
void built_add_summary(cJSON *report, const struct outcome *outcome);

#endif
