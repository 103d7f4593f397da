/* measured.h - times, profiles and searches, for the JSON report and the terminal. */
#ifndef KREPLAY_REPORT_MEASURED_H
#define KREPLAY_REPORT_MEASURED_H

#include <stdio.h>

#include "base/json.h"
#include "finding/measurements.h"

/* Adds "timings", "profile" and "searches", each only if it has rows. */
void measured_add_json(cJSON *report, const struct measurements *measured);
cJSON *resources_json(const struct resources *resources);

/* Prints nothing if no capture was profiled. */
void measured_print_profile(FILE *stream, const struct measurements *measured);

#endif
