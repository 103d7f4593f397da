/* terminal.h - the report for a terminal or a CI log. */
#ifndef KREPLAY_REPORT_TERMINAL_H
#define KREPLAY_REPORT_TERMINAL_H

#include <stdio.h>

struct outcome;

/* Causes come worst first, and the verdict last, where the eye lands. Every line starts with
 * words of kreplay's own. */
void terminal_report(FILE *stream, const struct outcome *outcome);

#endif
