/* findings.h - findings that several stages raise about a schedule. */
#ifndef KREPLAY_COMPARE_PAIRS_FINDINGS_H
#define KREPLAY_COMPARE_PAIRS_FINDINGS_H

#include "capture/capture.h"
#include "finding/outcome.h"

/* Copies the origin, which must outlive the capture that it came from. */
void finding_locate(struct outcome *outcome, struct finding *finding, struct origin origin);
/* Makes `finding` one about this schedule. */
struct finding *schedule_finding(struct outcome *outcome, const struct schedule *schedule,
				 struct finding *finding);
void results_report_unjudged(struct outcome *outcome, const struct schedule *head, const char *why);

#endif
