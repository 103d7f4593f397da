#include "github/ok_to_test.h"

#include <ctype.h>
#include <strings.h>

#include "base/match.h"
#include "base/text.h"

enum { CODE_INDENT = 4, LEAST_FENCE = 3 };

/* What earlier lines have opened. */
struct context {
	struct span fence; /* its backticks or tildes */
	size_t fence_column;
	size_t ticks;  /* of a code span, which ends with its paragraph */
	bool in_quote; /* a quote takes in the lines that follow it, up to a blank one */
	bool in_html_comment;
	unsigned tags; /* open HTML elements that quote, or show code */
};

static size_t run_of(struct span text, const char *characters)
{
	size_t size = 0;

	while (size < text.size && strchr(characters, text.data[size]))
		size++;
	return size;
}

static bool take_word(struct span *text, const char *word)
{
	size_t size = strlen(word);

	if (text->size < size || strncasecmp(text->data, word, size) != 0)
		return false;
	*text = span_from(*text, size);
	return true;
}

static bool take_blanks(struct span *text)
{
	size_t size = run_of(*text, " \t");

	*text = span_from(*text, size);
	return size;
}

static bool take_command(struct span *line)
{
	if (take_word(line, "/ok-to-test"))
		return true;
	return (take_word(line, "/okay") || take_word(line, "/ok")) && take_blanks(line) &&
	       take_word(line, "to") && take_blanks(line) && take_word(line, "test");
}

static struct approval read_command(struct span line)
{
	struct approval approval = { .form = APPROVAL_SHA };

	line = span_trim(line);
	if (!take_command(&line) || (line.size && isalnum((unsigned char)*line.data)))
		return (struct approval){ .form = APPROVAL_NONE };
	if (!line.size)
		return (struct approval){ .form = APPROVAL_BARE };
	if (!take_blanks(&line) || line.size < SHORTEST_SHA || line.size > FULL_SHA ||
	    run_of(line, "0123456789abcdefABCDEF") != line.size)
		return (struct approval){ .form = APPROVAL_GARBLED };
	for (size_t i = 0; i < line.size; i++)
		approval.sha[i] = (char)tolower((unsigned char)line.data[i]);
	return approval;
}

static size_t indent_of(struct span line)
{
	size_t blanks = run_of(line, " \t");

	return memchr(line.data, '\t', blanks) ? blanks + CODE_INDENT : blanks;
}

static struct span fence_at(struct span text)
{
	size_t size = MAX_OF(run_of(text, "`"), run_of(text, "~"));

	return (struct span){ text.data, size >= LEAST_FENCE ? size : 0 };
}

static void follow_fence(struct context *context, struct span line)
{
	struct span text = span_trim(line), fence = fence_at(text);

	if (fence.size == text.size && fence.size >= context->fence.size &&
	    *fence.data == *context->fence.data &&
	    indent_of(line) < context->fence_column + CODE_INDENT)
		context->fence.size = 0;
}

static bool take_quoting_tag(struct span *text, const char *opening)
{
	struct span rest = *text;

	if (!take_word(&rest, opening))
		return false;
	struct span name = { rest.data, 0 };

	while (name.size < rest.size && isalnum((unsigned char)rest.data[name.size]))
		name.size++;
	if (!words_hold("pre code blockquote q tt kbd samp script style textarea", name))
		return false;
	*text = span_from(rest, name.size);
	return true;
}

static void follow_inline(struct context *context, struct span text)
{
	while (text.size) {
		size_t ticks = run_of(text, "`"), step = 0;

		if (context->in_html_comment) {
			step = context->in_html_comment = !take_word(&text, "-->");
		} else if (ticks) {
			if (!context->ticks || context->ticks == ticks)
				context->ticks = context->ticks ? 0 : ticks;
			step = ticks;
		} else if (context->ticks) {
			step = 1;
		} else if (take_word(&text, "<!--")) {
			context->in_html_comment = true;
		} else if (take_quoting_tag(&text, "</")) {
			context->tags -= context->tags > 0;
		} else if (take_quoting_tag(&text, "<")) {
			context->tags++;
		} else {
			step = *text.data == '\\' && text.size > 1 ? 2 : 1;
		}
		text = span_from(text, step);
	}
}

static void follow_line(struct context *context, struct span line)
{
	size_t markers = run_of(line, " \t-*+.)0123456789"); /* of list items */
	struct span text = span_from(line, markers), fence = fence_at(text);

	if (context->fence.size) {
		follow_fence(context, line);
	} else if (run_of(line, " \t") == line.size) {
		context->in_quote = false;
		context->ticks = 0;
	} else if (fence.size && !context->in_html_comment &&
		   (*fence.data == '~' ||
		    !memchr(text.data + fence.size, '`', text.size - fence.size))) {
		context->fence = fence;
		context->fence_column = markers > run_of(line, " \t") ? markers : 0;
	} else {
		context->in_quote |= span_starts(text, ">");
		follow_inline(context, line);
	}
}

static bool is_prose(const struct context *context, struct span line)
{
	return !context->fence.size && !context->ticks && !context->in_quote &&
	       !context->in_html_comment && !context->tags && indent_of(line) < CODE_INDENT;
}

static void add_command(struct approval *found, struct approval command)
{
	if (found->form == APPROVAL_NONE || found->form == APPROVAL_QUOTED)
		*found = command;
	else if (found->form != command.form || !text_equal(found->sha, command.sha))
		*found = (struct approval){ .form = APPROVAL_GARBLED };
}

struct approval approval_find(const char *body)
{
	struct approval found = { .form = APPROVAL_NONE };
	struct context context = { 0 };

	while (body && *body) {
		struct span line = { body, strcspn(body, "\r\n") };
		struct approval command = read_command(line);

		if (command.form != APPROVAL_NONE && is_prose(&context, line))
			add_command(&found, command);
		else if (command.form != APPROVAL_NONE && found.form == APPROVAL_NONE)
			found.form = APPROVAL_QUOTED;
		follow_line(&context, line);
		body += line.size;
		body += text_starts(body, "\r\n") ? 2 : *body != '\0';
	}
	return found;
}
