#include "bench/pattern.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/strbuf.h"
#include "base/text.h"

enum { MOST_GROUPS = 32 };

static const struct {
	const char *name, *expression;
	size_t groups; /* that the expression opens */
} fields_known[FIELD_COUNT] = {
	{ "value",
	  "([-+]?([.]?[0-9]+([.,'_][0-9]+)*([eE][-+]?[0-9]+)?|[nN][aA][nN]|[iI][nN][fF](inity)?))",
	  5 },
	{ "name", "([^[:space:]]+)", 1 },
	{ "unit", "([^][[:space:],;()]+)", 1 },
};

struct translation {
	struct pattern *pattern;
	struct strbuf out;
	size_t groups, first_plain;
};

/* What a backslash and this letter stand for inside brackets; NULL if nothing special. */
static const char *class_of(char letter)
{
	return letter == 'd'   ? "0-9"
	       : letter == 's' ? "[:space:]"
	       : letter == 'w' ? "[:alnum:]_"
	       : letter == 't' ? "\t"
			       : NULL;
}

/* Each of these translates what starts `text`, and returns how much that was; 0 if it is not its.
 */

static size_t translate_field(struct translation *state, const char *text)
{
	const char *name = text_starts(text, "(?P<")  ? text + 4
			   : text_starts(text, "(?<") ? text + 3
			   : *text == '{'             ? text + 1
						      : NULL;

	for (enum field field = 0; name && field < FIELD_COUNT; field++) {
		size_t size = strlen(fields_known[field].name);
		bool placeholder = *text == '{';

		if (!text_starts(name, fields_known[field].name) ||
		    name[size] != (placeholder ? '}' : '>'))
			continue;
		state->pattern->groups[field] = state->groups + 1;
		state->pattern->own_value &= !(placeholder && field == FIELD_VALUE);
		state->groups += placeholder ? fields_known[field].groups : 1;
		strbuf_puts(&state->out, placeholder ? fields_known[field].expression : "(");
		return (size_t)(name - text) + size + 1;
	}
	return 0;
}

static size_t translate_escape(struct translation *state, const char *text)
{
	if (text[0] != '\\' || !text[1])
		return 0;
	const char *class = class_of((char)tolower((unsigned char)text[1]));

	if (class)
		strbuf_printf(&state->out, "[%s%s]", isupper((unsigned char)text[1]) ? "^" : "",
			      class);
	else
		strbuf_add(&state->out, text, 2);
	return 2;
}

/* POSIX has no escapes inside brackets: "]" must come first, and "-" last. */
static size_t translate_brackets(struct translation *state, const char *text)
{
	struct strbuf members = STRBUF_INIT;
	const char *at = text + 1;
	bool dash = false;

	if (*text != '[')
		return 0;
	bool negated = *at == '^', bracket = at[negated] == ']';

	for (at += negated + bracket; *at && *at != ']'; at++) {
		const char *end = text_starts(at, "[:") ? strstr(at, ":]") : NULL;

		if (end) {
			strbuf_add(&members, at, (size_t)(end + 2 - at));
			at = end + 1;
		} else if (*at != '\\' || !at[1]) {
			dash |= text_starts(at, "-]");
			strbuf_add(&members, at, !text_starts(at, "-]"));
		} else if (class_of(*++at)) {
			strbuf_puts(&members, class_of(*at));
		} else {
			dash |= *at == '-';
			bracket |= *at == ']';
			strbuf_add(&members, at, *at != '-' && *at != ']');
		}
	}
	strbuf_printf(&state->out, "[%s%s%s%s%s", negated ? "^" : "", bracket ? "]" : "",
		      members.data, dash ? "-" : "", *at ? "]" : "");
	strbuf_release(&members);
	return (size_t)(at - text) + (*at == ']');
}

static bool translate(struct translation *state, const char *text, struct error *error)
{
	for (size_t size; *text; text += size) {
		if ((size = translate_field(state, text)) ||
		    (size = translate_escape(state, text)) ||
		    (size = translate_brackets(state, text)))
			continue;
		size = text_starts(text, "(?:") ? 3 : 1;
		if (size == 1 && strchr("(*+", *text) && text[1] == '?')
			return error_set(
				error,
				"'%.3s' is not supported: there are no lazy repeats, flags or "
				"look-arounds, and groups may be named only value, name and unit",
				text);
		state->groups += *text == '(';
		if (*text == '(' && size == 1 && !state->first_plain)
			state->first_plain = state->groups;
		strbuf_putc(&state->out, *text);
	}
	if (!state->pattern->groups[FIELD_VALUE])
		state->pattern->groups[FIELD_VALUE] = state->first_plain;
	if (!state->pattern->groups[FIELD_VALUE])
		return error_set(error, "it needs {value}, or a group, where the number stands");
	return state->groups < MOST_GROUPS || error_set(error, "it has too many groups");
}

bool pattern_compile(struct pattern *pattern, const char *text, struct error *error)
{
	struct translation state = { pattern, STRBUF_INIT, 0, 0 };

	*pattern = (struct pattern){ .own_value = true };
	bool ok = translate(&state, text, error);
	int code = ok ? regcomp(&pattern->regex, state.out.data, REG_EXTENDED) : 0;

	if (code)
		regerror(code, &pattern->regex, error->message, sizeof error->message);
	strbuf_release(&state.out);
	return ok && !code;
}

void pattern_release(struct pattern *pattern)
{
	regfree(&pattern->regex);
}

bool pattern_find(const struct pattern *pattern, const char *line, size_t *offset,
		  struct span fields[FIELD_COUNT])
{
	regmatch_t matches[MOST_GROUPS];
	const char *rest = line + *offset;

	if (!*rest ||
	    regexec(&pattern->regex, rest, MOST_GROUPS, matches, *offset ? REG_NOTBOL : 0))
		return false;
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const regmatch_t *match = &matches[pattern->groups[field]];

		fields[field] = (struct span){ 0 };
		if (pattern->groups[field] && match->rm_so >= 0)
			fields[field] = (struct span){ rest + match->rm_so,
						       (size_t)(match->rm_eo - match->rm_so) };
	}
	*offset += (size_t)MAX_OF(matches[0].rm_eo, 1);
	return true;
}
