#include "report/terminal.h"

#include "base/text.h"
#include "compare/outcome.h"
#include "report/headline.h"
#include "report/measured.h"

enum { MOST_LISTED = 20, MOST_LISTED_SOURCE = 5, MOST_DETAILED = 3 };

static void PRINTF_LIKE(2) print_line(FILE *stream, const char *format, ...)
{
	struct strbuf line = STRBUF_INIT;
	va_list args;

	va_start(args, format);
	strbuf_vprintf(&line, format, args);
	va_end(args);
	text_print_safe(stream, line.data, line.size);
	fputc('\n', stream);
	strbuf_release(&line);
}

static void print_finding(FILE *stream, const struct finding *finding, bool detailed)
{
	struct strbuf where = STRBUF_INIT;
	struct span rest = span_of(detailed ? finding->detail : NULL);

	if (finding->schedule && !text_equal(finding->schedule, finding->name))
		strbuf_printf(&where, " in %s", finding->schedule);
	if (finding->origin.file && finding->origin.line)
		strbuf_printf(&where, " (%s:%u)", finding->origin.file, finding->origin.line);
	print_line(stream, "%-8s %s%s: %s", finding_kind_name(finding->kind), finding->name,
		   where.data, finding->message);
	for (struct span line; span_take_line(&rest, &line);)
		print_line(stream, "       | %.*s", (int)line.size, line.data);
	strbuf_release(&where);
}

static void print_kind(FILE *stream, const struct outcome *outcome, enum finding_kind kind)
{
	size_t most = kind == FINDING_SOURCE ? MOST_LISTED_SOURCE : MOST_LISTED, seen = 0;

	VEC_EACH (finding, outcome->findings)
		if (finding->kind == kind && seen++ < most)
			print_finding(stream, finding,
				      seen <= (kind == FINDING_SOURCE ? 1 : MOST_DETAILED));
	if (seen > most)
		print_line(stream, "%-8s and %zu more, which --json lists", finding_kind_name(kind),
			   seen - most);
}

void terminal_report(FILE *stream, const struct outcome *outcome)
{
	struct strbuf totals = STRBUF_INIT, coverage = STRBUF_INIT;

	measured_print_profile(stream, &outcome->measured);
	VEC_EACH (note, outcome->notes)
		print_line(stream, "%s: %s", note->warning ? "warning" : "note", note->text);
	for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
		print_kind(stream, outcome, kind);
	if (outcome->notes.count || outcome->findings.count)
		fputc('\n', stream);

	headline_add_totals(&totals, outcome);
	headline_add_coverage(&coverage, outcome);
	print_line(stream, "kreplay %s", totals.data);
	if (outcome->baseline.description)
		print_line(stream, "Baseline: %s", outcome->baseline.description);
	if (coverage.size)
		print_line(stream, "%s", coverage.data);
	if (outcome->device_name && text_equal(outcome->device, "gpu"))
		print_line(stream, "Device: %s", outcome->device_name);
	if (outcome->verdict != VERDICT_ERROR)
		print_line(stream, "Why: %s", outcome->why);
	if (outcome->next_step)
		print_line(stream, "Next: %s", outcome->next_step);
	strbuf_release(&totals);
	strbuf_release(&coverage);
}
