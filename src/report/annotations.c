#include "report/annotations.h"

#include "base/text.h"
#include "report/answers.h"
#include "report/headline.h"
#include "report/sample.h"
#include "report/totals.h"

/* The runner cuts a message at 4,096 UTF-16 units, and a title at 255. */
enum { PER_LEVEL = 10, MESSAGE_LIMIT = 3500, TITLE_LIMIT = 200, FILE_LIMIT = 4096 };
enum { MOST_MEMBERS = 5 };

static const char *const level_names[] = { "error", "warning", "notice" };

#define ESCAPED_IN_MESSAGES "%\r\n"
#define ESCAPED_IN_PROPERTIES ESCAPED_IN_MESSAGES ":,"

static void add_escaped(struct strbuf *out, const char *text, size_t limit, const char *special)
{
	size_t size = text_cut(span_of(text), limit);

	for (size_t i = 0; i < size; i++) {
		if (strchr(special, text[i]))
			strbuf_printf(out, "%%%02X", text[i]);
		else
			strbuf_putc(out, text[i]);
	}
	if (text[size])
		strbuf_puts(out, "...");
}

static void print_command(FILE *stream, enum level level, const char *title, struct origin origin,
			  const char *message)
{
	struct strbuf line = STRBUF_INIT;

	strbuf_printf(&line, "::%s title=", level_names[level]);
	add_escaped(&line, title, TITLE_LIMIT, ESCAPED_IN_PROPERTIES);
	if (origin.file) {
		strbuf_puts(&line, ",file=");
		add_escaped(&line, origin.file, FILE_LIMIT, ESCAPED_IN_PROPERTIES);
		if (origin.line)
			strbuf_printf(&line, ",line=%u", origin.line);
	}
	strbuf_puts(&line, "::");
	add_escaped(&line, message, MESSAGE_LIMIT, ESCAPED_IN_MESSAGES);
	text_print_safe(stream, line.data, line.size);
	fputc('\n', stream);
	strbuf_release(&line);
}

void annotations_print_problem(FILE *stream, enum level level, const char *title,
			       const char *message)
{
	print_command(stream, level, title, (struct origin){ 0 }, message);
}

static enum level headline_level(const struct outcome *outcome)
{
	if (verdict_exit_status(outcome->verdict) != EXIT_PASSED)
		return LEVEL_ERROR;
	return outcome->verdict == VERDICT_ACCEPTED || outcome->verdict == VERDICT_SKIPPED
		       ? LEVEL_WARNING
		       : LEVEL_NOTICE;
}

static enum level note_level(const struct note *note)
{
	return note->warning ? LEVEL_WARNING : LEVEL_NOTICE;
}

static enum level finding_level(const struct finding *finding)
{
	if (finding->fails)
		return LEVEL_ERROR;
	return finding->accepted || finding->kind == FINDING_UNCLEAR ? LEVEL_WARNING : LEVEL_NOTICE;
}

struct quota {
	size_t used[LEVEL_COUNT];
};

static bool quota_take(struct quota *quota, enum level level)
{
	return quota->used[level]++ < PER_LEVEL;
}

static size_t count_left_out(const struct outcome *outcome, const struct groups *groups,
			     struct quota quota)
{
	size_t left_out = 0;

	VEC_EACH (note, outcome->notes)
		quota_take(&quota, note_level(note));
	VEC_EACH (group, *groups)
		left_out += quota_take(&quota, finding_level(group->example)) ? 0 : group->count;
	return left_out;
}

static void add_line(struct strbuf *out, const char *label, const char *text)
{
	if (text && *text)
		strbuf_printf(out, "\n%s%s", label, text);
}

static void add_answers(struct strbuf *out, const struct outcome *outcome,
			const struct groups *groups)
{
	struct answers answers = answers_of(outcome, groups);

	for (const struct answer *own = answers.items; own < answers.items + QUESTION_COUNT; own++)
		strbuf_printf(out, "\n%s: %s.%s%s", own->label, own->word,
			      own->text.size ? " " : "", own->text.data);
	answers_release(&answers);
}

