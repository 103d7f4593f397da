#include "report/markdown.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "base/map.h"
#include "base/text.h"
#include "compare/outcome.h"
#include "report/benchmarks.h"
#include "report/headline.h"

enum {
	NAME_LIMIT = 300,
	TEXT_LIMIT = 2000,
	DETAIL_LIMIT = 8000,
	MAX_DETAILS = 50,
	CLOSING_ROOM = 500, /* for the lines that count what was left out */
};

/* Invisible, and it keeps GitHub from seeing a mention, a reference or an address. */
#define WORD_JOINER "&#8288;"

/* Valid UTF-8 of about `limit` bytes at most, with a blank for each control character not kept. */
static struct strbuf cleaned(const char *text, size_t limit, const char *kept)
{
	struct span whole = span_of(text ? text : "");
	struct span part = { whole.data, text_cut(whole, limit) };
	struct strbuf clean = STRBUF_INIT;

	text_add_utf8(&clean, part);
	for (char *c = clean.data; *c; c++)
		if (iscntrl((unsigned char)*c) && !strchr(kept, *c))
			*c = ' ';
	if (part.size < whole.size)
		strbuf_puts(&clean, "...");
	return clean;
}

static bool is_markup(char before, char c, char after)
{
	/* These two are left alone where they mean nothing, so that names and flags stay legible.
	 */
	if (c == '_')
		return !isalnum((unsigned char)before) || !isalnum((unsigned char)after);
	if (c == '(')
		return before == ']';
	return strchr("\\`*~|<>&$", c);
}

static bool starts_a_link(const char *start, const char *at)
{
	return *at == '@' || *at == '#' || text_starts(at, "://") ||
	       (at - start >= 2 && strncasecmp(at - 2, "www.", 4) == 0);
}

/* Foreign text inside a line, which the caller has begun with text of its own. */
static void add_text(struct strbuf *out, const char *text, size_t limit)
{
	struct strbuf clean = cleaned(text, limit, "");

	for (const char *c = clean.data; *c; c++) {
		if (is_markup(c > clean.data ? c[-1] : ' ', *c, c[1]))
			strbuf_putc(out, '\\');
		strbuf_putc(out, *c);
		if (starts_a_link(clean.data, c))
			strbuf_puts(out, WORD_JOINER);
	}
	strbuf_release(&clean);
}

static void add_name(struct strbuf *out, const char *name)
{
	strbuf_puts(out, "<code>");
	add_text(out, name, NAME_LIMIT);
	strbuf_puts(out, "</code>");
}

static void add_code_block(struct strbuf *out, const char *language, const char *text)
{
	struct strbuf clean = cleaned(text, DETAIL_LIMIT, "\n\t"), fence = STRBUF_INIT;

	/* Only a run of backticks as long as the fence could close it. */
	for (strbuf_puts(&fence, "```"); strstr(clean.data, fence.data);)
		strbuf_puts(&fence, "```");
	strbuf_printf(out, "%s%s\n%s%s%s\n\n", fence.data, language, clean.data,
		      text_ends(clean.data, "\n") ? "" : "\n", fence.data);
	strbuf_release(&fence);
	strbuf_release(&clean);
}

static void add_paragraph(struct strbuf *out, const char *label, const char *text)
{
	if (!text || !*text)
		return;
	strbuf_printf(out, "**%s:** ", label);
	add_text(out, text, TEXT_LIMIT);
	strbuf_puts(out, "\n\n");
}

static void add_baseline(struct strbuf *out, const struct outcome *outcome)
{
	const char *url = outcome->baseline.url;

	add_paragraph(out, "Baseline", outcome->baseline.description);
	if (outcome->baseline.description && url && !strpbrk(url, "<>\\\r\n")) {
		strbuf_set_size(out, out->size - strlen("\n\n"));
		strbuf_printf(out, " ([open the run](<%s>))\n\n", url);
	}
}

