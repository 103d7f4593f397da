#include "report/markdown.h"

#include <inttypes.h>
#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "benchmark/units.h"
#include "report/answers.h"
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

	/* Benchmarks ran wherever their tool did, and build outputs nowhere. */
	if ((outcome->benchmarks.rows.count || outcome->device_code_size[1]) &&
	    !outcome->schedules.compared && !outcome->compiler)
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

static void add_answers(struct strbuf *out, const struct outcome *outcome,
			const struct groups *groups)
{
	static const char *const signs[TONE_COUNT] = { "\u26aa", "\U0001f7e2", "\U0001f7e1",
						       "\U0001f534" };
	struct answers answers = answers_of(outcome, groups);

	for (const struct answer *own = answers.items; own < answers.items + QUESTION_COUNT;
	     own++) {
		strbuf_printf(out, "- %s **%s: %s.**%s", signs[own->tone], own->label, own->word,
			      own->text.size ? " " : "");
		markup_add_text(out, own->text.data);
		strbuf_putc(out, '\n');
	}
	strbuf_putc(out, '\n');
	answers_release(&answers);
}

static void add_notes(struct strbuf *out, const struct outcome *outcome, bool warnings,
		      size_t limit)
{
	size_t left_out = 0;

	VEC_EACH (note, outcome->notes) {
		size_t mark = out->size;

		if (note->warning != warnings)
			continue;
		markup_add_paragraph(out, warnings ? "Warning" : "Note", note->text);
		left_out += !keep_if_it_fits(out, mark, limit);
	}
	add_left_out(out, left_out, warnings ? "warning" : "note");
}

/* Empties *text. */
static void add_fact(struct strbuf *out, const char *label, struct strbuf *text, size_t limit)
{
	size_t mark = out->size;

	markup_add_paragraph(out, label, text->data);
	keep_if_it_fits(out, mark, limit);
	strbuf_release(text);
}

static void add_head(struct strbuf *out, const struct outcome *outcome, const struct groups *groups,
		     size_t limit)
{
	struct strbuf text = STRBUF_INIT;

	strbuf_puts(out, "## kreplay ");
	headline_add_totals(out, outcome);
	strbuf_puts(out, "\n\n");
	if (!outcome->measured.profile.count)
		add_answers(out, outcome, groups);
	markup_add_paragraph(out, "Why", outcome->why);
	markup_add_paragraph(out, "Next", outcome->next_step);
	add_notes(out, outcome, true, limit);
	for (size_t i = 0; i < SETBACK_COUNT; i++) {
		setback_add_kernels(&text, &setbacks[i], outcome, MOST_NAMES);
		add_fact(out, setbacks[i].words, &text, limit / 2 * 3);
	}
}

