#include "finding/commit_tags.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

static bool word_is(const char *word, size_t size, const char *name)
{
	return strlen(name) == size && strncasecmp(word, name, size) == 0;
}

static void cover_word(struct commit_tags *flags, const char *word, size_t size)
{
	enum finding_kind kind = finding_kind_named(word, size);

	if (kind != FINDING_KIND_COUNT)
		flags->named |= KIND_BIT(kind);
	else if (word_is(word, size, "kernels"))
		flags->kinds[SUBJECT_KERNELS] = ALL_KINDS;
	else if (word_is(word, size, "benchmarks"))
		flags->kinds[SUBJECT_BENCHMARKS] = ALL_KINDS;
	else
		snprintf(flags->unknown, sizeof flags->unknown, "%.*s", (int)size, word);
}

/* `list` runs up to a closing bracket. */
static void cover_list(struct commit_tags *flags, const char *list)
{
	while (*(list += strspn(list, ", \t\r\n")) != ']') {
		size_t size = strcspn(list, ", \t\r\n]");

		cover_word(flags, list, size);
		list += size;
	}
}

/* `name` follows an opening bracket. */
static void read_flag(struct commit_tags *flags, const char *name)
{
	size_t inside = strcspn(name, "[]"), size = strcspn(name, ":[]");

	if (name[inside] != ']')
		return;
	flags->skip |= word_is(name, inside, "skip_process_replay");
	flags->pr |= word_is(name, inside, "pr");
	if (!word_is(name, size, "run_process_replay"))
		return;
	flags->run = true;
	if (size == inside)
		flags->kinds[SUBJECT_KERNELS] = flags->kinds[SUBJECT_BENCHMARKS] = ALL_KINDS;
	else
		cover_list(flags, name + size + 1);
}

static const char *line_end(const char *text)
{
	return text + strcspn(text, "\n");
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t\r");
}

/* The length of the run of `mark` that `text` starts with. */
static size_t run_of(const char *text, char mark)
{
	return strspn(text, (const char[]){ mark, 0 });
}

static bool opens_fence(const char *line)
{
	size_t ticks = run_of(line, '`');

	return run_of(line, '~') >= 3 ||
	       (ticks >= 3 && line[ticks + strcspn(line + ticks, "`\n")] != '`');
}

/* A block that is never closed runs to the end of the text. */
static const char *fence_end(const char *fence)
{
	const char *at = line_end(fence);

	for (size_t size = run_of(fence, *fence); *at; at = line_end(at)) {
		at = skip_blanks(at + 1);
		size_t closing = run_of(at, *fence);

		if (closing >= size && skip_blanks(at + closing) == line_end(at))
			return line_end(at);
	}
	return at;
}

/* As many backticks close a span, within its paragraph. Without them, it quotes nothing. */
static const char *code_span_end(const char *span)
{
	size_t size = run_of(span, '`');

	for (const char *at = span + size; *(at += strcspn(at, "`\n"));) {
		size_t ticks = run_of(at, '`');

		if (ticks == size)
			return at + ticks;
		if (!ticks && (*skip_blanks(at + 1) == '\n' || opens_fence(skip_blanks(at + 1))))
			break;
		at += ticks ? ticks : 1;
	}
	return span + size;
}

/* The subject may hold quotes of its own, or be cut short before its closing one. */
static const char *subject_end(const char *text)
{
	const char *end = line_end(text), *last = text;
	bool open = false;

	for (const char *at = text; at < end; at++)
		if (*at == '"') {
			open = !open;
			last = at;
		}
	return open ? end : last + 1;
}

/* Where the quotation that starts at `at` ends; `at` itself if none starts there. */
static const char *quotation_end(const char *at, bool starts_line)
{
	if (starts_line && *at == '>')
		return line_end(at);
	if (starts_line && opens_fence(at))
		return fence_end(at);
	if (*at == '`')
		return code_span_end(at);
	if (text_starts(at, "Revert \"") || text_starts(at, "Reapply \""))
		return subject_end(at);
	return at;
}

void commit_tags_scan(struct commit_tags *flags, const char *text)
{
	struct commit_tags quoted = { 0 };
	const char *quoted_until = text;
	bool starts_line = true;

	for (const char *at = text; at && *at; at++) {
		if (at >= quoted_until)
			quoted_until = quotation_end(at, starts_line);
		if (*at == '[')
			read_flag(at < quoted_until ? &quoted : flags, at + 1);
		starts_line = *at == '\n' || (starts_line && strchr(" \t\r", *at));
	}
	flags->quoted.skip |= quoted.skip;
	flags->quoted.run |= quoted.run;
	flags->quoted.pr |= quoted.pr;
}
