#include "report/color.h"

#include <stdlib.h>

#include "base/environment.h"
#include "base/text.h"

static const char *const codes[] = {
	[INK_PLAIN] = "0",   [INK_BOLD] = "1",       [INK_FAINT] = "2", [INK_BAD] = "1;31",
	[INK_GOOD] = "1;32", [INK_WARNING] = "1;33", [INK_GONE] = "31", [INK_COME] = "32",
};

struct pen pen_for(FILE *stream)
{
	bool forced = !text_equal(environment_get("FORCE_COLOR", "0"), "0");
	bool refused = environment_get("NO_COLOR", NULL);

	return (struct pen){ stream,
			     !refused && (forced || environment_has_terminal(fileno(stream))) };
}

static void write_span(const struct pen *pen, enum ink ink, bool inverted, struct span text)
{
	bool coloured = pen->coloured && (ink != INK_PLAIN || inverted);

	if (coloured)
		fprintf(pen->stream, "\033[%s%sm", codes[ink], inverted ? ";7" : "");
	text_print_safe(pen->stream, text.data, text.size);
	if (coloured)
		fputs("\033[0m", pen->stream);
}

void pen_write(const struct pen *pen, enum ink ink, const char *format, ...)
{
	struct strbuf text = STRBUF_INIT;
	va_list args;

	va_start(args, format);
	strbuf_vprintf(&text, format, args);
	va_end(args);
	write_span(pen, ink, false, strbuf_span(&text));
	strbuf_release(&text);
}

/* Without colour it is written in one piece, or "##[" could be put together from two. */
void pen_write_marked(const struct pen *pen, enum ink ink, struct span text, const char *marks)
{
	for (size_t start = 0, end; start < text.size; start = end) {
		for (end = start;
		     end < text.size && (!pen->coloured || marks[end] == marks[start]);)
			end++;
		write_span(pen, ink, marks[start] != ' ',
			   (struct span){ text.data + start, end - start });
	}
}

void pen_end_line(const struct pen *pen)
{
	fputc('\n', pen->stream);
}
