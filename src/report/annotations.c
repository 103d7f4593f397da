#include "report/annotations.h"

#include "base/text.h"
#include "compare/outcome.h"
#include "report/headline.h"

/* The runner cuts a message at 4,096 UTF-16 units, and a title at 255. */
enum { PER_LEVEL = 10, MESSAGE_LIMIT = 3500, TITLE_LIMIT = 200, FILE_LIMIT = 4096 };

enum level { LEVEL_ERROR, LEVEL_WARNING, LEVEL_NOTICE, LEVEL_COUNT };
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

static enum level headline_level(const struct outcome *outcome)
{
	if (verdict_exit_status(outcome->verdict) != EXIT_PASSED)
		return LEVEL_ERROR;
	return outcome->verdict == VERDICT_ACCEPTED ? LEVEL_WARNING : LEVEL_NOTICE;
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

static size_t count_left_out(const struct outcome *outcome, struct quota quota)
{
	size_t left_out = 0;

	VEC_EACH (note, outcome->notes)
		quota_take(&quota, note_level(note));
	VEC_EACH (finding, outcome->findings)
		left_out += !quota_take(&quota, finding_level(finding));
	return left_out;
}

static void add_line(struct strbuf *out, const char *label, const char *text)
{
	if (text && *text)
		strbuf_printf(out, "\n%s%s", label, text);
}

static void print_headline(FILE *stream, const struct outcome *outcome, size_t left_out)
{
	struct strbuf message = STRBUF_INIT, coverage = STRBUF_INIT;

	headline_add_totals(&message, outcome);
	headline_add_coverage(&coverage, outcome);
	add_line(&message, "", outcome->why);
	add_line(&message, "", outcome->next_step);
	add_line(&message, "", coverage.data);
	add_line(&message, "Baseline: ", outcome->baseline.description);
	if (left_out)
		strbuf_printf(&message, "\nThe job's summary lists %zu more finding%s.", left_out,
			      text_plural(left_out));
	print_command(stream, headline_level(outcome), "kreplay", (struct origin){ 0 },
		      message.data);
	strbuf_release(&coverage);
	strbuf_release(&message);
}

/* The message repeats the kind and the name, because the job's log shows no titles. */
static void print_finding(FILE *stream, const struct finding *finding)
{
	struct strbuf title = STRBUF_INIT, message = STRBUF_INIT;

	strbuf_printf(&title, "%s: %s", finding_kind_name(finding->kind), finding->name);
	strbuf_add(&message, title.data, text_cut(strbuf_span(&title), TITLE_LIMIT));
	if (finding->schedule && !text_equal(finding->schedule, finding->name))
		strbuf_printf(&message, " in %s", finding->schedule);
	strbuf_printf(&message, ": %s", finding->message);
	add_line(&message, "", finding->detail);
	print_command(stream, finding_level(finding), title.data, finding->origin, message.data);
	strbuf_release(&message);
	strbuf_release(&title);
}

void annotations_print(FILE *stream, const struct outcome *outcome)
{
	struct quota quota = { 0 };

	quota_take(&quota, headline_level(outcome));
	print_headline(stream, outcome, count_left_out(outcome, quota));
	VEC_EACH (note, outcome->notes)
		if (quota_take(&quota, note_level(note)))
			print_command(stream, note_level(note), "kreplay", (struct origin){ 0 },
				      note->text);
	VEC_EACH (finding, outcome->findings)
		if (quota_take(&quota, finding_level(finding)))
			print_finding(stream, finding);
	fflush(stream);
}
