/* color.h - writes lines to a terminal or a log, in colour where that is wanted. */
#ifndef KREPLAY_REPORT_COLOR_H
#define KREPLAY_REPORT_COLOR_H

#include <stdio.h>

#include "base/strbuf.h"

enum color {
	COLOR_PLAIN,
	COLOR_BOLD,
	COLOR_FAINT,
	COLOR_BAD,
	COLOR_GOOD,
	COLOR_WARNING,
	COLOR_GONE,
	COLOR_COME
};

struct color_stream {
	FILE *stream;
	bool coloured;
};

/* A terminal gets colour unless $NO_COLOR is set; $FORCE_COLOR gives it to anything else. */
struct color_stream color_stream_for(FILE *stream);

/* These take foreign text, which is made safe and so cannot end the line. */
void color_write(const struct color_stream *output, enum color color, const char *format, ...)
	PRINTF_LIKE(3);
/* Highlights the bytes over which `marks` is not blank. */
void color_write_marked(const struct color_stream *output, enum color color, struct span text,
			const char *marks);

void color_end_line(const struct color_stream *output);

#endif
