/* annotations.h - an outcome as the runner's ::error, ::warning and ::notice commands.
 *
 * The runner keeps ten of each level, so the totals come first, then the notes, then one for
 * each group of findings, and the totals say how many findings did not fit.
 */
#ifndef KREPLAY_REPORT_ANNOTATIONS_H
#define KREPLAY_REPORT_ANNOTATIONS_H

#include <stdio.h>

struct outcome;

enum level { LEVEL_ERROR, LEVEL_WARNING, LEVEL_NOTICE, LEVEL_COUNT };

/* The stream must stand at the start of a line. */
void annotations_print(FILE *stream, const struct outcome *outcome);
/* One annotation, of a command that has no outcome. */
void annotations_print_problem(FILE *stream, enum level level, const char *title,
			       const char *message);

#endif
