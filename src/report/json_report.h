/* json_report.h - the report for programs; docs/reference/reports.md lists its fields. */
#ifndef KREPLAY_REPORT_JSON_REPORT_H
#define KREPLAY_REPORT_JSON_REPORT_H

#include "base/json.h"

struct outcome;

/* The caller owns it. */
cJSON *json_report_build(const struct outcome *outcome);
bool json_report_write(const char *path, const struct outcome *outcome, struct error *error);

#endif
