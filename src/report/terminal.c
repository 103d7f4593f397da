#include "report/terminal.h"

#include <inttypes.h>

#include "base/text.h"
#include "report/built.h"
#include "report/color.h"
#include "report/headline.h"
#include "report/measured.h"
#include "report/sample.h"
#include "report/totals.h"

enum {
	MOST_GROUPS = 8, /* of a kind */
	MOST_SOURCE_GROUPS = 4,
	MOST_MEMBERS = 8,
	MOST_NAMES = 3,
	MOST_FUSIONS = 4,
	MOST_SASS_LINES = 4,
	WIDTH = 100,
	GUTTER = 9,
};

static void print_labelled(const struct color_stream *output, enum color color, const char *label,
			   const char *text)
{
	if (!text || !*text)
		return;
	color_write(output, color, "%s:", label);
	color_write(output, COLOR_PLAIN, " %s", text);
	color_end_line(output);
}

static void start_quote(const struct color_stream *output)
{
	color_write(output, COLOR_FAINT, "%*s", GUTTER, "| ");
}

static void print_quoted(const struct color_stream *output, const char *indent, const char *text,
			 size_t most)
{
	struct span rest = span_of(text);
	size_t count = 0;

	for (struct span line; span_take_line(&rest, &line);) {
		if (count++ > most)
			continue;
		start_quote(output);
		if (count > most)
			color_write(output, COLOR_FAINT, "%s...", indent);
		else
			color_write(output, COLOR_PLAIN, "%s%.*s", indent, (int)line.size,
				    line.data);
		color_end_line(output);
	}
}

/* At a semicolon, or at a comma after brackets; NULL if it is the last. */
static const char *end_of_clause(const char *clause)
{
	for (const char *at = clause; *at; at++)
		if (text_starts(at, "; ") || (at > clause && text_starts(at - 1, "), ")))
			return at;
	return NULL;
}

/* Ends the line, which has reached `column`; clauses that it has no room for get their own. */
static void print_clauses(const struct color_stream *output, size_t column, const char *text)
{
	for (const char *clause = text; *clause;) {
		const char *end = end_of_clause(clause);
		size_t size = end ? (size_t)(end - clause) + 1 : strlen(clause);

		if (clause != text && column + 1 + size > WIDTH) {
			color_end_line(output);
			start_quote(output);
			color_write(output, COLOR_PLAIN, " ");
			column = GUTTER + 1;
		}
		color_write(output, COLOR_PLAIN, " %.*s", (int)size, clause);
		column += 1 + size;
		clause += size + (end != NULL);
	}
	color_end_line(output);
}

static void add_place(struct strbuf *out, const struct finding *finding, struct origin origin)
{
	sample_add_name(out, finding);
	if (origin.file && origin.line)
		strbuf_printf(out, " (%s:%u)", origin.file, origin.line);
}

static enum color color_of(const struct finding *finding)
{
	if (finding->fails)
		return COLOR_BAD;
	return finding->accepted || finding->kind == FINDING_UNCLEAR ? COLOR_WARNING : COLOR_BOLD;
}

static void print_heading(const struct color_stream *output, const struct group *group)
{
	struct strbuf title = STRBUF_INIT;

	if (group->count == 1)
		add_place(&title, group->example, group_origin(group));
	else
		strbuf_puts(&title, group->title);
	color_write(output, color_of(group->example), "%-*s ", GUTTER - 1,
		    finding_kind_name(group->example->kind));
	color_write(output, COLOR_BOLD, "%s:", title.data);
	print_clauses(output, GUTTER + title.size + 1, group->cause);
	strbuf_release(&title);
}

static void print_edit(const struct color_stream *output, const struct source_edit *edit)
{
	struct strbuf line = STRBUF_INIT, marks = STRBUF_INIT;

	if (edit->header) {
		start_quote(output);
		color_write(output, COLOR_FAINT, "in %s:", edit->header);
		color_end_line(output);
	}
	for (int side = 0; side < 2; side++) {
		if (!edit->text[side])
			continue;
		strbuf_set_size(&line, 0);
		sample_add_side(&line, &marks, edit, side);
		start_quote(output);
		color_write_marked(output, side ? COLOR_COME : COLOR_GONE, strbuf_span(&line),
				   marks.data);
		color_end_line(output);
	}
	strbuf_release(&line);
	strbuf_release(&marks);
}