/* What was compared with what, which a reader wants after the causes. */
static void add_basis(struct strbuf *out, const struct outcome *outcome, size_t limit)
{
	struct strbuf text = STRBUF_INIT;

	add_baseline(out, outcome);
	add_device(out, outcome);
	headline_add_coverage(&text, outcome);
	add_fact(out, "Coverage", &text, limit);
	built_add_size(&text, outcome);
	add_fact(out, "Device code", &text, limit);
	built_add_grown(&text, outcome, MOST_NAMES);
	add_fact(out, "Grew most", &text, limit);
	add_notes(out, outcome, false, limit);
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
		if (!row->base && !row->head)
			continue;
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

static bool is_list_open(const struct group *group)
{
	return !group->edit_count && !group_is_uniform(group) && group->count <= OPEN_MEMBERS;
}

/* Returns how many had no room. */
static size_t add_members(struct strbuf *out, const struct group *group, size_t limit)
{
	size_t shown = 0, start = out->size;

	if (!is_list_open(group))
		strbuf_printf(out, "<details><summary>All %zu</summary>\n\n", group->count);
	strbuf_puts(out, "| Where | What |\n|---|---|\n");
	for (; shown < group->count; shown++) {
		size_t mark = out->size;

		add_member(out, group->members[shown]);
		if (!keep_if_it_fits(out, mark, limit))
			break;
	}
	if (shown < group->count)
		strbuf_printf(out, "| and %zu more | |\n", group->count - shown);
	strbuf_puts(out, is_list_open(group) ? "\n" : "\n</details>\n\n");
	if (!shown)
		strbuf_set_size(out, start);
	return group->count - shown;
}

static void add_title(struct strbuf *out, const struct group *group)
{
	const struct finding *example = group->example;
	const char *effect = example->accepted ? "accepted" : "reported";

	strbuf_printf(out, "**%s** (%s) ", finding_kind_name(example->kind),
		      example->fails ? "fails" : effect);
	if (group->titled) {
		strbuf_puts(out, "<b>");
		markup_add_text(out, group->count > 1 ? group->title : group->what);
		strbuf_puts(out, group->count > 1    ? "</b>"
				 : group->edit_count ? "</b>: "
						     : "</b> in ");
	}
	if (group->count == 1)
		add_place(out, example, group_origin(group));
	if (group->remark && (group->count > 1 || !group->edit_count)) {
		strbuf_puts(out, ": ");
		markup_add_text(out, group->remark);
	}
}

static void add_told(struct strbuf *out, const char *words, const struct finding *finding)
{
	strbuf_puts(out, words);
	add_place(out, finding, finding->origin);
	strbuf_puts(out, ": ");
	markup_add_text(out, finding->message);
	strbuf_puts(out, "\n\n");
}

/* A folded group is left open for its members. */
static void add_cause(struct strbuf *out, const struct group *group, bool folded)
{
	const struct finding *example = group->example;
	struct strbuf sample = STRBUF_INIT;

	/* The blank line after the tag returns the page from HTML to Markdown. */
	strbuf_puts(out, folded ? "<details><summary>\n\n" : "");
	add_title(out, group);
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
	if (group->edit_count &&
	    (group->count == 1 || (example == group->members[0] && !group_is_uniform(group))))
		markup_add_paragraph(out, "Effect", example->message);
	else if (group->count > 1 && !is_list_open(group) && !group_is_uniform(group))
		add_told(out, example->kind == FINDING_FASTER ? "The best is " : "The worst is ",
			 group->members[0]);
	strbuf_release(&sample);
}

struct layout {
	const struct groups *groups;
	VEC(const struct group *) order; /* each group is directly before its followers */
};

static struct layout layout_of(const struct groups *groups)
{
	struct layout layout = { .groups = groups };

	VEC_EACH (group, *groups) {
		if (!group->follows)
			VEC_PUSH(layout.order, group);
		for (size_t i = 0; group->followers && i < groups->count; i++)
			if (groups->items[i].follows == group)
				VEC_PUSH(layout.order, &groups->items[i]);
	}
	return layout;
}

static bool is_folded(const struct layout *layout, const struct group *group)
{
	return !group->follows && group - layout->groups->items >= OPEN_GROUPS &&
	       !group_is_costliest(layout->groups, group);
}

static void open_followers(struct strbuf *out, const struct layout *layout,
			   const struct group *leader)
{
	struct strbuf words = STRBUF_INIT;

	sample_add_followers(&words, layout->groups, leader);
	strbuf_puts(out, "<details><summary>\n\n");
	markup_add_text(out, words.data);
	strbuf_puts(out, "\n\n</summary>\n\n");
	strbuf_release(&words);
}

/* Causes come before lists of members: they may take two thirds of the room. */
static size_t count_fitting(const struct layout *layout, size_t room, size_t *size)
{
	struct strbuf trial = STRBUF_INIT;
	size_t count = 0;

	for (; count < MIN_OF(layout->order.count, MOST_GROUPS); count++) {
		const struct group *group = layout->order.items[count];
		size_t mark = trial.size;

		add_cause(&trial, group, is_folded(layout, group));
		if (group->followers)
			open_followers(&trial, layout, group);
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
	struct layout layout = layout_of(groups);
	const struct group *const *order = layout.order.items;
	size_t room = limit - MIN_OF(out->size, limit), causes_size, left_out = 0, lists = 0;
	size_t count = count_fitting(&layout, room, &causes_size), open_tags = 0;

	room -= MIN_OF(causes_size + count * TAGS, room);
	for (size_t i = 0; i < layout.order.count; i++) {
		lists += i < count && order[i]->count > 1;
		left_out += i < count ? 0 : order[i]->count;
	}
	for (size_t i = 0; i < count; i++) {
		bool goes_on = i + 1 < count && order[i + 1]->follows;

		open_tags += is_folded(&layout, order[i]);
		add_cause(out, order[i], is_folded(&layout, order[i]));
		size_t start = out->size;

		if (order[i]->count > 1 && lists)
			left_out += add_members(out, order[i], start + room / lists--);
		room -= MIN_OF(out->size - start, room);
		if (goes_on && order[i]->followers) {
			open_followers(out, &layout, order[i]);
			open_tags++;
		}
		for (; !goes_on && open_tags; open_tags--)
			strbuf_puts(out, "</details>\n\n");
	}
	if (left_out)
		strbuf_printf(
			out,
			"Left out for lack of room: %zu more finding%s and %zu more cause%s. The "
			"HTML and JSON reports have them all.\n\n",
			left_out, text_plural(left_out), groups->count - count,
			text_plural(groups->count - count));
	VEC_RELEASE(layout.order);
}

static void add_benchmark(struct strbuf *out, const struct benchmark_row *row, bool with_history)
{
	const double values[] = { row->anchor, row->base, row->head };
	double factor, change = (row->head - row->base) / fabs(row->base);
	const char *unit =
		unit_for_showing(row->unit, isnan(row->head) ? row->base : row->head, &factor);

	strbuf_puts(out, "| ");
	markup_add_name(out, row->name);
	strbuf_puts(out, " | ");
	strbuf_puts(out, row->status ? row_status_names[row->status] : "");
	strbuf_puts(out, " | ");
	markup_add_text(out, unit);
	for (size_t i = !with_history; i < COUNT_OF(values); i++) {
		strbuf_puts(out, " | ");
		if (!isnan(values[i]))
			strbuf_printf(out, "%.5g", values[i] * factor);
	}
	strbuf_puts(out, " | ");
	if (isfinite(change))
		totals_add_share(out, change);
	if (with_history) {
		strbuf_puts(out, " | ");
		benchmark_add_trend(out, row);
	}
	strbuf_puts(out, " |\n");
}

static void add_benchmarks(struct strbuf *out, const struct outcome *outcome, size_t limit)
{
	size_t count = outcome->benchmarks.rows.count, shown = 0, mark = out->size;
	bool with_history = false;

	VEC_EACH (row, outcome->benchmarks.rows)
		with_history |= row->trend_count || !isnan(row->anchor);
	strbuf_puts(out, "<details><summary>All benchmarks</summary>\n\n");
	strbuf_puts(out,
		    with_history
			    ? "| Name | Status | Unit | Anchor | Base | Head | Change | Trend |\n"
			      "|---|---|---|--:|--:|--:|--:|---|\n"
			    : "| Name | Status | Unit | Base | Head | Change |\n"
			      "|---|---|---|--:|--:|--:|\n");
	if (!keep_if_it_fits(out, mark, count ? limit : 0))
		return;
	for (; shown < count; shown++) {
		mark = out->size;
		add_benchmark(out, &outcome->benchmarks.rows.items[shown], with_history);
		if (!keep_if_it_fits(out, mark, limit))
			break;
	}
	strbuf_puts(out, "\n</details>\n\n");
	add_left_out(out, count - shown, "benchmark");
}

void markdown_add_report(struct strbuf *out, const struct outcome *outcome, size_t limit)
{
	struct groups groups = groups_of(outcome);
	struct strbuf tail = STRBUF_INIT;

	add_totals(&tail, totals_of(outcome, FINDING_CODE));
	add_totals(&tail, totals_of(outcome, FINDING_SCHEDULE));
	add_basis(&tail, outcome, limit / 5);
	size_t room = limit - CLOSING_ROOM - tail.size;

	add_head(out, outcome, &groups, limit / 5);
	add_groups(out, &groups, outcome->benchmarks.rows.count ? room / 4 * 3 : room);
	add_benchmarks(out, outcome, room);
	strbuf_add(out, tail.data, tail.size);
	strbuf_release(&tail);
	groups_release(&groups);
}

bool markdown_report_write(const char *path, const struct outcome *outcome, struct error *error)
{
	struct strbuf page = STRBUF_INIT;

	markdown_add_report(&page, outcome, MARKDOWN_SUMMARY_LIMIT);
	bool ok = file_write(path, strbuf_span(&page), error);

	strbuf_release(&page);
	return ok;
}
