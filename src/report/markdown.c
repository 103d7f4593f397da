#include "report/markdown.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "benchmark/units.h"
#include "report/benchmarks.h"
#include "report/built.h"
#include "report/headline.h"
#include "report/markup.h"
#include "report/sample.h"
#include "report/totals.h"

enum {
	OPEN_GROUPS = 5, /* the rest are folded */
	OPEN_MEMBERS = 8,
	MOST_GROUPS = 200,
	MOST_NAMES = 5,
	CLOSING_ROOM = 500, /* for the lines that count what was left out */
};

static void add_baseline(struct strbuf *out, const struct outcome *outcome)
{
	const char *url = outcome->baseline.url;

	markup_add_paragraph(out, "Baseline", outcome->baseline.description);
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

static void add_device(struct strbuf *out, const struct outcome *outcome)
{
	struct strbuf device = STRBUF_INIT;

	/* Benchmarks ran wherever their tool did. */
	if (outcome->benchmarks.rows.count && !outcome->schedules.compared && !outcome->compiler)
		return;
	if (outcome->device == ON_GPU)
		strbuf_puts(&device, outcome->device_name ? outcome->device_name : "a GPU");
	else if (outcome->device)
		strbuf_puts(&device, "the CPU device, which checks results and counts work");
	if (device.size && outcome->compiler)
		strbuf_printf(&device, "; compiled by %s", outcome->compiler);
	markup_add_paragraph(out, "Device", device.data);
	strbuf_release(&device);
}

static void add_head(struct strbuf *out, const struct outcome *outcome, size_t limit)
{
	struct strbuf text = STRBUF_INIT;
	size_t shown = 0;

	strbuf_puts(out, "## kreplay ");
	headline_add_totals(out, outcome);
	strbuf_puts(out, "\n\n");
	markup_add_paragraph(out, "Why", outcome->why);
	markup_add_paragraph(out, "Next", outcome->next_step);
	VEC_EACH (note, outcome->notes) {
		size_t mark = out->size;

		markup_add_paragraph(out, note->warning ? "Warning" : "Note", note->text);
		shown += keep_if_it_fits(out, mark, limit);
	}
	add_left_out(out, outcome->notes.count - shown, "note");
	add_baseline(out, outcome);
	add_device(out, outcome);
	headline_add_coverage(&text, outcome);
	markup_add_paragraph(out, "Judged", text.data);
	for (size_t i = 0; i < SETBACK_COUNT; i++) {
		size_t mark = out->size;

		strbuf_set_size(&text, 0);
		setback_add_kernels(&text, &setbacks[i], outcome, MOST_NAMES);
		markup_add_paragraph(out, setbacks[i].words, text.data);
		keep_if_it_fits(out, mark, 2 * limit);
	}
	for (size_t i = 0; i < SIZE_LINE_COUNT; i++) {
		size_t mark = out->size;

		strbuf_set_size(&text, 0);
		size_lines[i].write(&text, outcome, MOST_NAMES);
		markup_add_paragraph(out, size_lines[i].label, text.data);
		keep_if_it_fits(out, mark, 2 * limit);
	}
	strbuf_release(&text);
}

static void add_totals(struct strbuf *out, struct totals totals)
{
	if (!totals.findings)
		return;
	strbuf_printf(out,
		      "<details><summary>Totals over %zu changed %s%s</summary>\n\n"
		      "| | Base | Head | Change | Helped | Hurt |\n|---|--:|--:|--:|--:|--:|\n",
		      totals.findings, totals.noun, text_plural(totals.findings));
	for (const struct total *row = totals.rows; row < totals.rows + totals.count; row++) {
		strbuf_printf(out, "| %s | %" PRIu64 " | %" PRIu64 " | ", row->words, row->base,
			      row->head);
		if (row->base != row->head)
			total_add_change(out, row);
		strbuf_printf(out, " | %zu | %zu |\n", row->helped, row->hurt);
	}
	strbuf_puts(out, "\n</details>\n\n");
}

static void add_place(struct strbuf *out, const struct finding *finding, struct origin origin)
{
	markup_add_name(out, finding->name);
	if (finding->schedule && !text_equal(finding->schedule, finding->name)) {
		strbuf_puts(out, " in ");
		markup_add_name(out, finding->schedule);
	}
	if (!origin.file)
		return;
	strbuf_puts(out, " at ");
	markup_add_text(out, origin.file);
	if (origin.line)
		strbuf_printf(out, ":%u", origin.line);
}

static void add_member(struct strbuf *out, const struct finding *finding)
{
	struct span rest = span_of(finding->fusions);
	struct strbuf fusion = STRBUF_INIT;

	strbuf_puts(out, "| ");
	add_place(out, finding, finding->origin);
	strbuf_puts(out, " | ");
	markup_add_text(out, finding->message);
	for (struct span line; span_take_line(&rest, &line);) {
		strbuf_add(&fusion, line.data, line.size);
		strbuf_puts(out, "<br>");
		markup_add_name(out, fusion.data);
		strbuf_release(&fusion);
	}
	strbuf_puts(out, " |\n");
}

/* Returns how many had no room. */
static size_t add_members(struct strbuf *out, const struct group *group, size_t limit)
{
	bool open = !group->edit_count && !group_is_uniform(group) && group->count <= OPEN_MEMBERS;
	size_t shown = 0, start = out->size;

	/* A template's name is foreign text. */
	strbuf_printf(out, "<details%s><summary>%s</summary>\n\n| Where | What |\n|---|---|\n",
		      open ? " open" : "", group->of_one_template ? "The instances" : group->title);
	for (; shown < group->count; shown++) {
		size_t mark = out->size;

		add_member(out, group->members[shown]);
		if (!keep_if_it_fits(out, mark, limit))
			break;
	}
	if (shown < group->count)
		strbuf_printf(out, "| and %zu more | |\n", group->count - shown);
	strbuf_puts(out, "\n</details>\n\n");
	if (!shown)
		strbuf_set_size(out, start);
	return group->count - shown;
}

/* A folded group is left open for its members. */
static void add_cause(struct strbuf *out, const struct group *group, bool folded)
{
	const struct finding *example = group->example;
	const char *effect = example->accepted ? "accepted" : "reported";
	struct strbuf sample = STRBUF_INIT;

	/* The blank line after the tag returns the page from HTML to Markdown. */
	strbuf_printf(out, "%s**%s** (%s) ", folded ? "<details><summary>\n\n" : "",
		      finding_kind_name(example->kind), example->fails ? "fails" : effect);
	if (group->count == 1) {
		add_place(out, example, group_origin(group));
	} else if (group->of_one_template) {
		strbuf_printf(out, "**%zu instances** of ", group->count);
		markup_add_name(out, example->template_name);
	} else {
		strbuf_printf(out, "**%s**", group->title);
	}
	strbuf_puts(out, ": ");
	markup_add_text(out, group->cause);
	strbuf_puts(out, folded ? "\n\n</summary>\n\n" : "\n\n");
	if (group->count == 1 || !example->fusions)
		sample_add(&sample, group);
	if (sample.size && group->count > 1) {
		strbuf_puts(out, "For example ");
		add_place(out, example, group_origin(group));
		strbuf_puts(out, ":\n\n");
	}
	if (sample.size)
		markup_add_code_block(out, group->edit_count ? "diff" : "text", sample.data);
	strbuf_release(&sample);
}

/* Causes come before lists of members: they may take two thirds of the room. */
static size_t count_fitting(const struct groups *groups, size_t room, size_t *size)
{
	struct strbuf trial = STRBUF_INIT;
	size_t count = 0;

	for (; count < MIN_OF(groups->count, MOST_GROUPS); count++) {
		size_t mark = trial.size;

		add_cause(&trial, &groups->items[count], count >= OPEN_GROUPS);
		if (!keep_if_it_fits(&trial, mark, room / 3 * 2))
			break;
	}
	*size = trial.size;
	strbuf_release(&trial);
	return count;
}

static void add_groups(struct strbuf *out, const struct groups *groups, size_t limit)
{
	enum { TAGS = 64 }; /* that close a group and its table */
	size_t room = limit - MIN_OF(out->size, limit), causes_size, left_out = 0, lists = 0;
	size_t count = count_fitting(groups, room, &causes_size);

	room -= MIN_OF(causes_size + count * TAGS, room);
	for (size_t i = 0; i < count; i++)
		lists += groups->items[i].count > 1;
	for (size_t i = 0; i < groups->count; i++) {
		const struct group *group = &groups->items[i];

		if (i >= count) {
			left_out += group->count;
			continue;
		}
		add_cause(out, group, i >= OPEN_GROUPS);
		size_t start = out->size;

		if (group->count > 1 && lists)
			left_out += add_members(out, group, start + room / lists--);
		room -= MIN_OF(out->size - start, room);
		strbuf_puts(out, i >= OPEN_GROUPS ? "</details>\n\n" : "");
	}
	if (left_out)
		strbuf_printf(
			out,
			"Left out for lack of room: %zu more finding%s and %zu more cause%s. The "
			"HTML and JSON reports have them all.\n\n",
			left_out, text_plural(left_out), groups->count - count,
			text_plural(groups->count - count));
}

static void add_benchmark(struct strbuf *out, const struct benchmark_row *row)
{
	const double values[] = { row->anchor, row->base, row->head };
	double factor;
	const char *unit =
		unit_for_showing(row->unit, isnan(row->head) ? row->base : row->head, &factor);

	strbuf_puts(out, "| ");
	markup_add_name(out, row->name);
	strbuf_puts(out, " | ");
	strbuf_puts(out, row->status ? row_status_names[row->status] : "");
	strbuf_puts(out, " | ");
	markup_add_text(out, unit);
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		strbuf_puts(out, " | ");
		if (!isnan(values[i]))
			strbuf_printf(out, "%.5g", values[i] * factor);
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
	struct groups groups = groups_of(outcome);

	add_head(out, outcome, limit / 4);
	add_totals(out, totals_of(outcome, FINDING_CODE));
	add_totals(out, totals_of(outcome, FINDING_SCHEDULE));
	add_groups(out, &groups,
		   (outcome->benchmarks.rows.count ? limit / 4 * 3 : limit) - CLOSING_ROOM);
	add_benchmarks(out, outcome, limit - CLOSING_ROOM);
	groups_release(&groups);
}