/* One instance of a built template stands for the others. */
static bool is_brief(const struct group *group)
{
	return group->count > 1 && group->of_one_template && group->example->arch_count;
}

static void print_sample(const struct color_stream *output, const struct group *group)
{
	struct strbuf plain = STRBUF_INIT;

	for (size_t i = 0; output->coloured && i < group->edit_count; i++)
		print_edit(output, group->edits[i]);
	if (!output->coloured)
		sample_add(&plain, group);
	else if (group->count == 1)
		built_add_archs(&plain, group->example);
	if (output->coloured && sample_detail(group))
		strbuf_puts(&plain, sample_detail(group));
	print_quoted(output, "", plain.data, is_brief(group) ? MOST_SASS_LINES : SIZE_MAX);
	strbuf_release(&plain);
}

static void print_member(const struct color_stream *output, const struct finding *finding)
{
	struct strbuf place = STRBUF_INIT;

	add_place(&place, finding, finding->origin);
	start_quote(output);
	color_write(output, COLOR_BOLD, "%s:", place.data);
	print_clauses(output, GUTTER + place.size + 1, finding->message);
	print_quoted(output, "  ", finding->fusions, MOST_FUSIONS);
	strbuf_release(&place);
}

static void print_members(const struct color_stream *output, const struct group *group)
{
	struct strbuf line = STRBUF_INIT;

	if (is_brief(group)) {
		if (!group->same_messages)
			print_member(output, group->example);
		return;
	}
	if (group_is_uniform(group)) {
		strbuf_puts(&line, "in ");
		sample_add_names(&line, group, MOST_NAMES);
	}
	for (size_t i = 0; !line.size && i < MIN_OF(group->count, MOST_MEMBERS); i++)
		print_member(output, group->members[i]);
	if (!line.size && group->count > MOST_MEMBERS)
		strbuf_printf(&line, "and %zu more", group->count - MOST_MEMBERS);
	print_quoted(output, "", line.data, 1);
	strbuf_release(&line);
}

static void print_group(const struct color_stream *output, const struct group *group)
{
	print_heading(output, group);
	if (group->edit_count || group->count == 1)
		print_sample(output, group);
	if (group->count > 1)
		print_members(output, group);
	if (!group->edit_count && group->count > 1 && !group->example->fusions)
		print_sample(output, group);
}

/* Returns how many groups there are of that one's kind and effect, from it on. */
static size_t print_kind(const struct color_stream *output, const struct groups *groups,
			 size_t first)
{
	const struct finding *like = groups->items[first].example;
	size_t most = like->kind == FINDING_SOURCE ? MOST_SOURCE_GROUPS : MOST_GROUPS;
	size_t count = 0, unseen = 0;

	for (; first + count < groups->count; count++) {
		const struct group *group = &groups->items[first + count];

		if (group->example->kind != like->kind || group->example->fails != like->fails)
			break;
		if (count < most)
			print_group(output, group);
		else
			unseen += group->count;
	}
	if (unseen) {
		color_write(output, color_of(like), "%-*s ", GUTTER - 1,
			    finding_kind_name(like->kind));
		color_write(output, COLOR_PLAIN,
			    "and %zu more of %zu other cause%s, which --html and --json list",
			    unseen, count - most, text_plural(count - most));
		color_end_line(output);
	}
	return count;
}

static void print_total(const struct color_stream *output, const struct total *total)
{
	struct strbuf change = STRBUF_INIT;

	total_add_change(&change, total);
	color_write(output, COLOR_PLAIN, "  %-26s %12" PRIu64 " %12" PRIu64, total->words,
		    total->base, total->head);
	color_write(output, total->head > total->base ? COLOR_GONE : COLOR_COME, " %9s",
		    change.data);
	color_write(output, COLOR_PLAIN, " %7zu %5zu", total->helped, total->hurt);
	color_end_line(output);
	strbuf_release(&change);
}

