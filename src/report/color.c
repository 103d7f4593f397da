#include "report/color.h"

#include <stdlib.h>

#include "base/environment.h"
#include "base/text.h"

static const char *const codes[] = {
	[COLOR_PLAIN] = "0",   [COLOR_BOLD] = "1",       [COLOR_FAINT] = "2", [COLOR_BAD] = "1;31",
	[COLOR_GOOD] = "1;32", [COLOR_WARNING] = "1;33", [COLOR_GONE] = "31", [COLOR_COME] = "32",
};

struct color_stream color_stream_for(FILE *stream)
{
	bool forced = !text_equal(environment_get("FORCE_COLOR", "0"), "0");
	bool refused = environment_get("NO_COLOR", NULL);

	return (struct color_stream){ stream, !refused && (forced || environment_has_terminal(
									     fileno(stream))) };
}

static void write_span(const struct color_stream *output, enum color color, bool inverted,
		       struct span text)
{
	bool coloured = output->coloured && (color != COLOR_PLAIN || inverted);

	if (coloured)
		fprintf(output->stream, "\033[%s%sm", codes[color], inverted ? ";7" : "");
	text_print_safe(output->stream, text.data, text.size);
	if (coloured)
		fputs("\033[0m", output->stream);
}

void color_write(const struct color_stream *output, enum color color, const char *format, ...)
{
	struct strbuf text = STRBUF_INIT;
	va_list args;

	va_start(args, format);
	strbuf_vprintf(&text, format, args);
	va_end(args);
	write_span(output, color, false, strbuf_span(&text));
	strbuf_release(&text);
}

/* Without colour it is written in one piece, or "##[" could be put together from two. */
void color_write_marked(const struct color_stream *output, enum color color, struct span text,
			const char *marks)
{
	for (size_t start = 0, end; start < text.size; start = end) {
		for (end = start;
		     end < text.size && (!output->coloured || marks[end] == marks[start]);)
			end++;
		write_span(output, color, marks[start] != ' ',
			   (struct span){ text.data + start, end - start });
	}
}

void color_end_line(const struct color_stream *output)
{
	fputc('\n', output->stream);
}
