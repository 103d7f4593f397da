/* html.h - an outcome as one page that needs nothing else.
 *
 * The page holds the JSON report, which the scripts in page/ render, and each finding's details as
 * an element of its own, which they parse only when it is opened.
 */
#ifndef KREPLAY_REPORT_HTML_H
#define KREPLAY_REPORT_HTML_H

#include "base/error.h"

struct outcome;

bool html_report_write(const char *path, const struct outcome *outcome, struct error *error);

#endif