/* A lone finding's message has said it all. */
static void print_totals(const struct color_stream *output, struct totals totals)
{
	bool headed = false;

	for (size_t i = 0; totals.findings > 1 && i < totals.count; i++) {
		char heading[64];

		if (!totals.rows[i].helped && !totals.rows[i].hurt)
			continue;
		snprintf(heading, sizeof heading, "Over %zu changed %s", totals.findings,
			 totals.key);
		if (!headed) {
			color_write(output, COLOR_BOLD, "%-28s %12s %12s %9s %7s %5s", heading,
				    "base", "head", "change", "helped", "hurt");
			color_end_line(output);
		}
		headed = true;
		print_total(output, &totals.rows[i]);
	}
	if (headed)
		color_end_line(output);
}

static void print_setbacks(const struct color_stream *output, const struct outcome *outcome)
{
	for (size_t i = 0; i < SETBACK_COUNT; i++) {
		struct strbuf kernels = STRBUF_INIT;

		setback_add_kernels(&kernels, &setbacks[i], outcome, MOST_NAMES);
		print_labelled(output, COLOR_WARNING, setbacks[i].words, kernels.data);
		strbuf_release(&kernels);
	}
}

static void print_sizes(const struct color_stream *output, const struct outcome *outcome)
{
	for (size_t i = 0; i < SIZE_LINE_COUNT; i++) {
		struct strbuf text = STRBUF_INIT;

		size_lines[i].write(&text, outcome, MOST_NAMES);
		print_labelled(output, COLOR_BOLD, size_lines[i].label, text.data);
		strbuf_release(&text);
	}
}

static void print_verdict(const struct color_stream *output, const struct outcome *outcome)
{
	struct strbuf totals = STRBUF_INIT, coverage = STRBUF_INIT;
	enum color color =
		outcome->verdict == VERDICT_ACCEPTED || outcome->verdict == VERDICT_SKIPPED
			? COLOR_WARNING
			: COLOR_GOOD;

	headline_add_totals(&totals, outcome);
	headline_add_coverage(&coverage, outcome);
	color_write(output, verdict_exit_status(outcome->verdict) ? COLOR_BAD : color, "kreplay %s",
		    totals.data);
	color_end_line(output);
	print_setbacks(output, outcome);
	print_sizes(output, outcome);
	print_labelled(output, COLOR_BOLD, "Baseline", outcome->baseline.description);
	if (coverage.size) {
		color_write(output, COLOR_PLAIN, "%s", coverage.data);
		color_end_line(output);
	}
	if (outcome->device == ON_GPU)
		print_labelled(output, COLOR_BOLD, "Device", outcome->device_name);
	if (outcome->verdict != VERDICT_ERROR)
		print_labelled(output, COLOR_BOLD, "Why", outcome->why);
	print_labelled(output, COLOR_BOLD, "Next", outcome->next_step);
	strbuf_release(&totals);
	strbuf_release(&coverage);
}

void terminal_report(FILE *stream, const struct outcome *outcome)
{
	struct groups groups = groups_of(outcome);
	struct color_stream output = color_stream_for(stream);

	measured_print_profile(stream, &outcome->measured);
	VEC_EACH (note, outcome->notes)
		print_labelled(&output, note->warning ? COLOR_WARNING : COLOR_BOLD,
			       note->warning ? "warning" : "note", note->text);
	for (size_t i = 0; i < groups.count;)
		i += print_kind(&output, &groups, i);
	if (outcome->notes.count || groups.count)
		color_end_line(&output);
	print_totals(&output, totals_of(outcome, FINDING_CODE));
	print_totals(&output, totals_of(outcome, FINDING_SCHEDULE));
	print_verdict(&output, outcome);
	groups_release(&groups);
}