/* Takes back what was added since `mark` if the page has outgrown `limit`. */
static bool keep_if_it_fits(struct strbuf *out, size_t mark, size_t limit)
{
	if (out->size <= limit)
		return true;
	strbuf_set_size(out, mark);
	return false;
}

static void add_left_out(struct strbuf *out, size_t count, const char *what)
{
	if (count)
		strbuf_printf(out, "The JSON report has %zu more %s%s.\n\n", count, what,
			      text_plural(count));
}

static void add_head(struct strbuf *out, const struct outcome *outcome, size_t limit)
{
	struct strbuf coverage = STRBUF_INIT;
	size_t shown = 0;

	strbuf_puts(out, "## kreplay ");
	headline_add_totals(out, outcome);
	strbuf_puts(out, "\n\n");
	add_paragraph(out, "Why", outcome->why);
	add_paragraph(out, "Next", outcome->next_step);
	VEC_EACH (note, outcome->notes) {
		size_t mark = out->size;

		add_paragraph(out, note->warning ? "Warning" : "Note", note->text);
		shown += keep_if_it_fits(out, mark, limit);
	}
	add_left_out(out, outcome->notes.count - shown, "note");
	headline_add_coverage(&coverage, outcome);
	add_paragraph(out, "Judged", coverage.data);
	strbuf_release(&coverage);
	add_baseline(out, outcome);
	add_paragraph(out, "Compiler", outcome->compiler);
	add_paragraph(out, "Device", outcome->device_name);
}

static void add_row(struct strbuf *out, const struct finding *finding)
{
	const char *effect = finding->accepted ? "accepted" : "reported";

	strbuf_printf(out, "| %s | %s | ", finding->fails ? "**fails**" : effect,
		      finding_kind_name(finding->kind));
	add_name(out, finding->name);
	if (finding->schedule && !text_equal(finding->schedule, finding->name)) {
		strbuf_puts(out, " in ");
		add_name(out, finding->schedule);
	}
	if (finding->origin.file) {
		strbuf_puts(out, "<br>");
		add_text(out, finding->origin.file, NAME_LIMIT);
		if (finding->origin.line)
			strbuf_printf(out, ":%u", finding->origin.line);
	}
	strbuf_puts(out, " | ");
	add_text(out, finding->message, TEXT_LIMIT);
	strbuf_puts(out, " |\n");
}

static void add_table(struct strbuf *out, const struct outcome *outcome, size_t limit)
{
	size_t shown = 0;

	strbuf_puts(out, "| Effect | Kind | Where | What |\n|---|---|---|---|\n");
	for (; shown < outcome->findings.count; shown++) {
		size_t mark = out->size;

		add_row(out, &outcome->findings.items[shown]);
		if (!keep_if_it_fits(out, mark, limit))
			break;
	}
	strbuf_putc(out, '\n');
	add_left_out(out, outcome->findings.count - shown, "finding");
}

static bool has_resources(const struct finding *finding)
{
	return finding->kind == FINDING_CODE && finding->base_resources && finding->head_resources;
}

static void add_amount(struct strbuf *out, int64_t amount, const char *unit)
{
	if (amount == RESOURCE_UNKNOWN)
		strbuf_puts(out, " unknown |");
	else
		strbuf_printf(out, " %" PRId64 "%s |", amount, unit);
}

static void add_resources(struct strbuf *out, const struct finding *finding)
{
#define RESOURCE_LABEL(id, key, words, unit) { words, unit },
	static const struct {
		const char *words, *unit;
	} labels[] = { RESOURCES(RESOURCE_LABEL) };

	strbuf_puts(out, "| | Base | Head |\n|---|--:|--:|\n");
	for (int i = 0; i < RESOURCE_COUNT; i++) {
		strbuf_printf(out, "| %s |", labels[i].words);
		add_amount(out, finding->base_resources->amount[i], labels[i].unit);
		add_amount(out, finding->head_resources->amount[i], labels[i].unit);
		strbuf_putc(out, '\n');
	}
	strbuf_putc(out, '\n');
}

