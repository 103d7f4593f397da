#include "finding/finding.h"

#include <ctype.h>

#include "base/strbuf.h"

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '-' || c == '+';
}

/* Leaves out what is quoted or in brackets, and every word with a digit. */
static void add_gist(struct strbuf *out, const char *text)
{
	for (const char *at = text; *at && *at != ';' && *at != '\n';) {
		bool opens = *at == '(' || *at == '"' ||
			     (*at == '\'' && (at == text || !is_in_word(at[-1])));
		const char *close = opens ? strchr(at + 1, *at == '(' ? ')' : *at) : NULL;
		size_t size = 0;
		bool digits = false;

		for (; is_in_word(at[size]); size++)
			digits |= isdigit((unsigned char)at[size]) != 0;
		if (size && !digits)
			strbuf_add(out, at, size);
		at = close ? close + 1 : at + MAX_OF(size, 1);
	}
}

void finding_set_message(struct finding *finding, const char *message, struct arena *arena)
{
	struct strbuf gist = STRBUF_INIT;

	add_gist(&gist, message);
	finding->message = message;
	finding->gist = strbuf_move_to(&gist, arena);
}

void finding_set_log(struct finding *finding, const char *log, struct arena *arena)
{
	const char *words = strstr(log, "): "); /* after FILE(LINE */

	finding->detail = log;
	finding->detail_is_log = true;
	if (words && finding->kind == FINDING_BROKEN) {
		words += strlen("): ");
		finding->complaint = arena_copy(arena, words, strcspn(words, "\n"));
	}
}

const char *name_of_template(const char *name, struct arena *arena)
{
	const char *open = strchr(name, '<');

	return open && open > name ? arena_copy(arena, name, (size_t)(open - name)) : NULL;
}
