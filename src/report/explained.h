/* explained.h - edits, groups and totals, for the JSON report. */
#ifndef KREPLAY_REPORT_EXPLAINED_H
#define KREPLAY_REPORT_EXPLAINED_H

#include "base/json.h"

struct finding;
struct outcome;

/* Adds "edits", "fusions" and "occupancy" to a finding's object, where they apply. */
void explained_add_evidence(cJSON *object, const struct finding *finding);

/* Adds "headline", "answers", "coverage", "groups" and "totals", which name findings by their
 * indexes. */
void explained_add_summary(cJSON *report, const struct outcome *outcome);

#endif
