#include "report/terminal.h"

#include <inttypes.h>

#include "base/text.h"
#include "report/answers.h"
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
	MOST_OPEN_FOLLOWERS = 2,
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

/* Where edits follow, the remark comes after them. */
static void print_heading(const struct color_stream *output, const struct group *group)
{
	struct strbuf title = STRBUF_INIT;
	const char *remark = group->count == 1 && group->edit_count ? NULL : group->remark;

	if (group->count == 1 && group->titled)
		strbuf_printf(&title, "%s%s ", group->what, group->edit_count ? ":" : " in");
	if (group->count == 1)
		add_place(&title, group->example, group_origin(group));
	else
		strbuf_puts(&title, group->title);
	color_write(output, color_of(group->example), group->follows ? "%*s " : "%-*s ", GUTTER - 1,
		    finding_kind_name(group->example->kind));
	color_write(output, COLOR_BOLD, "%s%s", title.data, remark ? ":" : "");
	print_clauses(output, GUTTER + title.size + 1, remark ? remark : "");
	strbuf_release(&title);
}

static void print_remark(const struct color_stream *output, const char *text)
{
	color_write(output, COLOR_FAINT, "%*s", GUTTER - 1, "|");
	print_clauses(output, GUTTER - 1, text);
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

static void print_briefly(const struct color_stream *output, const struct finding *finding)
{
	struct strbuf line = STRBUF_INIT;

	strbuf_puts(&line, "also ");
	sample_add_name(&line, finding);
	sample_add_rise(&line, finding);
	print_quoted(output, "", line.data, 1);
	strbuf_release(&line);
}

/* Members that say something new come first, so that a rare reason is not crowded out. */
static size_t choose_members(const struct group *group, const struct finding *chosen[MOST_MEMBERS])
{
	size_t count = 0;

	for (int repeats = 0; repeats < 2; repeats++) {
		for (size_t i = 0; i < group->count && count < MOST_MEMBERS; i++) {
			bool taken = false;

			for (size_t j = 0; j < count; j++)
				taken |= chosen[j] == group->members[i] ||
					 (!repeats && text_equal(chosen[j]->message,
								 group->members[i]->message));
			if (!taken)
				chosen[count++] = group->members[i];
		}
	}
	return count;
}

static void print_members(const struct color_stream *output, const struct group *group)
{
	const struct finding *chosen[MOST_MEMBERS];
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
	for (size_t i = 0, count = line.size ? 0 : choose_members(group, chosen); i < count; i++)
		(i && group->edit_count ? print_briefly : print_member)(output, chosen[i]);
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
	if (group->count == 1 && group->edit_count)
		print_remark(output, group->remark);
	if (group->count > 1)
		print_members(output, group);
	if (!group->edit_count && group->count > 1 && !group->example->fusions)
		print_sample(output, group);
}

/* A few edits beside a launch's new size are what the author wrote, so they stay in sight. */
static void print_followers(const struct color_stream *output, const struct groups *groups,
			    const struct group *leader)
{
	bool in_full = !leader->example->fusions && leader->followers <= MOST_OPEN_FOLLOWERS;
	struct strbuf line = STRBUF_INIT;
	size_t shown = 0;

	sample_add_followers(&line, groups, leader);
	strbuf_putc(&line, ':');
	print_remark(output, line.data);
	VEC_EACH (group, *groups) {
		if (group->follows != leader || shown++ >= MOST_GROUPS)
			continue;
		strbuf_set_size(&line, 0);
		strbuf_printf(&line, "%s: %s", finding_kind_name(group->example->kind),
			      group->title);
		if (group->count > 1) {
			strbuf_puts(&line, ": ");
			sample_add_names(&line, group, MOST_NAMES);
		}
		if (in_full)
			print_group(output, group);
		else
			print_quoted(output, "  ", line.data, 1);
	}
	if (shown > MOST_GROUPS)
		print_quoted(output, "  ", "and others, which --html and --json list", 1);
	strbuf_release(&line);
}

/* Returns how many groups there are of that one's kind and effect, from it on. */
static size_t print_kind(const struct color_stream *output, const struct groups *groups,
			 size_t first)
{
	const struct finding *like = groups->items[first].example;
	size_t most = like->kind == FINDING_SOURCE ? MOST_SOURCE_GROUPS : MOST_GROUPS;
	size_t count = 0, unseen = 0, causes = 0;

	for (; first + count < groups->count; count++) {
		const struct group *group = &groups->items[first + count];

		if (group->example->kind != like->kind || group->example->fails != like->fails ||
		    group->follows)
			break;
		if (count >= most && !group_is_costliest(groups, group)) {
			unseen += group->count;
			causes++;
			continue;
		}
		print_group(output, group);
		if (group->followers)
			print_followers(output, groups, group);
	}
	if (unseen) {
		color_write(output, color_of(like), "%-*s ", GUTTER - 1,
			    finding_kind_name(like->kind));
		color_write(output, COLOR_PLAIN,
			    "and %zu more of %zu other cause%s, which --html and --json list",
			    unseen, causes, text_plural(causes));
		color_end_line(output);
	}
	return MAX_OF(count, 1);
}

static void print_total(const struct color_stream *output, const struct total *total)
{
	struct strbuf change = STRBUF_INIT;

	total_add_change(&change, total);
	color_write(output, COLOR_PLAIN, "  %-26s %12" PRIu64 " %12" PRIu64, total->words,
		    total->base, total->head);
	color_write(output,
		    !total_has_moved(total)     ? COLOR_PLAIN
		    : total->head > total->base ? COLOR_GONE
						: COLOR_COME,
		    " %9s", change.data);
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
	struct strbuf size = STRBUF_INIT, grown = STRBUF_INIT;

	built_add_size(&size, outcome);
	built_add_grown(&grown, outcome, MOST_NAMES);
	print_labelled(output, COLOR_BOLD, "Device code", size.data);
	print_labelled(output, COLOR_BOLD, "Grew most", grown.data);
	strbuf_release(&size);
	strbuf_release(&grown);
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

static void print_answers(const struct color_stream *output, const struct outcome *outcome,
			  const struct groups *groups)
{
	static const enum color colors[TONE_COUNT] = { COLOR_BOLD, COLOR_GOOD, COLOR_WARNING,
						       COLOR_BAD };
	struct answers answers = answers_of(outcome, groups);

	for (const struct answer *own = answers.items; own < answers.items + QUESTION_COUNT;
	     own++) {
		color_write(output, COLOR_PLAIN, "%s:%*s", own->label,
			    GUTTER - 1 - (int)strlen(own->label), "");
		color_write(output, colors[own->tone], "%s.", own->word);
		if (own->text.size)
			color_write(output, COLOR_PLAIN, " %s", own->text.data);
		color_end_line(output);
	}
	color_end_line(output);
	answers_release(&answers);
}

void terminal_report(FILE *stream, const struct outcome *outcome)
{
	struct groups groups = groups_of(outcome);
	struct color_stream output = color_stream_for(stream);

	/* A profile is of one capture, so there is nothing for it to be the same as. */
	if (!outcome->measured.profile.count)
		print_answers(&output, outcome, &groups);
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