struct detail {
	const struct finding *finding;
	size_t others; /* further findings with the very same text */
};

static void add_detail(struct strbuf *out, struct detail detail)
{
	const struct finding *finding = detail.finding;

	/* The blank line after the tag returns the page from HTML to Markdown. */
	strbuf_printf(out, "<details><summary>\n\n%s: ", finding_kind_name(finding->kind));
	add_name(out, finding->name);
	if (detail.others)
		strbuf_printf(out, " and %zu more alike", detail.others);
	strbuf_puts(out, "\n\n</summary>\n\n");
	if (has_resources(finding))
		add_resources(out, finding);
	if (finding->detail)
		add_code_block(out, finding->kind == FINDING_BROKEN ? "text" : "diff",
			       finding->detail);
	strbuf_puts(out, "</details>\n\n");
}

/* One edit to a generator changes every kernel in the same way: it is shown once, with a count. */
static size_t group_details(const struct outcome *outcome, struct detail *details)
{
	struct map by_text = { 0 };
	size_t count = 0;

	VEC_EACH (finding, outcome->findings) {
		struct detail *group = &details[count];

		if (!finding->detail && !has_resources(finding))
			continue;
		if (!has_resources(finding))
			group = map_keep_first(&by_text, span_of(finding->detail), group);
		if (group == &details[count])
			details[count++] = (struct detail){ finding, 0 };
		else
			group->others++;
	}
	map_release(&by_text);
	return count;
}

static void add_details(struct strbuf *out, const struct outcome *outcome, size_t limit)
{
	struct detail *details = xcalloc(outcome->findings.count, sizeof *details);
	size_t count = group_details(outcome, details), shown = 0;

	for (; shown < MIN_OF(count, MAX_DETAILS); shown++) {
		size_t mark = out->size;

		add_detail(out, details[shown]);
		if (!keep_if_it_fits(out, mark, limit))
			break;
	}
	add_left_out(out, count - shown, "detail");
	free(details);
}

static void add_benchmark(struct strbuf *out, const struct benchmark_row *row)
{
	const double values[] = { row->anchor, row->base, row->head };

	strbuf_puts(out, "| ");
	add_name(out, row->name);
	strbuf_printf(out, " | %s | ", row->status);
	add_text(out, row->unit, NAME_LIMIT);
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		strbuf_puts(out, " | ");
		if (!isnan(values[i]))
			strbuf_printf(out, "%.5g", values[i]);
	}
	strbuf_puts(out, " | ");
	benchmark_add_trend(out, row);
	strbuf_puts(out, " |\n");
}

static void add_benchmarks(struct strbuf *out, const struct outcome *outcome, size_t limit)
{
	size_t count = outcome->benchmarks.rows.count, shown = 0, mark = out->size;

	strbuf_puts(out, "<details><summary>All benchmarks</summary>\n\n"
			 "| Name | Status | Unit | Anchor | Base | Head | Trend |\n"
			 "|---|---|---|--:|--:|--:|---|\n");
	if (!keep_if_it_fits(out, mark, count ? limit : 0))
		return;
	for (; shown < count; shown++) {
		mark = out->size;
		add_benchmark(out, &outcome->benchmarks.rows.items[shown]);
		if (!keep_if_it_fits(out, mark, limit))
			break;
	}
	strbuf_puts(out, "\n</details>\n\n");
	add_left_out(out, count - shown, "benchmark");
}

void markdown_add_report(struct strbuf *out, const struct outcome *outcome, size_t limit)
{
	add_head(out, outcome, limit / 4);
	if (outcome->findings.count) {
		add_table(out, outcome, limit / 4 * 3);
		add_details(out, outcome, limit - CLOSING_ROOM);
	}
	add_benchmarks(out, outcome, limit - CLOSING_ROOM);
}
