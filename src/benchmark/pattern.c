#include "benchmark/pattern.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/strbuf.h"
#include "base/text.h"

enum { MOST_GROUPS = 32, AUTOMATON_ROOM = 16384 };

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

/* What PCRE2 spells otherwise. */
static const char *const respellings[][2] = {
	{ "\\<", "\\b(?=\\w)" }, { "\\>", "\\b(?<=\\w)" }, { "\\`", "\\A" },
	{ "\\'", "\\z" },        { "(?:", "(" },
};

struct translation {
	struct pattern *pattern;
	struct strbuf out;
	size_t groups, first_plain, depth;
	size_t atoms[MOST_GROUPS + 1]; /* where in `out` the last atom starts, at each depth */
	bool repeated;                 /* that atom has a repeat already */
};

/* The size of the field that starts `text`, once it is written out; 0 if there is none. */
static size_t add_field(struct translation *state, const char *text)
{
	bool placeholder = *text == '{';
	const char *name = text_starts(text, "(?P<")  ? text + 4
			   : text_starts(text, "(?<") ? text + 3
						      : text + 1;

	for (enum field field = 0; (placeholder || name > text + 1) && field < FIELD_COUNT;
	     field++) {
		size_t size = strlen(fields_known[field].name);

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

/* Adds one character or escape, and returns its size. Other letters than these escape nothing. */
static size_t add_character(struct strbuf *out, const char *text, const char *letters)
{
	size_t size = text[0] == '\\' && text[1] ? 2 : 1;
	bool plain = size == 2 && isalnum((unsigned char)text[1]) && !strchr(letters, text[1]);

	strbuf_add(out, text + plain, size - plain);
	return size;
}

static size_t add_brackets(struct strbuf *out, const char *text)
{
	size_t at = 1 + (text[1] == '^');

	at += text[at] == ']';
	strbuf_add(out, text, at);
	if (text[at] && strchr(":.=", text[at]))
		strbuf_putc(out, '\\');
	for (bool in_class = false; text[at] && (in_class || text[at] != ']');) {
		in_class = text_starts(text + at, "[:") || (in_class && text[at] != ']');
		at += add_character(out, text + at, "dswt");
	}
	return text[at] ? at + add_character(out, text + at, "") : at;
}

static size_t add_atom(struct translation *state, const char *text)
{
	size_t size = add_field(state, text);

	if (size)
		return size;
	state->groups += *text == '(';
	for (size_t i = 0; i < COUNT_OF(respellings); i++) {
		if (text_starts(text, respellings[i][0])) {
			strbuf_puts(&state->out, respellings[i][1]);
			return strlen(respellings[i][0]);
		}
	}
	if (*text == '(' && !state->first_plain)
		state->first_plain = state->groups;
	if (*text == ')' && !state->depth)
		strbuf_putc(&state->out, '\\');
	return *text == '[' ? add_brackets(&state->out, text)
			    : add_character(&state->out, text, "bBdDsSwWt123456789");
}

/* A repeat of a repeat, such as "a{2}+", would be a possessive or lazy one to PCRE2. */
static size_t add_repeat(struct translation *state, const char *text)
{
	size_t bounds = *text == '{' ? strspn(text + 1, "0123456789,") : 0;
	size_t size = bounds && text[bounds + 1] == '}' ? bounds + 2 : !!strchr("*+?", *text);
	size_t atom = state->atoms[state->depth];

	if (size && state->repeated) {
		char *repeated = xstrdup(state->out.data + atom);

		strbuf_set_size(&state->out, atom);
		strbuf_printf(&state->out, "(?:%s)", repeated);
		free(repeated);
	}
	if (size)
		strbuf_printf(&state->out, "%c%s%.*s", *text, text_starts(text, "{,") ? "0" : "",
			      (int)size - 1, text + 1);
	state->repeated = size;
	return size;
}

static bool translate(struct translation *state, const char *text, struct error *error)
{
	for (size_t size; *text && state->groups < MOST_GROUPS; text += size) {
		size_t start = state->out.size;

		if (!(size = add_repeat(state, text)))
			size = add_atom(state, text);
		if (size == 1 && strchr("(*+", *text) && text[1] == '?')
			return error_set(
				error,
				"'%.3s' is not supported: there are no lazy repeats, flags or "
				"look-arounds, and groups may be named only value, name and unit",
				text);
		if (*text == ')' && state->depth)
			state->depth--;
		else if (!state->repeated)
			state->atoms[state->depth] = start;
		state->depth += *text == '(';
	}
	if (state->groups >= MOST_GROUPS)
		return error_set(error, "it has too many groups");
	if (!state->pattern->groups[FIELD_VALUE])
		state->pattern->groups[FIELD_VALUE] = state->first_plain;
	if (!state->pattern->groups[FIELD_VALUE])
		return error_set(error, "it needs {value}, or a group, where the number stands");
	return !state->depth || error_set(error, "Unmatched (");
}

static bool explain(int code, struct error *error)
{
	pcre2_get_error_message(code, (PCRE2_UCHAR *)error->message, sizeof error->message);
	return false;
}

bool pattern_compile(struct pattern *pattern, const char *text, struct error *error)
{
	struct translation state = { .pattern = pattern, .out = STRBUF_INIT };
	PCRE2_SIZE at;
	int code;

	*pattern = (struct pattern){ .own_value = true };
	strbuf_puts(&state.out, "(?:");
	if (translate(&state, text, error)) {
		strbuf_puts(&state.out, ")(?C)");
		pattern->code = pcre2_compile((PCRE2_SPTR)state.out.data, state.out.size,
					      PCRE2_NO_AUTO_POSSESS, &code, &at, NULL);
		if (!pattern->code)
			explain(code, error);
	}
	strbuf_release(&state.out);
	if (pattern->code && (!(pattern->match = pcre2_match_data_create(MOST_GROUPS, NULL)) ||
			      !(pattern->context = pcre2_match_context_create(NULL))))
		out_of_memory();
	return pattern->code;
}

void pattern_release(struct pattern *pattern)
{
	pcre2_match_context_free(pattern->context);
	pcre2_match_data_free(pattern->match);
	pcre2_code_free(pattern->code);
}

static int falls_short(pcre2_callout_block *block, void *end)
{
	return block->current_position < *(PCRE2_SIZE *)end;
}

/* PCRE2's automaton finds the longest match, but not its groups; backtracking then looks for a way
 * to the same end. It works alone where the automaton cannot, as with back-references. */
static int match_longest(const struct pattern *pattern, PCRE2_SPTR text, uint32_t options)
{
	const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);
	PCRE2_SIZE size = strlen((const char *)text);
	int states[AUTOMATON_ROOM];
	int code = pcre2_dfa_match(pattern->code, text, size, 0, options, pattern->match, NULL,
				   states, AUTOMATON_ROOM);

	if (code == PCRE2_ERROR_NOMATCH)
		return code;
	PCRE2_SIZE start = code < 0 ? 0 : bounds[0], end = code < 0 ? 0 : bounds[1];

	pcre2_set_callout(pattern->context, falls_short, &end);
	return pcre2_match(pattern->code, text, size, start, options, pattern->match,
			   pattern->context);
}

enum search pattern_find(const struct pattern *pattern, const char *line, size_t *offset,
			 struct span fields[FIELD_COUNT], struct error *error)
{
	const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);
	const char *rest = line + *offset;
	int code = *rest ? match_longest(pattern, (PCRE2_SPTR)rest, *offset ? PCRE2_NOTBOL : 0)
			 : PCRE2_ERROR_NOMATCH;

	if (code < 0)
		return code == PCRE2_ERROR_NOMATCH ? SEARCH_ENDED
						   : (explain(code, error), SEARCH_FAILED);
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const PCRE2_SIZE *group = bounds + 2 * pattern->groups[field];

		fields[field] = (struct span){ 0 };
		if (pattern->groups[field] && group[0] != PCRE2_UNSET)
			fields[field] = (struct span){ rest + group[0], group[1] - group[0] };
	}
	*offset += MAX_OF(bounds[1], 1);
	return SEARCH_FOUND;
}
