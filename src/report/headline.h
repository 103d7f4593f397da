/* headline.h - the sentences that every report leads with. They hold no foreign text. */
#ifndef KREPLAY_REPORT_HEADLINE_H
#define KREPLAY_REPORT_HEADLINE_H

#include "base/strbuf.h"

struct outcome;

/* The verdict and the totals, as in "fail: 9 code, 24 source". */
void headline_add_totals(struct strbuf *out, const struct outcome *outcome);
/* How much was judged, and on which device. Adds nothing if nothing was compared. */
void headline_add_coverage(struct strbuf *out, const struct outcome *outcome);

#endif
