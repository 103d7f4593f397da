/* color.h - writes lines to a terminal or a log, in colour where that is wanted. */
#ifndef KREPLAY_REPORT_COLOR_H
#define KREPLAY_REPORT_COLOR_H

#include <stdio.h>

#include "base/strbuf.h"

enum ink { INK_PLAIN, INK_BOLD, INK_FAINT, INK_BAD, INK_GOOD, INK_WARNING, INK_GONE, INK_COME };

struct pen {
	FILE *stream;
	bool coloured;
};

/* A terminal gets colour unless $NO_COLOR is set; $FORCE_COLOR gives it to anything else. */
struct pen pen_for(FILE *stream);

/* These take foreign text, which is made safe and so cannot end the line. */
void pen_write(const struct pen *pen, enum ink ink, const char *format, ...) PRINTF_LIKE(3);
/* Highlights the bytes over which `marks` is not blank. */
void pen_write_marked(const struct pen *pen, enum ink ink, struct span text, const char *marks);

void pen_end_line(const struct pen *pen);

#endif