static void print_headline(FILE *stream, const struct outcome *outcome, const struct groups *groups,
			   size_t left_out)
{
	struct strbuf message = STRBUF_INIT, coverage = STRBUF_INIT;

	headline_add_totals(&message, outcome);
	headline_add_coverage(&coverage, outcome);
	add_answers(&message, outcome, groups);
	add_line(&message, "", outcome->why);
	add_line(&message, "", outcome->next_step);
	add_line(&message, "", coverage.data);
	for (size_t i = 0; i < SETBACK_COUNT; i++) {
		strbuf_set_size(&coverage, 0);
		setback_add_kernels(&coverage, &setbacks[i], outcome, MOST_MEMBERS);
		if (coverage.size)
			strbuf_printf(&message, "\n%s: %s", setbacks[i].words, coverage.data);
	}
	add_line(&message, "Baseline: ", outcome->baseline.description);
	if (left_out)
		strbuf_printf(&message, "\nThe job's summary lists %zu more finding%s.", left_out,
			      text_plural(left_out));
	print_command(stream, headline_level(outcome), "kreplay", (struct origin){ 0 },
		      message.data);
	strbuf_release(&coverage);
	strbuf_release(&message);
}

static void add_members(struct strbuf *out, const struct group *group)
{
	if (group_is_uniform(group)) {
		strbuf_puts(out, "\nIn ");
		sample_add_names(out, group, MOST_MEMBERS);
		return;
	}
	for (size_t i = 0; i < MIN_OF(group->count, MOST_MEMBERS); i++) {
		const struct finding *member = group->members[i];

		strbuf_putc(out, '\n');
		sample_add_name(out, member);
		strbuf_printf(out, ": %s", member->message);
		if (member->fusions && member != group->example)
			strbuf_printf(out, "; %.*s", (int)strcspn(member->fusions, "\n"),
				      member->fusions);
	}
	if (group->count > MOST_MEMBERS)
		strbuf_printf(out, "\nand %zu more", group->count - MOST_MEMBERS);
}

/* The message repeats the kind and the name, because the job's log shows no titles. */
static void print_group(FILE *stream, const struct group *group)
{
	const struct finding *example = group->example;
	struct strbuf title = STRBUF_INIT, message = STRBUF_INIT, sample = STRBUF_INIT;

	strbuf_printf(&title, "%s: %s", finding_kind_name(example->kind), group->title);
	strbuf_add(&message, title.data, text_cut(strbuf_span(&title), TITLE_LIMIT));
	if (group->count == 1 && example->schedule && !text_equal(example->schedule, example->name))
		strbuf_printf(&message, " in %s", example->schedule);
	if (group->remark)
		strbuf_printf(&message, ": %s", group->remark);
	sample_add(&sample, group);
	if (sample.size) {
		if (group->count > 1)
			strbuf_printf(&message, "\nFor example %s:", example->name);
		strbuf_printf(&message, "\n%.*s", (int)sample.size - text_ends(sample.data, "\n"),
			      sample.data);
	}
	if (group->count > 1)
		add_members(&message, group);
	print_command(stream, finding_level(example), title.data, group_origin(group),
		      message.data);
	strbuf_release(&sample);
	strbuf_release(&message);
	strbuf_release(&title);
}

void annotations_print(FILE *stream, const struct outcome *outcome)
{
	struct groups groups = groups_of(outcome);
	struct quota quota = { 0 };

	quota_take(&quota, headline_level(outcome));
	print_headline(stream, outcome, &groups, count_left_out(outcome, &groups, quota));
	VEC_EACH (note, outcome->notes)
		if (quota_take(&quota, note_level(note)))
			print_command(stream, note_level(note), "kreplay", (struct origin){ 0 },
				      note->text);
	VEC_EACH (group, groups)
		if (quota_take(&quota, finding_level(group->example)))
			print_group(stream, group);
	groups_release(&groups);
	fflush(stream);
}
