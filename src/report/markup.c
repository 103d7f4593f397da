#include "report/markup.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

enum { NAME_LIMIT = 300, TEXT_LIMIT = 2000, DETAIL_LIMIT = 8000 };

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

static void add_escaped(struct strbuf *out, const char *text, size_t limit)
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

void markup_add_text(struct strbuf *out, const char *text)
{
	add_escaped(out, text, TEXT_LIMIT);
}

void markup_add_name(struct strbuf *out, const char *name)
{
	strbuf_puts(out, "<code>");
	add_escaped(out, name, NAME_LIMIT);
	strbuf_puts(out, "</code>");
}

void markup_add_code_block(struct strbuf *out, const char *language, const char *text)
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

void markup_add_paragraph(struct strbuf *out, const char *label, const char *text)
{
	if (!text || !*text)
		return;
	strbuf_printf(out, "**%s:** ", label);
	markup_add_text(out, text);
	strbuf_puts(out, "\n\n");
}
